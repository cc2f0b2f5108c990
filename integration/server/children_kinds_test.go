package server

import (
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These parts of TestChildren are about kinds and versions that the cluster does not serve.

func (f *family) testUnserved() {
	crd, kind := f.monitors(openV1)
	monitor := func(namespace, name string) client.Object { return called(name, named(f.t, kind, namespace, "")) }
	f.children.Kinds = append(f.children.Kinds, monitor("", "any"))
	f.children.Health = func(client.Object, error) error { return nil } // no Monitor ever gets a status
	f.until("Ready", naming())
	require.Contains(f.t, f.until("Progressing", naming(monitor("", "a"))), "Monitor a (its kind is not served)")
	require.Empty(f.t, f.owner.Finalizers)

	f.until("Ready", naming(crd))
	f.awaitCRD(f.t, crd)
	far := monitor(f.namespace(f.t), "far")
	f.until("Ready", naming(monitor("", "a"), monitor("", "b"), far))
	f.until("Ready", naming(monitor("", "a"), far))
	f.requireExist(false, monitor(f.owner.Namespace, "b"))

	require.NoError(f.t, f.Delete(ctx, crd))
	eventually(f.t, "the CRD to go", func() bool { return !f.exists(f.t, crd) })
	eventually(f.t, "the server to forget it", func() bool {
		report, err := f.run(naming(monitor("", "a")))
		return err == nil && report.Ready.Reason == "Progressing"
	})
	require.Empty(f.t, f.owner.Finalizers)

	_, err := f.run(naming(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "missing", Name: "a"}}))
	require.True(f.t, apierrors.IsNotFound(err), "a missing namespace is no missing kind: %v", err)
}

// testVersions has an operator whose Kinds still has v1. It has been running since before there was a v2.
func (f *family) testVersions() {
	for _, way := range []string{"running", "running with a cache", "restarted"} {
		f := f.newFamily(f.t)
		crd, kind := f.installMonitors(openV1)
		f.children.Health = func(client.Object, error) error { return nil }
		start := func() {
			caching := &client.CacheOptions{Unstructured: way == "running with a cache"}
			f.underManager(f.config, ctrl.Options{Client: client.Options{Cache: caching}})
		}
		start()
		near, far := f.child(kind, ""), named(f.t, kind, f.namespace(f.t), "")
		f.until("Ready", naming(near, far))
		f.until("Ready", naming(near, far))

		f.mergePatch(f.t, crd, "", `{"spec":{"versions":[{"name":"v1","served":false,"storage":false,%s},
			{"name":"v2","served":true,"storage":true,%[1]s}]}}`, openSchema)
		group := near.GroupVersionKind().Group
		f.awaitDiscovery(group, "v2")
		eventually(f.t, "v1 to go", func() bool { return !f.exists(f.t, near) })
		if way == "restarted" {
			start()
		}
		near.SetAPIVersion(group + "/v2")
		far.SetAPIVersion(group + "/v2")
		f.requireExist(true, near, far)
		eventually(f.t, "the prune, "+way, func() bool {
			_, err := f.run(naming())
			hasLeaked := f.exists(f.t, far) && f.owner.Annotations[farList] == ""
			require.False(f.t, hasLeaked, "%s: the far child has leaked", way)
			return err == nil && !f.exists(f.t, near) && !f.exists(f.t, far)
		})
	}
}

// awaitDiscovery waits until the server lists a version as the only one of its group.
func (f *family) awaitDiscovery(group, version string) {
	eventually(f.t, "discovery", func() bool {
		groups, err := discovery.NewDiscoveryClientForConfigOrDie(f.config).ServerGroups()
		require.NoError(f.t, err)
		for _, listed := range groups.Groups {
			if listed.Name == group {
				return len(listed.Versions) == 1 && listed.Versions[0].Version == version
			}
		}
		return false
	})
}

// testRemovedKind starts an informer that can never fill, since the manager's mapper still knows the kind.
func (f *family) testRemovedKind() {
	crd, kind := f.installMonitors(openV1)
	monitor := f.child(kind, "")
	f.awaitDiscovery(monitor.GroupVersionKind().Group, "v1")
	cachingAll := ctrl.Options{Client: client.Options{Cache: &client.CacheOptions{Unstructured: true}}}
	_, err := f.underManager(f.config, cachingAll).IsObjectNamespaced(monitor)
	require.NoError(f.t, err)
	require.NoError(f.t, f.Delete(ctx, crd))
	eventually(f.t, "the kind to go", func() bool {
		return apierrors.IsNotFound(f.Create(ctx, monitor.DeepCopy(), client.DryRunAll))
	})
	f.until("Ready", naming(f.settings("old")))
	require.Contains(f.t, f.until("Progressing", naming(monitor)), "its kind is not served")
	eventually(f.t, "the prune", func() bool { return len(f.must(naming()).Results) == 1 })
}
