package merge

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

func TestWhatIsDriftUnderAnExclusivePath(t *testing.T) {
	for _, row := range []struct{ reason, kind, path, desired, merged, want string }{
		{"what desired does not set goes", pod, "spec", "hostname: a", "hostname: a, subdomain: b", "hostname: a"},
		{"what lies outside the path stays", pod, "spec.subdomain", "", "hostname: a, subdomain: b", "hostname: a"},
		{"a default stays", pod, "spec", "", "dnsPolicy: ClusterFirst", "dnsPolicy: ClusterFirst"},
		{"another value in its place goes", pod, "spec", "", "dnsPolicy: None", ""},
		{"what the server allocates stays", service, "spec", "", "clusterIP: 10.0.0.1", "clusterIP: 10.0.0.1"},
		{"a workload keeps its size", deployment, "spec", "", "replicas: 5", "replicas: 5"},
		{"a field that is newer than our schema may hold a default", pod, "spec", "", "newer: a", "newer: a"},
		{
			"another writer's item goes", pod, "spec.containers",
			"containers: [{name: a}]", "containers: [{name: a}, {name: b}]", "containers: [{name: a}]",
		},
		{
			"a path into one item leaves the others alone", pod, "spec.containers[name=a]", "containers: [{name: a}]",
			"containers: [{name: a, tty: true}, {name: b, tty: true}]", "containers: [{name: a}, {name: b, tty: true}]",
		},
		{
			"an item that Kubernetes adds stays", pod, "spec.volumes",
			"", "volumes: [{name: kube-api-access-a}, {name: b}]", "volumes: [{name: kube-api-access-a}]",
		},
	} {
		t.Run(row.reason, func(t *testing.T) {
			path, err := fieldpath.Parse(row.path)
			require.NoError(t, err)
			var w jsondoc.Writer
			rules := Rules{Root: rootOf(t, row.kind)}
			rules.Exclude(&w, []fieldpath.Path{path}, withSpec(t, row.desired), withSpec(t, row.merged))
			requireSpec(t, row.want, w.Buf)
		})
	}
}
