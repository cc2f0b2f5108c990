package skip

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func TestApply(t *testing.T) {
	for _, send := range []func(c client.Client, value string) string{
		func(c client.Client, value string) string {
			configuration := corev1apply.ConfigMap("settings", "shop").WithData(map[string]string{"key": value})
			require.NoError(t, c.Apply(t.Context(), configuration, operator))
			return string(ptr.Deref(configuration.UID, unfilled))
		},
		func(c client.Client, value string) string {
			obj := plain(value)
			require.NoError(t, c.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(obj), operator))
			return string(obj.GetUID())
		},
	} {
		inner, patches := connect(t)
		c, err := apply.SkipNoOps(inner, config)
		require.NoError(t, err)
		requireSkips(t, c, patches, func(value string) string { return send(c, value) })
	}
}

func TestSkipNoOpPatchesSendsEveryApply(t *testing.T) {
	inner, patches := connect(t)
	c, err := apply.SkipNoOpPatches(inner, config)
	require.NoError(t, err)
	require.NoError(t, c.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(plain("one")), operator))
	require.EqualValues(t, 1, patches.Load())
}
