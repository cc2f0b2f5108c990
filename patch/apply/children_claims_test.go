package apply_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func statefulSet(size string) *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*claim("data", size)}
	return set
}

func claim(name, size string) *corev1.PersistentVolumeClaim {
	c := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
	c.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
	c.Status.Phase = corev1.ClaimBound
	return c
}

// withClaim returns a household that grows claims, and has one of 1Gi.
func withClaim(t *testing.T) (h *household, size func() string) {
	h = newHousehold(t)
	h.children.Kinds, h.children.GrowClaims = append(h.children.Kinds, &appsv1.StatefulSet{}), true
	require.NoError(t, h.Create(t.Context(), claim("data-db-0", "1Gi")))
	return h, func() string {
		return h.stored(claim("data-db-0", "0")).(*corev1.PersistentVolumeClaim).Spec.Resources.Requests.Storage().String()
	}
}

func TestClaimsFollowTheSetAsItIsStored(t *testing.T) {
	h, size := withClaim(t)
	report, err := h.reconcile(h.all(statefulSet("2Gi"), configMap("a", "")))
	require.NoError(t, err)
	require.Equal(t, []string{"created StatefulSet db waits", "patched PersistentVolumeClaim data-db-0", "created ConfigMap a"}, summary(report.Results))
	require.Equal(t, "2Gi", size())

	var result apply.Result
	h.must("Progressing", h.one(&result, statefulSet("3Gi"), patch.IgnorePaths("spec.volumeClaimTemplates")))
	require.Equal(t, "2Gi", size())

	h.refuse = map[string]error{"patch data-db-0": errForbidden}
	for range 2 {
		message, err := h.pass("Failed", h.one(&result, statefulSet("3Gi")))
		require.Contains(t, message, "StatefulSet shop/db (a claim cannot follow its template)")
		require.True(t, apierrors.IsForbidden(err) && apierrors.IsForbidden(result.NotReady) && result.Object != nil, err)
	}
}

func TestNoClaimGrowsOnAGuess(t *testing.T) {
	for reason, prepare := range map[string]func(*household){
		"the operator has not asked for it": func(h *household) { h.children.GrowClaims = false },
		"the set is a stranger's":           func(h *household) { require.NoError(t, h.Create(t.Context(), statefulSet("1Gi"))) },
		"the owner is stale":                func(h *household) { h.annotate(h.parent, "size", "1Gi") },
		"only the cache has the set": func(h *household) {
			h.children.GrowClaims = false
			h.must("Progressing", h.all(statefulSet("500Gi")))
			h.catchUp()
			h.children.GrowClaims, h.lagging = true, true
			require.NoError(t, h.Delete(t.Context(), statefulSet("500Gi")))
		},
	} {
		h, size := withClaim(t)
		prepare(h)
		_, _ = h.reconcile(h.all(statefulSet("500Gi")))
		require.Equal(t, "1Gi", size(), reason)
	}
}
