package rollout_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

// typedRollout stands for a controller's own type. Its resolved template and selector are not in its JSON.
type typedRollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec struct {
		Template    corev1.PodTemplateSpec `json:"-"`
		Selector    *metav1.LabelSelector  `json:"-"`
		WorkloadRef map[string]string      `json:"workloadRef,omitempty"`
		Replicas    *int32                 `json:"replicas,omitempty"`
		Strategy    struct {
			Canary *struct{} `json:"canary,omitempty"`
		} `json:"strategy"`
	} `json:"spec"`
	Status struct {
		StableRS string `json:"stableRS,omitempty"`
	} `json:"status,omitempty"`
}

func newTypedRollout() *typedRollout {
	ro, resolved := &typedRollout{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "uid"}}, newRollout("web:1.0")
	ro.Spec.WorkloadRef = map[string]string{"kind": "Deployment", "name": "web"}
	ro.Spec.Template, ro.Spec.Selector = *resolved.Template, resolved.Selector
	ro.Spec.Replicas, ro.Spec.Strategy.Canary, ro.Status.StableRS = ptr.To[int32](0), &struct{}{}, "97c5b565"
	return ro
}

func ExampleFromTypedArgo() {
	ro, sets := newTypedRollout(), []*appsv1.ReplicaSet{oldSet("97c5b565", "web:1.0", 1)}

	r, err := rollout.FromTypedArgo(ro, &ro.Spec.Template, ro.Spec.Selector)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rollout.FindNewReplicaSet(r, sets).ReplicaSet.Name)
	// Output: web-97c5b565
}

func TestFromTypedArgo(t *testing.T) {
	read := func(change func(*typedRollout)) (*rollout.Rollout, error) {
		ro := newTypedRollout()
		change(ro)
		return rollout.FromTypedArgo(ro, &ro.Spec.Template, ro.Spec.Selector)
	}
	t.Run("a cleared kind and a resolved workload build a set", func(t *testing.T) {
		var ro *typedRollout
		r, err := read(func(given *typedRollout) { ro = given })
		require.NoError(t, err)
		require.Equal(t, rollout.Canary, r.Strategy.Type)
		require.Equal(t, "97c5b565", r.Status.StableRS)
		require.Equal(t, ptr.To[int32](0), r.Replicas)
		owner := build(t, r).OwnerReferences[0]
		require.Equal(t, "argoproj.io/v1alpha1 Rollout web", fmt.Sprint(owner.APIVersion, " ", owner.Kind, " ", owner.Name))

		r.Template.Labels["app"], r.Selector.MatchLabels["app"] = "changed", "changed"
		require.Equal(t, newTypedRollout(), ro, "it may be a cache's own")
	})
	t.Run("an invalid strategy stops only the plan", func(t *testing.T) {
		r, err := read(func(ro *typedRollout) { ro.Spec.Strategy.Canary = nil })
		require.NoError(t, err)
		require.Equal(t, rollout.ByLegacyHash, find(r, oldSet("97c5b565", "web:1.0", 1)))
		_, err = rollout.PlanScaleDown(r, nil, noon)
		require.ErrorContains(t, err, "either blueGreen or canary")
	})
	t.Run("an unresolved workload finds nothing and stops nothing", func(t *testing.T) {
		r, err := read(func(ro *typedRollout) { ro.Spec.Template, ro.Spec.Selector = corev1.PodTemplateSpec{}, nil })
		require.NoError(t, err)
		require.Equal(t, rollout.ByNone, find(r, oldSet("97c5b565", "web:1.0", 1)))
		_, err = rollout.PlanScaleDown(r, nil, noon)
		require.ErrorContains(t, err, "no pod template")
	})
	t.Run("another kind and nil are errors", func(t *testing.T) {
		_, err := read(func(ro *typedRollout) { ro.Kind = "Experiment" })
		require.ErrorContains(t, err, `rollout shop/web: its kind is "Experiment"`)
		_, err = rollout.FromTypedArgo((*typedRollout)(nil), new(corev1.PodTemplateSpec), nil)
		require.ErrorContains(t, err, "nil")
		_, err = rollout.FromTypedArgo(newTypedRollout(), nil, nil)
		require.ErrorContains(t, err, "nil")
	})
}
