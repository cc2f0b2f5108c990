#!/usr/bin/env bash
# Builds a user's module outside the checkout against each supported Kubernetes
# library, and runs the root module's tests there, pinned vectors included.
set -euo pipefail

# k8s.io/api, then controller-runtime. Adding a version is one line.
versions=(
  "v0.29.3 v0.17.2"
  "v0.34.1 v0.22.4"
  "v0.37.2 v0.25.3"
)

module=github.com/objectmatcher/objectmatcher
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export GOWORK=off

fail() { echo "matrix: $*" >&2; exit 1; }

for pair in "${versions[@]}"; do
  read -r api runtime <<<"$pair"
  echo "== k8s.io/api $api, controller-runtime $runtime"
  mkdir "$work/$api"
  cd "$work/$api"
  cp "$here/testdata/main.go" .
  mkdir quickstart && cp "$here/../quickstart/main.go" quickstart # the guide's operator, on this version's own manager
  go mod init example.com/user 2>/dev/null
  go mod edit -replace "$module=$here/../.." -require "$module@v0.0.0" -require "sigs.k8s.io/controller-runtime@$runtime" \
    -require "k8s.io/api@$api" -require "k8s.io/apimachinery@$api" -require "k8s.io/client-go@$api"
  go mod tidy
  go vet ./quickstart
  echo "$api $(go run .)" >>"$work/hashes"
  go test -mod=mod "$module/..." | grep -v 'no test files'
  linked=$(go list -m -f '{{.Version}}' k8s.io/api k8s.io/apimachinery sigs.k8s.io/controller-runtime | xargs)
  [ "$linked" = "$api $api $runtime" ] || fail "asked for $pair, but the library forced $linked"
done

echo "== k8s.io/api, our hash, and as a control a hash of encoding/json's bytes"
cat "$work/hashes"
distinct() { cut -d' ' -f"$1" "$work/hashes" | sort -u | wc -l; }
[ "$(distinct 2)" -eq 1 ] || fail "our hash changed between versions"
[ "$(distinct 3)" -gt 1 ] || fail "the control did not change, so these versions prove nothing"
