package apply_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func TestTheJSONOfAResultHoldsNoObject(t *testing.T) {
	text, err := json.Marshal([]apply.Result{{Action: apply.Patched, Object: configMap("a", "data"), RestartsPods: true}})
	require.NoError(t, err)
	require.JSONEq(t, `[{"action":"patched","object":"ConfigMap shop/a","restartsPods":true}]`, string(text))
}

func TestAResultSaysWhetherPodsRestart(t *testing.T) {
	applier := applierFor(t, nil)
	for _, step := range []struct {
		reason, label, image string
		want                 bool
	}{
		{"a create starts pods", "a", "a", false},
		{"a label is not in the template", "b", "a", false},
		{"an image is", "b", "b", true},
		{"nothing is written", "b", "b", false},
	} {
		desired := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"a": step.label}}}
		desired.Spec.Template.Spec.Containers = []corev1.Container{{Name: "a", Image: step.image}}
		result, err := applier.Apply(t.Context(), desired)
		require.NoError(t, err)
		require.Equal(t, step.want, result.RestartsPods, step.reason)
	}
}

func TestAContestSaysWhoIsToBlame(t *testing.T) {
	require.Equal(t, "a: repaired 3 times against hpa", apply.Contest{Path: "a", Manager: "hpa", Writes: 3}.String())
	require.Equal(t, "a: written by 5 calls in a row, since desired itself keeps changing", apply.Contest{Path: "a", Writes: 5, Unsettled: true}.String())
}
