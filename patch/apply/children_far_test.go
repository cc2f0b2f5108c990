package apply_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func TestFarChildrenGoWithTheirOwner(t *testing.T) {
	h := newHousehold(t)
	h.refuse = map[string]error{"patch web": errForbidden}
	_, err := h.pass("Failed", h.all(clusterRole("a")))
	require.ErrorContains(t, err, "on the owner")
	h.has(false, clusterRole("a"))

	h.refuse = nil
	h.must("Ready", h.all(configMap("near", ""), clusterRole("a"), clusterRole("taken")))
	h.edit(clusterRole("taken"), func(obj client.Object) { obj.SetAnnotations(nil) })
	cached := h.parent.DeepCopy()
	h.deleteParent()
	for _, request := range []string{"get witness", "get a", "delete a"} {
		h.refuse = map[string]error{request: errForbidden}
		_, err := h.pass("Deleting", h.all())
		require.True(t, apierrors.IsForbidden(err), request)
		h.has(true, h.parent, clusterRole("a"))
	}
	h.refuse = nil
	h.must("Deleting", h.all(configMap("new", "")))
	h.has(false, h.parent, clusterRole("a"), configMap("new", ""))
	h.has(true, clusterRole("taken"))

	h.parent = cached
	h.must("Progressing", h.all(clusterRole("a")))
	h.has(false, clusterRole("a"))
}

func TestEntriesThatNameNoFarChildAreDropped(t *testing.T) {
	const role = `"ClusterRole.rbac.authorization.k8s.io//a"`
	h := newHousehold(t)
	h.must("Ready", h.all(clusterRole("a")))
	h.refuse = map[string]error{"get misfit": errForbidden}
	h.parent.Annotations["example.com/children"] = `[` + role + `,"ClusterRole.rbac.authorization.k8s.io/x/misfit","ConfigMap//misfit","Node//misfit","Secret/x/gone"]`
	h.must("Ready", h.all(clusterRole("a")))
	require.Equal(t, `[`+role+`]`, h.stored(h.parent).GetAnnotations()["example.com/children"])
}

func TestAFarObjectThatTheCacheMissesIsNotListed(t *testing.T) {
	h := newHousehold(t)
	h.catchUp()
	h.lagging = true
	require.NoError(t, h.Create(t.Context(), clusterRole("users")))
	_, err := h.pass("Failed", h.all(clusterRole("users")))
	require.ErrorIs(t, err, apply.ErrOwned)
	require.NotContains(t, h.requests, "patch web")
}

func (h *household) witnesses() []appsv1.ControllerRevision {
	var list appsv1.ControllerRevisionList
	require.NoError(h, h.List(h.Context(), &list))
	return list.Items
}

func TestTheWitnessShowsWhetherFarChildrenWereOrphaned(t *testing.T) {
	for _, test := range []struct {
		reason    string
		collector func(h *household, witness client.Object)
		stays     bool
	}{
		{"a background delete", func(*household, client.Object) {}, false},
		{"a foreground delete has taken it", func(h *household, witness client.Object) { require.NoError(t, h.Delete(t.Context(), witness)) }, false},
		{"the collector has orphaned it", func(h *household, witness client.Object) {
			h.edit(witness, func(obj client.Object) { obj.SetOwnerReferences(nil) })
		}, true},
		{"the collector has yet to come", func(h *household, _ client.Object) {
			h.edit(h.parent, func(obj client.Object) { obj.SetFinalizers(append(obj.GetFinalizers(), "orphan")) })
		}, true},
	} {
		h := newHousehold(t)
		h.must("Ready", h.all(clusterRole("a")))
		test.collector(h, &h.witnesses()[0])
		h.deleteParent()
		h.refuse = map[string]error{"patch web": errForbidden}
		before := len(h.witnesses())
		_, err := h.pass("Deleting", h.all())
		require.Error(t, err)
		require.Len(t, h.witnesses(), before, "the witness stays while the owner names it")
		h.refuse = nil
		h.must("Deleting", h.all())
		require.Equal(t, test.stays, h.stored(clusterRole("a")) != nil, test.reason)
		require.Empty(t, h.witnesses(), test.reason)
		require.NotContains(t, h.parent.Finalizers, "example.com/children")
	}
}

