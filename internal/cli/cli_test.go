package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/patch"
)

const (
	liveFile    = "../../examples/live.yaml"
	desiredFile = "../../examples/desired.yaml"
)

// run requires an exit status, and returns standard output followed by standard error.
func run(t *testing.T, status int, stdin string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	require.Equal(t, status, Run(args, strings.NewReader(stdin), &stdout, &stderr), "%s%s", &stdout, &stderr)
	return stdout.String() + stderr.String()
}

func file(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "input.yaml")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	return name
}

func core(kind, metadata, rest string) string {
	return "---\napiVersion: v1\nkind: " + kind + "\nmetadata: {" + metadata + "}\n" + rest + "\n"
}

func TestDiff(t *testing.T) {
	require.Equal(t, "No write is needed (2 compared).\n", run(t, 0, run(t, 0, "", "annotate", desiredFile), "diff", "-", desiredFile))
	run(t, 0, "", "diff", liveFile, desiredFile, "--ignore", "spec.template.spec.containers[name=web].image", "--ignore", "spec.template.spec.containers[*].env")
	require.Contains(t, run(t, 1, "", "diff", liveFile, desiredFile, "-o", "patch"), `"resourceVersion":"4821"`)
	require.NotContains(t, run(t, 1, "", "diff", liveFile, desiredFile, "--annotation", "other"), "LOG_LEVEL")

	live := file(t, core("ConfigMap", "name: a, namespace: shop", `data: {conf: "1\n2\n3\n4\n5\n", num: x}`))
	desired := core("ConfigMap", "name: a", `data: {conf: "1\n2\n3\n4\nfive\n"}`) + core("ConfigMap", "name: b", "")
	require.Equal(t, `ConfigMap shop/a: patch
  ~ data.conf:
        ...
        3
        4
      - 5
      + five
ConfigMap b: create
A write is needed for 2 of 2.
`, run(t, 1, desired, "diff", live, "-"))
	require.Equal(t, run(t, 1, strings.Replace(desired, "name: a", "name: a, namespace: shop", 1), "diff", live, "-", "-o", "patch"),
		run(t, 1, desired, "diff", live, "-", "-o", "patch"), "leaving the namespace out changes nothing")
	require.JSONEq(t, `{"objects":[
		{"apiVersion":"v1","kind":"ConfigMap","namespace":"shop","name":"a","action":"patch","annotationStale":true,"restartsPods":false,
		 "changes":[{"path":"data.conf","op":"changed","old":"1\n2\n3\n4\n5\n","new":"1\n2\n3\n4\nfive\n"}]},
		{"apiVersion":"v1","kind":"ConfigMap","name":"b","action":"create","annotationStale":false,"restartsPods":false,"changes":[]}]}`,
		run(t, 1, desired, "diff", live, "-", "-o", "json"))
}

