package merge

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

func TestManagedFieldsAreNotReadUnlessSomethingWasDropped(t *testing.T) {
	applied := withSpec(t, "replicas: 1, template: {spec: {containers: [{name: a, image: 'a:1'}]}}")
	live := withSpec(t, `replicas: 2, paused: true,
      template: {spec: {containers: [{name: a, image: 'a:2', imagePullPolicy: IfNotPresent}, {name: b}]}}`)
	seen := new(witness)
	Rules{Root: schema.KindNamed("apps/v1", "Deployment")}.Merge(new(jsondoc.Writer), applied, applied, live, seen)
	require.Zero(t, seen.asked)
}

func TestWhatBecomesOfWhatDesiredSets(t *testing.T) {
	checkMerges(t, []mergeRow{
		{reason: "our value wins", kind: bare, last: "a: 1", desired: "a: 1", live: "a: 2", want: "a: 1"},
		{reason: "a missing value is added", kind: bare, desired: "a: 1", want: "a: 1"},
		{
			reason: "what we never set stays",
			kind:   bare, desired: "b: {a: 1}", live: "b: {a: 2, t: 3}", want: "b: {a: 1, t: 3}",
		},
		{
			reason: "a zero asks for the server's default",
			kind:   pod, desired: "dnsPolicy: ''", live: "dnsPolicy: ClusterFirst", want: "dnsPolicy: ClusterFirst",
		},
		{
			reason: "a zero asks for what the server allocates",
			kind:   service, desired: "clusterIP: ''", live: "clusterIP: 10.0.0.1", want: "clusterIP: 10.0.0.1",
		},
		{
			reason: "a zero without a default is meant",
			kind:   pod, desired: "hostNetwork: false", live: "hostNetwork: true", want: "hostNetwork: false",
		},
		{reason: "a zero that the server does not store is not sent", kind: pod, desired: "hostNetwork: false"},
		{reason: "a struct of such zeros is not sent", kind: deployment, desired: "strategy: {type: ''}"},
		{reason: "a custom kind stores a zero", kind: bare, desired: "a: false", want: "a: false"},
		{
			reason: "the server's spelling of a quantity stays",
			kind:   pod, desired: "overhead: {cpu: 1000m}", live: "overhead: {cpu: '1'}", want: "overhead: {cpu: '1'}",
		},
	})
}

func TestWhatIsNeverTheCallersToSet(t *testing.T) {
	for _, row := range []struct{ reason, desired, live string }{
		{"status has a subresource of its own", "status: {replicas: 1}", "status: {replicas: 2}"},
		{"the server sets the resourceVersion", "metadata: {resourceVersion: '1'}", "metadata: {resourceVersion: '2'}"},
		{"a namespace counts only if both have one", "metadata: {name: a, namespace: b}", "metadata: {name: a}"},
		{"last-applied is written apart", "metadata: {annotations: {key: a}}", "metadata: {annotations: {key: b}}"},
	} {
		var w jsondoc.Writer
		rules, live := Rules{Root: rootOf(t, deployment), Key: "key"}, parse(t, row.live)
		rules.Merge(&w, node{}, parse(t, row.desired), live, new(witness))
		require.Equal(t, string(live.Raw()), string(w.Buf), row.reason)
	}
}
