package apply

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/objectmatcher/objectmatcher/patch"
)

// withClaim returns a server that has the first claim of database, bound at 1Gi.
func withClaim(t *testing.T) *server {
	s, claim := newServer(), database("1Gi").Spec.VolumeClaimTemplates[0]
	claim.Namespace, claim.Name, claim.Status.Phase = "shop", "data-db-0", corev1.ClaimBound
	require.NoError(t, s.WithWatch.Create(t.Context(), &claim))
	return s
}

// editClaim is another writer's merge patch of that claim.
func (s *server) editClaim(t *testing.T, body string) {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "data-db-0"}}
	require.NoError(t, s.WithWatch.Patch(t.Context(), claim, client.RawPatch(types.MergePatchType, []byte(body))))
}

func labelled(size string) *appsv1.StatefulSet {
	set := database(size)
	set.Spec.VolumeClaimTemplates[0].Labels = map[string]string{"example.com/tier": "gold"}
	return set
}

func TestAClaimThatTheCacheHidesGrows(t *testing.T) {
	s, lists := withClaim(t), 0
	filtered := interceptor.NewClient(s, interceptor.Funcs{List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return nil }})
	reader := interceptor.NewClient(s, interceptor.Funcs{List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
		lists++
		return c.List(ctx, list, opts...)
	}})
	a, clock := timed(t, filtered, Config{Reader: reader})
	results, err := a.GrowClaims(t.Context(), labelled("2Gi"))
	require.NoError(t, err)
	require.Equal(t, []patch.Change{
		{Path: "spec.resources.requests.storage", Op: patch.Changed, Old: "1Gi", New: "2Gi"},
		{Path: `metadata.labels["example.com/tier"]`, Op: patch.Added, New: "gold"},
	}, results[0].Changes)
	require.Len(t, s.taken(), 2, "the size has a patch of its own")
	for range 6 {
		results, err = a.GrowClaims(t.Context(), labelled("2Gi"))
		require.True(t, err == nil && results == nil, err)
		clock.Step(time.Minute)
	}
	require.Equal(t, 3, lists, "once to grow, once to find nothing, and once five minutes later")
}

func TestARefusalIsRepeatedFromMemory(t *testing.T) {
	s := withClaim(t)
	s.sync(t)
	a, clock := timed(t, lagging{s}, Config{Reader: s})
	s.fail["patch PersistentVolumeClaim"] = apierrors.NewForbidden(corev1.Resource("a"), "a", errors.New("must support resize"))
	for range 4 {
		_, err := a.GrowClaims(t.Context(), database("2Gi"))
		require.ErrorContains(t, err, "data-db-0: its storage class cannot expand")
		clock.Step(10 * time.Second)
	}
	require.Len(t, s.taken(), 2)
}

func TestAValueThatIsNotStoredIsNoResult(t *testing.T) {
	a, _ := timed(t, interceptor.NewClient(withClaim(t), interceptor.Funcs{
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, _ client.Patch, _ ...client.PatchOption) error {
			return c.Get(ctx, client.ObjectKeyFromObject(obj), obj)
		},
	}), Config{})
	results, err := a.GrowClaims(t.Context(), labelled("1Gi"))
	require.NoError(t, err)
	require.Empty(t, results)
}

func TestGrowClaimsNeedsASet(t *testing.T) {
	a, _ := timed(t, newServer(), Config{})
	_, err := a.GrowClaims(t.Context(), nil)
	require.ErrorIs(t, err, patch.ErrNilObject)
	_, err = a.GrowClaims(t.Context(), new(appsv1.StatefulSet))
	require.ErrorContains(t, err, "needs a name")
}

func TestAClaimThatIsNotBoundCannotGrow(t *testing.T) {
	s, claim := newServer(), &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "data-db-0"}}
	require.NoError(t, s.WithWatch.Create(t.Context(), claim))
	a := s.start(t, Config{})
	_, err := a.GrowClaims(t.Context(), database("2Gi"))
	require.ErrorContains(t, err, "data-db-0: it is not bound yet")
	require.Empty(t, s.taken())
}

func TestAStrangersClaimDoesNotGrow(t *testing.T) {
	s := withClaim(t)
	a := s.start(t, Config{})
	require.NoError(t, s.WithWatch.Create(t.Context(), database("1Gi"))) // which the cache does not show yet
	_, err := a.GrowClaims(t.Context(), database("1Gi"))
	require.NoError(t, err)
	require.Empty(t, s.reads, "the set is read only before a write")
	_, err = a.GrowClaims(t.Context(), labelled("500Gi"))
	require.ErrorIs(t, err, ErrOwned)
	require.Empty(t, s.taken())
	require.Equal(t, []string{"get StatefulSet"}, s.reads)
}

func TestARestoredClaimGrowsOnceItsSetExists(t *testing.T) {
	s := withClaim(t)
	s.editClaim(t, `{"metadata":{"labels":{"app":"restored"}}}`)
	results, err := s.start(t, Config{}).GrowClaims(t.Context(), database("2Gi"))
	require.NoError(t, err)
	require.Empty(t, results)
	a := s.start(t, Config{})
	mustApply(t, a, database("2Gi"))
	results, err = a.GrowClaims(t.Context(), database("2Gi"))
	require.NoError(t, err)
	require.Equal(t, "1Gi", results[0].Before.(*corev1.PersistentVolumeClaim).Spec.Resources.Requests.Storage().String())
	require.Equal(t, "2Gi", results[0].Changes[0].New)
}

func TestAClaimThatAnAdminHasJustGrownDoesNotShrink(t *testing.T) {
	s := withClaim(t)
	a := s.start(t, Config{})
	s.editClaim(t, `{"spec":{"resources":{"requests":{"storage":"5Gi"}}}}`)
	results, err := a.GrowClaims(t.Context(), database("2Gi"))
	require.NoError(t, err)
	require.Empty(t, results)
}

func TestACacheThatStripsManagedFieldsDoesNotUndoAnAdminsTuning(t *testing.T) {
	s := withClaim(t)
	s.editClaim(t, `{"metadata":{"labels":{"example.com/tier":"tuned"},"managedFields":[{"manager":"admin",
		"operation":"Update","fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"f:labels":{"f:example.com/tier":{}}}}}]}}`)
	s.stripsManagedFields = true
	results, err := s.start(t, Config{}).GrowClaims(t.Context(), labelled("1Gi"))
	require.NoError(t, err)
	require.Empty(t, results)
	require.Empty(t, s.taken())
}
