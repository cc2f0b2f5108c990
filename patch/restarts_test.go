package patch_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/patch"
)

// Rollout stands for Argo's Go type, which no scheme names here.
type Rollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              appsv1.DeploymentSpec `json:"spec"`
}

func (r *Rollout) DeepCopyObject() runtime.Object {
	return &Rollout{r.TypeMeta, *r.DeepCopy(), *r.Spec.DeepCopy()}
}

func TestRestartsPods(t *testing.T) {
	v1, v2 := deployment("web:1", 2), deployment("web:2", 2)
	set := func(d *appsv1.Deployment) *appsv1.ReplicaSet {
		return &appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Template: d.Spec.Template}}
	}
	spelledOut := v1.DeepCopy()
	spelledOut.Spec.Template.Spec.DNSPolicy = corev1.DNSClusterFirst
	for _, row := range []struct {
		reason        string
		live, desired runtime.Object
		ignored       string
		want          bool
	}{
		{reason: "a typed object needs no TypeMeta", live: v1, desired: v2, want: true},
		{reason: "nor does a Rollout, whose Go type has its name", live: &Rollout{Spec: v1.Spec}, desired: &Rollout{Spec: v2.Spec}, want: true},
		{reason: "scaling leaves the template alone", live: v1, desired: deployment("web:1", 3)},
		{reason: "no pod is running yet", live: deployment("web:1", 0), desired: v2},
		{reason: "a ReplicaSet keeps its pods", live: set(v1), desired: set(v2)},
		{reason: "the server puts a dropped default back", live: applied(t, spelledOut, spelledOut), desired: v1},
		{reason: "what an option hides is not written", live: v1, desired: deployment("web:2", 3), ignored: "spec.template"},
	} {
		var opts []patch.CalculateOption
		if row.ignored != "" {
			opts = append(opts, patch.IgnorePaths(row.ignored))
		}
		result := calculate(t, row.live, row.desired, opts...)
		require.False(t, result.IsEmpty(), row.reason)
		require.Equal(t, row.want, result.RestartsPods(), row.reason)
	}
	require.False(t, calculate(t, v1, v1).RestartsPods(), "nothing is written")
	require.False(t, (*patch.PatchResult)(nil).RestartsPods())
}

// A new release of an operator often changes the pod template of every workload at once.
// This holds those restarts back until the owner allows them, and lets all else through.
func ExamplePatchResult_RestartsPods() {
	live, desired := deployment("web:1", 2), deployment("web:2", 3)
	restartsAllowed := false // from a maintenance window, or a field of your resource

	result, err := patch.CalculatePatch(live, desired)
	if err == nil && result.RestartsPods() && !restartsAllowed {
		result, err = patch.CalculatePatch(live, desired, patch.IgnorePaths("spec.template"))
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(result.Patch))
	// Output: {"spec":{"replicas":3}}
}
