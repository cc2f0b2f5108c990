package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func verdicts(t *testing.T, status int, live, desired string) []verdict {
	t.Helper()
	var report struct{ Objects []verdict }
	output := run(t, status, desired, "diff", file(t, live), "-", "-o", "json")
	require.NoError(t, json.NewDecoder(strings.NewReader(output)).Decode(&report))
	return report.Objects
}

func TestDiffSaysWhenPodsRestart(t *testing.T) {
	workload := func(kind, spec, container string) string {
		return "{apiVersion: apps/v1, kind: " + kind + ", metadata: {name: a}, spec: {" + spec + " template: {spec: {containers: [{name: a, " + container + "}]}}}}"
	}
	for _, row := range []struct {
		kind, spec string
		want       bool
	}{
		{"Deployment", "", true}, {"DaemonSet", "", true}, {"StatefulSet", "", true}, {"ReplicaSet", "", false},
		{"Deployment", "paused: true,", false}, {"Deployment", "replicas: 0,", false}, {"DaemonSet", "updateStrategy: {type: OnDelete},", false},
		{"StatefulSet", "replicas: 2, updateStrategy: {rollingUpdate: {partition: 2}},", false},
	} {
		require.Equal(t, row.want, verdicts(t, 1, workload(row.kind, row.spec, "image: a"), workload(row.kind, row.spec, "image: b"))[0].RestartsPods, "%v", row)
	}
	live := run(t, 0, workload("Deployment", "", "image: a, imagePullPolicy: Always"), "annotate", "-")
	require.False(t, verdicts(t, 1, live, workload("Deployment", "replicas: 2,", "image: a"))[0].RestartsPods, "the server puts the default back")
	require.False(t, verdicts(t, 1, "", workload("Deployment", "", "image: a"))[0].RestartsPods, "against an empty LIVE all is a create")
}

func TestAnObjectThatCannotBeComparedHidesNoOther(t *testing.T) {
	autoscaler := func(version string) string {
		return "{apiVersion: autoscaling/" + version + ", kind: HorizontalPodAutoscaler, metadata: {name: a}}\n"
	}
	got := verdicts(t, 2, autoscaler("v1"), autoscaler("v2")+core("Pod", "name: a", ""))
	require.Equal(t, []string{actionError, actionCreate}, []string{got[0].Action, got[1].Action})
	require.Contains(t, got[0].Error, "autoscaling/v1 HorizontalPodAutoscaler and autoscaling/v2")
}

func TestDiffKnowsWhoWroteWhat(t *testing.T) {
	live := file(t, core("Service", `name: a, managedFields: [{manager: helm, operation: Update, fieldsV1: {"f:spec": {"f:selector": {}}}}]`, "spec: {selector: {a: x, old: x}}"))
	desired := core("Service", "name: a", "spec: {selector: {a: x}}")
	run(t, 0, desired, "diff", live, "-")
	require.Contains(t, run(t, 1, desired, "diff", live, "-", "--takeover", "helm"), "- spec.selector.old: \"x\"\n")
	require.Contains(t, run(t, 1, desired, "diff", live, "-", "--exclusive", "spec.selector"), `- spec.selector.old: "x" (set by helm)`)
}

func TestDiffWithAnOpenAPIDocument(t *testing.T) {
	gadget := func(rest string) string { return "{apiVersion: a.b/v1, kind: K, metadata: {name: a}, " + rest + "}" }
	document := file(t, `{"openapi":"3.0.0","components":{"schemas":{"K":{"x-kubernetes-group-version-kind":[{"group":"a.b","version":"v1","kind":"K"}],
		"properties":{"tags":{"x-kubernetes-list-type":"set","items":{}}}}}}}`)
	run(t, 0, gadget("tags: [a]"), "diff", file(t, gadget("tags: [a, b]")), "-", "--crd", document)
	require.Contains(t, run(t, 1, gadget("limit: null"), "diff", file(t, gadget("limit: 1")), "-"), "limit: 1 -> null")
	require.Contains(t, run(t, 0, gadget("limit: null"), "annotate", "-"), "limit: null")
}

func TestWarnings(t *testing.T) {
	require.Contains(t, run(t, 0, core("Pod", "name: a, labels: {a: b, a: c}", ""), "canonical", "-"), `warning: stdin:4: duplicate key "a"`)
	require.Contains(t, run(t, 0, fleetWith(t, "activeService: web", "activeService: gone"), "rollout", "-"), "its Service gone is not in the input")
}

func TestWhatHashLeavesOutOfItsText(t *testing.T) {
	secret := core("Secret", "name: a", "stringData: {a: b}")
	require.NotRegexp(t, "[0-9a-f]{64}", run(t, 0, secret, "hash", "-"))
	require.Regexp(t, "[0-9a-f]{64}", run(t, 0, secret, "hash", "-", "-o", "json"))
	const set = "../../testdata/bench/statefulset.desired.json"
	require.NotContains(t, run(t, 0, "", "hash", set), "Deployment hash")
	require.Contains(t, run(t, 0, "", "hash", set, "-o", "json"), "deploymentHash")
}
