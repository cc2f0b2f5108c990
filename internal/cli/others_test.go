package cli

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// wrote returns an entry of managedFields. Writer may go on with more members, such as a subresource.
func wrote(writer, fields string) string {
	return fmt.Sprintf("{manager: %s, operation: Update, fieldsV1: %s}", writer, fields)
}

func managed(applied string, entries ...string) string {
	ours := wrote("operator", `{"f:metadata": {"f:annotations": {"f:banzaicloud.com/last-applied": {}}}}`)
	return recorded("a", applied) + ", managedFields: [" + strings.Join(append(entries, ours), ", ") + "]"
}

func TestDriftListsWhatOthersHaveSet(t *testing.T) {
	const (
		ownsB   = `{"f:data": {"f:b": {}}}`
		onlyA   = `{"data":{"a":"1"}}`
		aAndB   = `data: {a: "1", b: hunter}`
		onlyApp = `{"spec":{"containers":[{"name":"app"}]}}`
	)
	inContainers := func(fields string) string { return `{"f:spec": {"f:containers": {` + fields + `}}}` }
	sum := sha256.Sum256([]byte("hunter"))
	for _, row := range []struct {
		reason, kind, applied, live string
		entries, flags              []string
		want                        string
		status                      int
	}{
		{
			reason: "an added key", kind: "ConfigMap", applied: onlyA, live: aAndB,
			entries: []string{wrote("edit", ownsB)}, want: "data.b by edit",
		},
		{reason: "nobody owns what admission adds", kind: "ConfigMap", applied: onlyA, live: aAndB},
		{
			reason: "we, the cluster's controllers and subresources are left out", kind: "ConfigMap", applied: onlyA, live: aAndB,
			entries: []string{
				wrote("operator", ownsB), wrote(`"old:banzaicloud.com/last-applied"`, ownsB),
				wrote("kube-controller-manager", ownsB), wrote("autoscaler, subresource: scale", ownsB),
			},
		},
		{
			reason: "setting one value back does not make an editor us", kind: "ConfigMap", applied: onlyA, live: aAndB,
			entries: []string{wrote("edit", `{"f:data": {"f:a": {}, "f:b": {}}}`)}, want: "data.b by edit",
		},
		{
			reason: "it is ignored", kind: "ConfigMap", applied: onlyA, live: aAndB,
			entries: []string{wrote("edit", ownsB)}, flags: []string{"--ignore", "data[*]"},
		},
		{
			reason: "a change is not listed twice", kind: "ConfigMap", applied: onlyA, live: aAndB,
			entries: []string{wrote("edit", ownsB)}, flags: []string{"--exclusive", "data"}, status: 1,
		},
		{
			reason: "a digest vouches", kind: "ConfigMap", applied: fmt.Sprintf(`{"data":{"b":"redacted%x"}}`, sum[:8]),
			live: aAndB, entries: []string{wrote("edit", ownsB)},
		},
		{
			reason: "a placeholder does not", kind: "Secret", applied: `{"stringData":{"b":"redacted"}}`,
			live: "data: {b: aHVudGVy}", entries: []string{wrote("edit", ownsB)}, want: "data.b by edit",
		},
		{
			reason: "a Secret's key is ignored by either path", kind: "Secret", applied: `{"stringData":{"b":"redacted"}}`,
			live: "data: {b: aHVudGVy}", entries: []string{wrote("edit", ownsB)}, flags: []string{"--ignore", "stringData.b"},
		},
		{
			reason: "an apply owns stringData", kind: "Secret", applied: `{"data":{"b":"redacted"}}`,
			live: "data: {b: aHVudGVy}", entries: []string{wrote("apply", `{"f:stringData": {"f:b": {}}}`)}, want: "data.b by apply",
		},
		{
			reason: "an added list is one value, and a default is none", kind: "Pod", applied: onlyApp,
			live:    "spec: {containers: [{name: app, command: [run, hunter], terminationMessagePolicy: File}]}",
			entries: []string{wrote("edit", inContainers(`'k:{"name":"app"}': {"f:command": {}, "f:terminationMessagePolicy": {}}`))},
			want:    "spec.containers[name=app].command by edit",
		},
		{
			reason: "an added item is one value, apart from what a third writer set in it", kind: "Pod", applied: onlyApp,
			live: "spec: {containers: [{name: app}, {name: new, image: hunter, tty: true}]}",
			entries: []string{
				wrote("edit", inContainers(`'k:{"name":"new"}': {".": {}, "f:name": {}, "f:tty": {}}`)),
				wrote("set", inContainers(`'k:{"name":"new"}': {"f:image": {}}`)),
			},
			want: "spec.containers[name=new] by edit, spec.containers[name=new].image by set",
		},
		{
			reason: "the server has one owner for a selector", kind: "Service", applied: `{"spec":{"selector":{"a":"1"}}}`,
			live:    `spec: {selector: {a: "1", b: hunter}}`,
			entries: []string{wrote("edit", `{"f:spec": {"f:selector": {}}}`)}, want: "spec.selector.b by edit",
		},
		{
			reason: "another spelling vouches", kind: "ResourceQuota", applied: `{"spec":{"hard":{"cpu":"2000m"}}}`,
			live: `spec: {hard: {cpu: "2"}}`, entries: []string{wrote("edit", `{"f:spec": {"f:hard": {"f:cpu": {}}}}`)},
		},
		{
			reason: "a kind without a schema goes by the server's keys", kind: "Gadget", applied: `{"spec":{}}`,
			live: "spec: {parts: [{id: x, size: hunter}]}\nstatus: {ready: true}",
			entries: []string{
				wrote("edit", `{"f:spec": {"f:parts": {'k:{"id":"x"}': {".": {}, "f:size": {}}}}, "f:status": {"f:ready": {}}}`),
			},
			want: "spec.parts[id=x] by edit",
		},
	} {
		live := core(row.kind, managed(row.applied, row.entries...), row.live)
		args := append([]string{"drift", "-"}, row.flags...)
		text, output := run(t, row.status, live, args...), run(t, row.status, live, append(args, "-o", "json")...)
		var report struct{ Objects []verdict }
		require.NoError(t, json.Unmarshal([]byte(output), &report), row.reason)
		var listed []string
		for _, value := range report.Objects[0].SetByOthers {
			listed = append(listed, value.Path+" by "+value.Manager)
			require.Contains(t, text, "\n  ! "+value.Path+": set by "+value.Manager+"\n", row.reason)
			require.NotRegexp(t, "hunter|aHVudGVy", text+output, row.reason)
		}
		require.Equal(t, row.want, strings.Join(listed, ", "), row.reason)
		require.Equal(t, row.want != "", strings.Contains(text, "Others have set values in 1."), row.reason)
	}
}
