#!/usr/bin/env bash
# Builds a user's module outside the checkout against each supported Kubernetes
# library, and runs the root module's tests there, pinned vectors included.
set -euo pipefail

# k8s.io/api, controller-runtime, and the Go toolchain where they need a newer one than integration/ does.
# Adding a version is one line.
versions=(
  "v0.29.3 v0.17.2"
  "v0.34.1 v0.22.4"
  "v0.37.2 v0.25.3"
  "v0.38.0 v0.25.3 go1.27.3"
)

module=github.com/objectmatcher/objectmatcher
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export GOWORK=off

fail() { echo "matrix: $*" >&2; exit 1; }

# The fake client of controller-runtime v0.25, which only our tests import, does not compile with client-go v0.38.
# They then run on a copy with that one import changed. Drop this when the row has a later controller-runtime.
mend_fake_client() {
  cp -R "$(go list -m -f '{{.Dir}}' sigs.k8s.io/controller-runtime)" "$work/mended"
  chmod -R u+w "$work/mended"
  sed -i.orig 's#structured-merge-diff/v6#structured-merge-diff/v7#' "$work/mended/pkg/client/fake/typeconverter.go"
  go mod edit -replace "sigs.k8s.io/controller-runtime=$work/mended"
}

check() (
  api=$1 runtime=$2
  echo "== k8s.io/api $api, controller-runtime $runtime ${3:-}"
  if [ -n "${3:-}" ]; then export GOTOOLCHAIN=$3; fi
  mkdir "$work/$api"
  cd "$work/$api"
  cp "$here/testdata/main.go" .
  mkdir quickstart && cp "$here/../quickstart/main.go" quickstart # the guide's operator, on this version's own manager
  cp -R "$here/testdata/skip" "$here/testdata/settle" .
  if [ "$runtime" = v0.17.2 ]; then rm skip/apply_test.go; fi # its client has no Apply
  go mod init example.com/user 2>/dev/null
  go mod edit -replace "$module=$here/../.." -require "$module@v0.0.0" -require "sigs.k8s.io/controller-runtime@$runtime" \
    -require "k8s.io/api@$api" -require "k8s.io/apimachinery@$api" -require "k8s.io/client-go@$api"
  go mod tidy
  go build -o /dev/null ./quickstart
  hashes=$(go run .)
  echo "$api $hashes" >>"$work/hashes"
  if [ "$api $runtime" = "v0.38.0 v0.25.3" ]; then mend_fake_client; fi
  # Vet would analyse all of client-go again for each version, and `make lint` has run it on our code.
  go test -vet=off -mod=mod ./skip "$module/..." | grep -v 'no test files'
  go test -vet=off -mod=mod -c -o "$work/settle/$api" ./settle # it needs a server, so it runs below
  linked=$(go list -m -f '{{.Version}}' k8s.io/api k8s.io/apimachinery sigs.k8s.io/controller-runtime | xargs)
  [ "$linked" = "$api $api $runtime" ] || fail "asked for $api and $runtime, but the library forced $linked"
)

for row in "${versions[@]}"; do
  read -r api runtime toolchain <<<"$row"
  check "$api" "$runtime" "$toolchain"
done

echo "== applytest.Settle, as each version has built it, on a real server"
(cd "$here/.." && go test -vet=off -count=1 ./server -run '^TestSettle$/other_versions' -settle-programs "$work/settle")

echo "== k8s.io/api, our hash, and as a control a hash of encoding/json's bytes"
cat "$work/hashes"
distinct() { cut -d' ' -f"$1" "$work/hashes" | sort -u | wc -l; }
[ "$(distinct 2)" -eq 1 ] || fail "our hash changed between versions"
[ "$(distinct 3)" -gt 1 ] || fail "the control did not change, so these versions prove nothing"
