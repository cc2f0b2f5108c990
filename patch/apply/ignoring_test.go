package apply

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/patch"
)

// Whatever was ignored, and for however long, a call without options ends with the server holding desired.
func TestAChangeThatWasHeldBackShipsLater(t *testing.T) {
	const container = "spec.template.spec.containers[name=a]"
	paths := []string{
		"metadata.labels", "metadata.labels.a", "spec.replicas", "spec.template", "spec.template.spec.containers", container, container + ".image",
		container + ".args", container + ".env", container + ".env[name=a]", container + ".env[*].value", "spec.template.spec.tolerations[*].value",
	}
	for seed := range uint64(150) {
		source, c := randobj.New(seed), newServer()
		random := func() *appsv1.Deployment {
			word := func() string { return randobj.Pick(source, "x", "y") }
			d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{randobj.Pick(source, "a", "b"): word()}}}
			app := corev1.Container{Name: "a", Image: word(), Args: []string{word(), word()}[source.IntN(3):]}
			app.Env = []corev1.EnvVar{{Name: "a", Value: word()}, {Name: "b", Value: word()}}[source.IntN(3):]
			d.Spec.Replicas, d.Spec.Template.Spec.Containers = ptr.To(int32(1+source.IntN(2))), []corev1.Container{app}
			d.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "a", Value: word()}, {Key: "b", Value: word()}}[source.IntN(3):]
			return d
		}
		a, _ := timed(t, c, Config{})
		mustApply(t, a, random())
		for range 3 {
			desired, option := random(), patch.IgnorePaths(randobj.Pick(source, paths...), randobj.Pick(source, paths...))
			mustApply(t, a, desired, option)
			require.Equal(t, Unchanged, mustApply(t, a, desired, option).Action, "seed %d", seed)
		}
		desired := random()
		stored := mustApply(t, a, desired).Object.(*appsv1.Deployment)
		byName := func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) }
		slices.SortFunc(stored.Spec.Template.Spec.Containers[0].Env, byName) // without a $(NAME), their order does not count
		require.True(t, equality.Semantic.DeepEqual(desired.Spec, stored.Spec), "seed %d:\n%v\n%v", seed, desired.Spec.Template.Spec, stored.Spec.Template.Spec)
		require.Equal(t, desired.Labels, stored.Labels, "seed %d", seed)
	}
}
