package server

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// TestEvidence shows that the server and its garbage collector behave as the rules of patch/apply/internal/decide assume.
func TestEvidence(t *testing.T) {
	c := start(t)
	c.runStatefulCluster(t)
	for _, form := range forms {
		sized := func(namespace string, replicas int64) client.Object {
			u := workload(t, namespace, "app", "")
			require.NoError(t, unstructured.SetNestedField(u.Object, replicas, "spec", "replicas"))
			return inForm(t, form, u)
		}
		t.Run("an undo brings back an old annotation/"+form, func(t *testing.T) {
			namespace, r := c.namespace(t), c.reconciler(t, nil)
			old := r.settle(t, sized(namespace, 2), apply.Created).Object.GetAnnotations()[patch.LastAppliedConfig]
			r.settle(t, sized(namespace, 5), apply.Patched)
			time.Sleep(time.Second) // managedFields count whole seconds
			c.edit(t, sized(namespace, 0), "replace", "/metadata/annotations/banzaicloud.com~1last-applied", strconv.Quote(old))
			require.Empty(t, r.settle(t, sized(namespace, 2), apply.Patched).Overridden)
		})
		t.Run("a backup is restored with no replicas/"+form, func(t *testing.T) {
			namespace, r := c.namespace(t), c.reconciler(t, nil)
			saved := r.settle(t, sized(namespace, 2), apply.Created).Object
			require.NoError(t, c.Delete(ctx, saved))
			restored, entries := sized(namespace, 0), saved.GetManagedFields()
			restored.SetAnnotations(saved.GetAnnotations())
			require.NoError(t, c.Create(ctx, restored))
			entries[0].Time.Time = entries[0].Time.Add(-time.Hour)
			restored.SetManagedFields(entries)
			require.NoError(t, c.Update(ctx, restored))
			require.Empty(t, c.reconciler(t, nil).settle(t, sized(namespace, 2), apply.Patched).Overridden)
		})
	}
	t.Run("the owner is deleted with its dependents orphaned", c.testDeadOwner)
	t.Run("a cache strips a Secret's data", func(t *testing.T) {
		namespace, cache := c.namespace(t), new(frozen)
		login := func(password string) client.Object {
			return inForm(t, "typed", named(t, secretKind, namespace, "stringData: {password: "+password+"}"))
		}
		stripped := c.reconciler(t, nil).settle(t, login("first"), apply.Created).Object.(*corev1.Secret)
		stripped.Data, cache.object = nil, stripped
		result, err := c.reconciler(t, cache).Apply(ctx, login("second"), patch.SetOnce("stringData.password"))
		require.NoError(t, err)
		require.Equal(t, "first", string(result.Object.(*corev1.Secret).Data["password"]))
	})
	t.Run("a namespaced client's cache still shows what was pruned", func(t *testing.T) {
		namespace, cache := c.namespace(t), &frozen{Reader: c.Client}
		cached, err := client.New(c.config, client.Options{Cache: &client.CacheOptions{Reader: cache}})
		require.NoError(t, err)
		applier, err := apply.New(client.NewNamespacedClient(cached, namespace))
		require.NoError(t, err)
		owner := c.newOwner(t, namespace, "owner")
		desired := controlledBy(owner, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "app"}})
		desired.Labels = map[string]string{"example.com/child-of": string(owner.UID)}
		for range 2 {
			result, err := applier.Apply(ctx, desired)
			require.NoError(t, err)
			require.Equal(t, apply.Created, result.Action)
			cache.object = result.Object
			passOver(t, applier, owner, []client.Object{desired})
			require.False(t, c.exists(t, result.Object))
		}
	})
}

func (c *cluster) testDeadOwner(t *testing.T) {
	namespace, r := c.namespace(t), c.reconciler(t, nil)
	owner := c.newOwner(t, namespace, "owner")
	claim := func(tier string) client.Object {
		u := controlledBy(owner, named(t, claimKind, namespace, claimWith("1Gi", "")))
		u.SetLabels(map[string]string{"tier": tier})
		return u
	}
	r.settle(t, claim("a"), apply.Created)
	eventually(t, "the claim to be bound", func() bool { return at(c.read(t, claim("")), "/status/phase") == "Bound" })
	c.edit(t, claim(""), "replace", "/metadata/ownerReferences", "[]")
	require.Len(t, r.settle(t, claim("a"), apply.Patched).Object.GetOwnerReferences(), 1, "a living owner is put back")

	require.NoError(t, c.Delete(ctx, owner, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	eventually(t, "the owner to go", func() bool { return !c.exists(t, owner) })
	require.Len(t, r.settle(t, claim("a"), apply.Unchanged).Overridden, 1)
	result := r.settle(t, claim("b"), apply.Patched)
	require.Equal(t, []string{"metadata.labels.tier"}, changed(result.Changes))
	require.Empty(t, result.Object.GetOwnerReferences())

	t.Run("a kind that is not served says nothing of the owner", func(t *testing.T) {
		desired := named(t, mapKind, namespace, "")
		desired.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "missing.example.com/v1", Kind: "Site", Name: "a", UID: "a"}})
		r.settle(t, desired, apply.Created)
		c.edit(t, desired, "replace", "/metadata/ownerReferences", "[]")
		require.Empty(t, r.settle(t, desired, apply.Patched).Overridden)
	})
}
