package cli

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// recorded returns metadata with a last-applied annotation.
func recorded(name, annotation string) string {
	return "name: " + name + ", annotations: {banzaicloud.com/last-applied: '" + annotation + "'}"
}

func TestDriftSaysWhatChangedAndWhoChangedIt(t *testing.T) {
	require.Equal(t, "No write is needed (2 compared).\n", run(t, 0, "", "drift", liveFile), "defaults and others' fields are no drift")
	require.Contains(t, run(t, 1, "", "drift", liveFile, "--exclusive", "spec.template"), "- spec.template.spec.containers[name=proxy]")

	const writers = `, managedFields: [{manager: kubectl-edit, operation: Update, fieldsV1: {"f:data": {"f:mode": {}}}}]`
	live := core("ConfigMap", recorded("a", `{"data":{"gone":"x","mode":"safe"}}`)+writers, "data: {mode: fast, theirs: x}")
	require.Equal(t, `ConfigMap a: patch
  + data.gone: "x"
  ~ data.mode: "fast" (set by kubectl-edit) -> "safe"
A write is needed for 1 of 1.
`, run(t, 1, live, "drift", "-"))
	run(t, 0, live, "drift", "-", "--ignore", "data")
	require.Contains(t, run(t, 1, strings.Replace(live, writers, "", 1), "drift", "-"), "--show-managed-fields")
	require.Contains(t, run(t, 2, live, "drift", "-", "-o", "patch"), "choose one of text, json", "a patch would write the placeholders")
}

func TestDriftDoesNotGuessAtValuesThatTheAnnotationLacks(t *testing.T) {
	long := strings.Repeat("x", 65)
	sum := sha256.Sum256([]byte(long))
	digest := fmt.Sprintf("redacted%x", sum[:8])
	pod := func(members string) string { return `{"spec":{"containers":[` + members + `]}}` }
	for _, row := range []struct {
		reason, kind, applied, live string
		changed, notRecorded        string
	}{
		{"a Secret's value", "Secret", `{"data":{"a":"redacted"}}`, "data: {a: aHVudGVy}", "", "data.a"},
		{"the server stores stringData as data", "Secret", `{"stringData":{"a":"redacted"}}`, "data: {a: aHVudGVy}", "", "data.a"},
		{"a key that is gone is drift", "Secret", `{"stringData":{"a":"redacted"}}`, "data: {b: aHVudGVy}", "data.a", "data.a"},
		{"an older annotation has the values", "Secret", `{"data":{"a":"b2xk"}}`, "data: {a: aHVudGVy}", "data.a", ""},
		{"a string that was left out", "ConfigMap", `{"data":{"a.conf":"redacted"}}`, "data: {a.conf: new}", "", `data["a.conf"]`},
		{"its digest agrees", "ConfigMap", `{"data":{"a":"` + digest + `"}}`, "data: {a: " + long + "}", "", "data.a"},
		{"its digest differs", "ConfigMap", `{"data":{"a":"` + digest + `"}}`, "data: {a: y" + long + "}", "data.a", "data.a"},
		{"a value that only starts alike", "ConfigMap", `{"data":{"a":"redacted text"}}`, "data: {a: b}", "data.a", ""},
		{
			"items pair by key, or else by place", "Pod", pod(`{"name":"b","args":["-c","redacted"]}`),
			"spec: {containers: [{name: a}, {name: b, args: [-c, run]}]}", "", "spec.containers[name=b].args[1]",
		},
		{
			"a list of another length has drifted", "Pod", pod(`{"name":"b","args":["redacted"]}`),
			"spec: {containers: [{name: b, args: [-c, run]}]}", "spec.containers[name=b].args", "spec.containers[name=b].args[0]",
		},
	} {
		live, status := core(row.kind, recorded("a", row.applied), row.live), min(len(row.changed), 1)
		text, output := run(t, status, live, "drift", "-"), run(t, status, live, "drift", "-", "-o", "json")
		require.NotRegexp(t, "aHVudGVy|b2xk", text+output, row.reason)
		require.Equal(t, row.notRecorded != "", strings.Contains(text, "? "+row.notRecorded+": the annotation does not hold"), row.reason)

		var report struct{ Objects []verdict }
		require.NoError(t, json.NewDecoder(strings.NewReader(output)).Decode(&report))
		changed := ""
		for _, c := range report.Objects[0].Changes {
			changed += c.Path
		}
		require.Equal(t, row.changed, changed, row.reason)
		require.Equal(t, row.notRecorded, strings.Join(report.Objects[0].NotRecorded, " "), row.reason)
	}
}

