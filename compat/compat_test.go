// This tests the module as its users get it: from git, by a replace line, outside the checkout.
package compat_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/objectmatcher/objectmatcher"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run runs a command line whose words have no spaces, followed by any other arguments.
func run(t *testing.T, dir, line string, args ...string) string {
	t.Helper()
	words := append(strings.Fields(line), args...)
	var stderr bytes.Buffer
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func copyFile(t *testing.T, from, to string, replacements ...string) {
	t.Helper()
	text, err := os.ReadFile(from)
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(to), 0o755))
	must(t, os.WriteFile(to, []byte(strings.NewReplacer(replacements...).Replace(string(text))), 0o644))
}

// publish puts both modules, as they are in the checkout, in a new repository that stands in for the public one.
// It has no tag and shares no commit with ours, so compat can rely on neither. It returns the commit before the latest.
func publish(t *testing.T) (earlier string) {
	repository := t.TempDir()
	for _, folder := range []string{"canonical", "compat", "hash", "internal", "matcher", "patch"} {
		must(t, os.CopyFS(filepath.Join(repository, folder), os.DirFS(filepath.Join("..", folder))))
	}
	copyFile(t, "../go.mod", filepath.Join(repository, "go.mod"))
	settings := filepath.Join(t.TempDir(), "gitconfig")
	t.Setenv("GIT_CONFIG_GLOBAL", settings)
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")
	run(t, repository, "git config --global user.name test")
	run(t, repository, "git config --global user.email test@example.com")
	run(t, repository, "git config --global", "url.file://"+repository+".insteadOf", "https://"+module)
	run(t, repository, "git init")
	run(t, repository, "git add .")
	run(t, repository, "git commit -m Release")
	run(t, repository, "git commit --allow-empty -m Later")
	return run(t, repository, "git rev-parse HEAD~")
}

// tidy fetches what a module needs into a cache of its own, to keep the stand-in out of the real one.
// It returns the folders that the given modules were fetched into.
func tidy(t *testing.T, dir, cache string, modules ...string) []string {
	realCache := run(t, ".", "go env GOMODCACHE")
	settings := []string{
		"GOMODCACHE=" + cache, "GOFLAGS=-modcacherw", "GONOPROXY=" + module,
		"GOPROXY=file://" + realCache + "/cache/download," + run(t, ".", "go env GOPROXY"),
		"GOSUMDB=off", // the root module's go.sum vouches for the others
	}
	run(t, dir, "env", append(settings, "go", "mod", "tidy")...)
	return strings.Split(run(t, dir, "env", slices.Concat(settings, []string{"go", "list", "-m", "-f", "{{.Dir}}"}, modules)...), "\n")
}

func TestOneReplaceLineSwitchesADependency(t *testing.T) {
	t.Setenv("GOWORK", "off")
	publish(t)
	cache := t.TempDir()
	for _, row := range []struct{ older, version, program, want string }{
		{"github.com/banzaicloud/k8s-objectmatcher", "v1.8.0", "indirect", `{"data":{"mode":"fast"}}`},
		{"github.com/cisco-open/k8s-objectmatcher", "v1.9.0", "operator", `[data.mode: "safe" -> "fast"]`},
	} {
		older, tools, operator := row.older, t.TempDir(), t.TempDir()
		copyFile(t, "testdata/tools/tools.go", filepath.Join(tools, "tools.go"), "example.com/older", older)
		run(t, tools, "go mod init example.com/tools")
		run(t, tools, "go mod edit -require "+older+"@"+row.version)
		copyFile(t, filepath.Join("testdata", row.program, "main.go"), filepath.Join(operator, "main.go"))
		copyFile(t, "../go.sum", filepath.Join(operator, "go.sum"))
		run(t, operator, "go mod init example.com/operator")
		run(t, operator, "go mod edit -require example.com/tools@v0.0.0 -replace", "example.com/tools="+tools)
		// Like any real operator it has chosen its Kubernetes libraries, or tidy would take the newest.
		run(t, operator, "go mod edit", strings.Fields(run(t, "..", "go list -m -f -require={{.Path}}@{{.Version}} k8s.io/api k8s.io/apimachinery"))...)

		run(t, operator, "go mod edit -replace "+older+"="+module+"/compat@latest")
		fetched := tidy(t, operator, cache, older, module)

		// Building what was fetched beside the real cache spares compiling k8s.io/api once more.
		run(t, operator, "go mod edit", "-replace", older+"="+fetched[0], "-replace", module+"="+fetched[1])
		if got := run(t, operator, "go run ."); got != row.want {
			t.Errorf("with %s replaced, the operator prints %s, not %s", older, got, row.want)
		}
	}
}

func TestTwoReplaceLinesSwitchBothOlderPaths(t *testing.T) {
	const cisco, banzai = "github.com/cisco-open/k8s-objectmatcher", "github.com/banzaicloud/k8s-objectmatcher"
	t.Setenv("GOWORK", "off")
	earlier, operator := publish(t), t.TempDir()
	for folder, older := range map[string]string{"cisco": cisco, "banzai": banzai} {
		copyFile(t, "testdata/tools/tools.go", filepath.Join(operator, folder, "tools.go"), "example.com/older", older)
	}
	copyFile(t, "../go.sum", filepath.Join(operator, "go.sum"))
	run(t, operator, "go mod init example.com/operator")
	run(t, operator, "go mod edit -require "+cisco+"@v1.9.0 -require "+banzai+"@v1.8.0")
	chosen := run(t, "..", "go list -m -f -require={{.Path}}@{{.Version}} k8s.io/api k8s.io/apimachinery")
	run(t, operator, "go mod edit", strings.Fields(chosen)...)

	const replacement = "=" + module + "/compat@"
	run(t, operator, "go mod edit -replace "+cisco+replacement+"latest -replace "+banzai+replacement+earlier)
	fetched := tidy(t, operator, t.TempDir(), cisco, banzai, module)
	if strings.Contains(fetched[2], earlier[:12]) {
		t.Errorf("the library is at the earlier commit: %s", fetched[2])
	}
	for i, path := range []string{cisco, banzai, module} {
		run(t, operator, "go mod edit -replace", path+"="+fetched[i])
	}
	run(t, operator, "go build ./...")
}