func TestDiffWithACRD(t *testing.T) {
	gadget := func(tags string) string {
		return "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: a}, tags: " + tags + "}"
	}
	crd := file(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: example.com, names: {kind: Gadget},
  versions: [{name: v1, schema: {openAPIV3Schema: {properties: {tags: {x-kubernetes-list-type: set, items: {}}}}}}]}}`)
	run(t, 1, gadget("[a]"), "diff", file(t, gadget("[a, b]")), "-")
	run(t, 0, gadget("[a]"), "diff", file(t, gadget("[a, b]")), "-", "--crd", crd)
}

func TestErrors(t *testing.T) {
	twice := file(t, core("Pod", "name: a, namespace: one", "")+core("Pod", "name: a, namespace: two", ""))
	run(t, 0, core("Pod", "name: a", ""), "diff", twice, "-", "-n", "two")
	for want, args := range map[string][]string{
		"live in one, two; choose one with --namespace": {"diff", twice, "-"},
		"duplicate object, first at":                    {"diff", liveFile, "../../examples"},
		"give two inputs":                               {"diff", liveFile},
		"give a file":                                   {"hash"},
		"read only once":                                {"diff", "-", "-"},
		"no such file":                                  {"canonical", "missing.yaml"},
		"choose one of text, json, patch":               {"diff", liveFile, "-", "-o", "xml"},
		`--ignore: path "a["`:                           {"diff", liveFile, "-", "--ignore", "a["},
		"holds no CustomResourceDefinition":             {"diff", liveFile, "-", "--crd", liveFile},
		`annotation key "" is invalid`:                  {"annotate", liveFile, "--annotation", ""},
		"--now needs a time":                            {"rollout", "-", "--now", "today"},
		`unknown command "dif"`:                         {"dif"},
	} {
		require.Contains(t, run(t, 2, core("Pod", "name: a", ""), args...), want)
	}
}

func TestAResourceInPlaceOfAFileGetsTheKubectlPipe(t *testing.T) {
	const flags = " -o yaml --show-managed-fields | objectmatcher "
	for args, want := range map[string]string{
		"drift deploy/web":           "kubectl get deploy/web" + flags + "drift -\n",
		"drift deploy web":           "kubectl get deploy web" + flags + "drift -\n",
		"drift deploy,svc -n shop":   "kubectl get deploy,svc" + flags + "drift -\n",
		"diff deploy/web web.yaml":   "kubectl get deploy/web" + flags + "diff - web.yaml\n",
		"last-applied secret/db.old": "kubectl get secret/db.old" + flags + "last-applied -\n",
	} {
		require.Contains(t, run(t, 2, "", strings.Fields(args)...), want)
	}
	for _, args := range []string{"drift deploy/web.yaml", "drift manifest/missing", "drift ./web", "annotate deploy/web"} {
		require.NotContains(t, run(t, 2, "", strings.Fields(args)...), "kubectl", args)
	}
}

func TestAnEmptyListGetsNoVerdict(t *testing.T) {
	const empty = "apiVersion: v1\nitems: []\nkind: List\nmetadata:\n  resourceVersion: \"\"\n"
	for _, args := range [][]string{
		{"drift", "-"}, {"drift", "-", "-o", "json"}, {"drift", liveFile, "-"}, {"last-applied", "-"}, {"diff", liveFile, "-"},
	} {
		require.Regexp(t, "^objectmatcher: stdin: the list holds no objects", run(t, 2, empty, args...))
	}
	require.Contains(t, run(t, 1, empty, "diff", "-", desiredFile), "create", "nothing may be live yet")
}

func TestReportsHideSecretsAndControlCharacters(t *testing.T) {
	live := file(t, core("Secret", `name: a, annotations: {`+patch.LastAppliedConfig+`: '{"stringData":{"k":"hunter1"}}'}`, "data: {k: aHVudGVyMQ==}"))
	desired := core("Secret", `name: a, labels: {"\e[2J": "\x9b\u202e\x7f"}`, "stringData: {k: hunter2}")
	for _, report := range []string{
		run(t, 1, desired, "diff", live, "-"), run(t, 1, desired, "diff", live, "-", "-o", "json"), run(t, 0, "", "last-applied", live),
	} {
		require.Contains(t, report, "redacted")
		require.NotRegexp(t, "hunter|aHVudGVy|[\x1b\u009b\u202e\x7f]", report)
	}
	require.Contains(t, run(t, 1, desired, "diff", live, "-", "-o", "patch"), `"k":"aHVudGVyMg=="`)
	require.Contains(t, run(t, 1, core("Pod", `name: "\e[2J"`, ""), "last-applied", "-"), `Pod \x1b[2J: it has no annotation`)
}

func TestColourOnlyOnATerminal(t *testing.T) {
	device, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, device.Close()) })
	require.False(t, newPrinter(device).terminal, "not every device is a terminal")
	t.Setenv("TERM", "xterm")
	for noColour, want := range map[string]string{"": "\x1b[31mx\x1b[0m\n", "1": "x\n"} {
		t.Setenv("NO_COLOR", noColour)
		p := printerFor(true)
		p.line(red, "x")
		require.Equal(t, want, p.String())
	}
}

func TestAnnotateLosesNothing(t *testing.T) {
	input := core("ConfigMap", "name: a, resourceVersion: '1'", `data: {a: "yes", b: "0644", c: "\n  x\n", d: "1_0", "on": ""}`) +
		core("ConfigMap", "name: b", `data: {a: "\t\e\u202e"}`+"\nbig: 9007199254740993")
	for _, format := range []string{"yaml", "json"} {
		output := run(t, 0, input, "annotate", "-", "-o", format)
		require.NotContains(t, output, "resourceVersion")
		run(t, 0, output, "diff", "-", file(t, input))
		run(t, 0, output, "diff", file(t, input), "-")
		require.Contains(t, run(t, 0, output, "last-applied", "-"), `"big": 9007199254740993`)
	}
}

func TestCanonicalAndHashAgreeWithTheGoAPI(t *testing.T) {
	const name = "../../testdata/bench/deployment.desired.json"
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	var typed appsv1.Deployment
	var loose map[string]any
	require.NoError(t, yaml.Unmarshal(text, &typed))
	require.NoError(t, yaml.Unmarshal([]byte(run(t, 0, "", "canonical", name)), &loose))
	var report struct{ Objects []hashes }
	require.NoError(t, json.Unmarshal([]byte(run(t, 0, "", "hash", name, "-o", "json")), &report))
	digest, err := hash.Sum(loose)
	require.NoError(t, err)
	require.Equal(t, digest, report.Objects[0].Digest)
	require.Equal(t, hash.ComputePodTemplateHash(&typed.Spec.Template, nil), report.Objects[0].PodTemplateHash)

	newer := strings.Replace(string(text), `"serviceAccountName"`, `"future": 1, "serviceAccountName"`, 1)
	require.NotContains(t, run(t, 0, newer, "hash", "-"), report.Objects[0].PodTemplateHash)
	require.Contains(t, run(t, 0, newer, "hash", "-"), "lack spec.future")
}

func TestHelpVersionAndCompletion(t *testing.T) {
	for _, command := range []string{"diff", "drift", "annotate", "last-applied", "canonical", "hash", "rollout"} {
		require.Contains(t, run(t, 0, "", command, "--help"), "Examples:")
	}
	require.Contains(t, run(t, 0, "", "version"), "objectmatcher version")
	require.Contains(t, run(t, 0, "", "completion", "bash"), "__start_objectmatcher")
	require.Contains(t, run(t, 0, "", "__complete", "diff", "-o", ""), "patch")
}
