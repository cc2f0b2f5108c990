package compare

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

func TestARequestCarriesTheResourceVersionAndTheAnnotation(t *testing.T) {
	const live = "metadata: {resourceVersion: '7'}, data: {a: x}"
	o := scene{kind: configMapKind, live: live, desired: "data: {a: z}"}.compare(t)
	require.Equal(t, `{"data":{"a":"z"}}`, string(o.Patch()))
	text, err := o.Request()
	require.NoError(t, err)
	request := jsondoc.MustParse(text)
	requireMembers(t, "data: {a: z}", request)
	requireMembers(t, "data: {a: z}", lastAppliedOf(t, request))
	require.Equal(t, "7", request.At("metadata", "resourceVersion").Text())
}

func TestWhatAReplacementTakesFromTheLiveObject(t *testing.T) {
	const kind, live = "apps/v1 Deployment", "spec: {replicas: 5, minReadySeconds: 9}, status: {replicas: 5}"
	for _, row := range []struct{ reason, desired, hidden, want string }{
		{"it keeps a size that desired leaves out", "spec: {paused: true}", "", "spec: {paused: true, replicas: 5}"},
		{"a size in desired wins", "spec: {replicas: 2}", "", "spec: {replicas: 2}"},
		{
			"it keeps a hidden value, but no status",
			"spec: {replicas: 2, minReadySeconds: 1}", "spec.minReadySeconds",
			"spec: {replicas: 2, minReadySeconds: 9}",
		},
	} {
		t.Run(row.reason, func(t *testing.T) {
			o := scene{kind: kind, live: live, desired: row.desired, hidden: row.hidden}.compare(t)
			replacement, err := o.Replacement()
			require.NoError(t, err)
			requireMembers(t, row.want, replacement)
		})
	}
}