func TestACrashAfterAnOrphaningDeleteLeavesNoWitness(t *testing.T) {
	for _, deleteLands := range []bool{false, true} {
		h := newHousehold(t)
		h.must("Ready", h.all(clusterRole("a")))
		otherCopy := h.children.Applier // which remembers the list
		h.edit(&h.witnesses()[0], func(obj client.Object) { obj.SetOwnerReferences(nil) })
		h.deleteParent()

		h.restart()
		h.refuse = map[string]error{"delete witness": io.EOF}
		_, err := h.pass("Deleting", h.all())
		require.ErrorIs(t, err, io.EOF)
		h.has(true, h.parent)
		if deleteLands {
			require.NoError(t, h.Delete(t.Context(), &h.witnesses()[0]))
		}

		h.children.Applier, h.refuse = otherCopy, nil
		h.must("Deleting", h.all())
		require.Empty(t, h.witnesses())
		h.has(false, h.parent)
		h.has(true, clusterRole("a"))
	}
}

func TestAWitnessThatMayNotBeDeletedDoesNotHoldItsOwner(t *testing.T) {
	h := newHousehold(t)
	h.must("Ready", h.all(clusterRole("a")))
	h.deleteParent()
	h.refuse = map[string]error{"delete witness": errForbidden}
	_, err := h.pass("Deleting", h.all())
	require.ErrorContains(t, err, "needs get, create and delete on controllerrevisions")
	h.has(false, h.parent, clusterRole("a"))
}

func TestWithoutTheRightToAWitnessAPassStillWorks(t *testing.T) {
	h := newHousehold(t)
	h.refuse = map[string]error{"create witness": errForbidden, "get witness": errForbidden, "delete witness": errForbidden}
	for _, name := range []string{"old", "new"} {
		_, err := h.pass("Failed", h.all(clusterRole(name), configMap(name, "")))
		require.ErrorContains(t, err, "needs get, create and delete on controllerrevisions")
	}
	h.has(false, clusterRole("old"), configMap("old", ""))

	h.deleteParent()
	_, err := h.pass("Deleting", h.all())
	require.ErrorContains(t, err, "these stay: [ClusterRole.rbac.authorization.k8s.io//new]")
	h.has(true, clusterRole("new"))
	h.has(false, h.parent)
}

func TestARestoredOwnerGetsItsWitnessInItsFirstPass(t *testing.T) {
	h := newHousehold(t)
	h.must("Ready", h.all(clusterRole("a")))
	require.NoError(t, h.Delete(t.Context(), &h.witnesses()[0]))
	h.annotate(h.parent, "example.com/witness", "older")
	h.parent = h.stored(h.parent).(*appsv1.Deployment)
	h.must("Progressing", func(*apply.Pass) (bool, error) { return false, nil })
	require.Len(t, h.witnesses(), 1)
	require.Equal(t, "uid", h.parent.Annotations["example.com/witness"])
	h.must("Ready", h.all(clusterRole("a")))
	require.Empty(t, h.requests)
	h.must("Ready", h.all())
	require.Empty(t, h.witnesses())
	require.Empty(t, h.parent.Annotations)
}

func TestAWipedListIsPutBack(t *testing.T) {
	h := newHousehold(t)
	h.must("Ready", h.all(clusterRole("a"), clusterRole("dropped")))
	h.parent.Annotations, h.parent.Finalizers = nil, nil // as kubectl replace does
	require.NoError(t, h.Update(t.Context(), h.parent))
	h.must("Progressing", func(*apply.Pass) (bool, error) { return false, nil })
	require.Contains(t, h.parent.Annotations["example.com/children"], "dropped")
	require.Equal(t, []string{"example.com/children"}, h.parent.Finalizers)
	h.must("Ready", h.all(clusterRole("a")))
	h.has(false, clusterRole("dropped"))
}

func TestADryRunLeavesTheCallersOwnerAsItIs(t *testing.T) {
	h := newHousehold(t)
	h.children.Applier = h.newApplier(h.dryRun())
	before := h.parent.DeepCopy()
	_, err := h.reconcile(h.all(clusterRole("a")))
	require.NoError(t, err)
	require.Equal(t, before, h.parent)
	require.Empty(t, h.witnesses())
}

func TestAFarChildStaysListedWhileItsCreateMayStillLand(t *testing.T) {
	h := newHousehold(t)
	h.refuse = map[string]error{"create late": io.EOF}
	_, err := h.pass("Failed", h.all(clusterRole("late")))
	require.ErrorIs(t, err, io.EOF)
	h.must("Ready", h.all())
	h.deleteParent()
	require.Contains(t, h.must("Deleting", h.all()), "ClusterRole late (a write to it has had no answer)")
	h.has(true, h.parent)

	late := annotated(clusterRole("late"), "example.com/child-of", "Deployment.apps/shop/web")
	late.SetLabels(map[string]string{"example.com/child-of": "uid"})
	require.NoError(t, h.Create(t.Context(), late))
	h.must("Deleting", h.all())
	h.has(false, h.parent, late)
}
