package apply_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// releasedHousehold holds the owner and the children that 29348d1 stored.
func releasedHousehold(t *testing.T) *household {
	h := newHousehold(t)
	require.NoError(t, h.Delete(t.Context(), h.parent))
	for _, name := range []string{"29348d1/owner.yaml", "29348d1/children.yaml"} {
		for _, obj := range apply.ReadReleased(t, name) {
			stored := obj.(client.Object)
			stored.SetResourceVersion("")
			require.NoError(t, h.Create(t.Context(), stored))
		}
	}
	h.parent = h.stored(h.parent).(*appsv1.Deployment)
	return h
}

func releasedPassword(namespace string) *corev1.Secret {
	password := plainSecret("password")
	password.Namespace = namespace
	return password
}

func releasedSettings() *corev1.ConfigMap {
	settings := configMap("settings", "")
	settings.Data = map[string]string{"a": "1"}
	return settings
}

func TestTheChildrenOfAReleaseAreUpgraded(t *testing.T) {
	h := releasedHousehold(t)
	passwords := []client.Object{releasedPassword("shop"), releasedPassword("vault")}
	all := func(pass *apply.Pass) (bool, error) {
		for _, password := range passwords {
			pass.Apply(t.Context(), password, patch.SetOnce("stringData.a"))
		}
		return h.all(releasedSettings(), clusterRole("reader"))(pass)
	}
	h.must("Ready", all)
	require.NotContains(t, h.requests, "patch settings")
	require.NotContains(t, h.requests, "patch reader")
	require.Len(t, h.witnesses(), 1)
	h.must("Ready", all)
	require.Empty(t, h.requests)

	h.deleteParent()
	h.must("Deleting", h.all())
	h.has(false, h.parent, clusterRole("reader"))
	for _, password := range passwords {
		stored := h.stored(password).(*corev1.Secret)
		require.Equal(t, "generated", string(stored.Data["a"]))
		require.Empty(t, stored.OwnerReferences)
	}
}

func TestTheChildrenOfAReleaseArePrunedButNotItsPasswords(t *testing.T) {
	h := releasedHousehold(t)
	h.must("Ready", h.all())
	h.has(false, releasedSettings(), clusterRole("reader"))
	h.has(true, releasedPassword("shop"), releasedPassword("vault"))
	require.Empty(t, h.parent.Finalizers)
}