func TestDriftIgnoresASecretsKeyByEitherPath(t *testing.T) {
	live := core("Secret", recorded("a", `{"stringData":{"binary":"redacted","gone":"redacted"}}`), "data: {binary: /w==}")
	run(t, 1, live, "drift", "-")
	for _, path := range []string{"stringData.gone", "data.gone"} {
		run(t, 0, live, "drift", "-", "--ignore", path)
	}
}

func TestABlankThatTheOlderLibraryDidNotRecordIsNoDrift(t *testing.T) {
	const applied = `{"spec":{"ingress":[{"from":[{"podSelector":{"matchLabels":{"a":"b"}}}]}]}}`
	older := base64.StdEncoding.EncodeToString([]byte(applied))
	policy := func(annotation, labels string) string {
		return "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {" + recorded("a", annotation) +
			"}, spec: {ingress: [{from: [{podSelector: {matchLabels: " + labels + "}}]}]}}"
	}
	run(t, 0, policy(older, `{a: b, blank: ""}`), "drift", "-")
	run(t, 1, policy(older, `{a: ""}`), "drift", "-")
	run(t, 1, policy(applied, `{a: b, blank: ""}`), "drift", "-")
}

func TestLastAppliedMasksACopyOfASecretsAnnotation(t *testing.T) {
	copied := core("ConfigMap", recorded("a", `{"kind":"Secret","data":{"a":"aHVudGVy"}}`), "")
	require.Contains(t, run(t, 0, copied, "last-applied", "-"), `"a": "redacted"`)
}

func TestDriftGoesOnPastObjectsThatItCannotJudge(t *testing.T) {
	const ofDeployment = `{"metadata":{"name":"web"},"spec":{"replicas":3}}`
	copied := "---\n{apiVersion: apps/v1, kind: ReplicaSet, spec: {replicas: 0}, metadata: {" + recorded("web-1", ofDeployment) +
		", ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web}]}}\n"
	bare := core("Pod", "name: bare", "")
	restored := core("ConfigMap", recorded("a", `{"metadata":{"name":"a","namespace":"old"}}`)+", namespace: new", "")
	require.Equal(t, `Pod bare: skipped, since it has no annotation
ReplicaSet web-1: skipped, since its annotation is a copy of that of Deployment web
No write is needed (1 compared).
2 skipped.
`, run(t, 0, bare+copied+restored, "drift", "-"))
	require.Contains(t, run(t, 2, bare+copied, "drift", "-"), "no object has an annotation banzaicloud.com/last-applied of its own")

	for annotation, cause := range map[string]string{"not JSON": "unreadable", `{"apiVersion":"v2"}`: "v1 Pod and v2 Pod"} {
		output := run(t, 2, core("Pod", recorded("b", annotation), "")+restored, "drift", "-")
		require.Contains(t, output, "Pod b: error\nNo write is needed (1 compared).\n1 could not be compared.")
		require.Contains(t, output, cause)
	}
}

func TestDiffReadsWhatLastAppliedPrints(t *testing.T) {
	typed := func(namespace string) string { // recorded without a kind, and before the server named it
		return core("ConfigMap", recorded("a-1", `{"data":{"a":"b"},"metadata":{"generateName":"a-"}}`)+", generateName: a-, namespace: "+namespace, "data: {a: b}")
	}
	live := file(t, typed("one")+typed("two"))
	require.Equal(t, "No write is needed (2 compared).\n", run(t, 0, run(t, 0, "", "last-applied", live), "diff", live, "-"))
}
