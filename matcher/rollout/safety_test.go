package rollout_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

func TestAPatchHoldsItsPreconditionsAndNothingElse(t *testing.T) {
	set := oldSet("old", "web:1", 1)
	set.UID, set.ResourceVersion, set.Annotations = "set-uid", "7", map[string]string{keys.ScaleDownDeadline: "soon"}
	require.JSONEq(t, `{"metadata":{"uid":"set-uid","resourceVersion":"7","annotations":{"scale-down-deadline":null}},"spec":{"replicas":0}}`,
		string(rollout.Action{ReplicaSet: set, Verb: rollout.Scale}.Patch()))
	require.Nil(t, rollout.Action{}.Patch())
}

func TestOrphans(t *testing.T) {
	r, orphan := newRollout("web:1"), oldSet("a", "web:1", 1)
	orphan.OwnerReferences = nil
	adopted := rollout.Orphans(r, []*appsv1.ReplicaSet{nil, orphan, oldSet("owned", "web:0", 2)})
	require.Len(t, adopted, 1)
	require.Nil(t, orphan.OwnerReferences)
	require.Same(t, adopted[0], rollout.FindNewReplicaSet(r, adopted).ReplicaSet)
	require.False(t, rollout.IsHashCollision(r, orphan))

	for reason, change := range map[string]func(*rollout.Rollout, *appsv1.ReplicaSet){
		"another namespace":  func(_ *rollout.Rollout, set *appsv1.ReplicaSet) { set.Namespace = "other" },
		"other labels":       func(_ *rollout.Rollout, set *appsv1.ReplicaSet) { set.Labels = nil },
		"a set that goes":    func(_ *rollout.Rollout, set *appsv1.ReplicaSet) { set.DeletionTimestamp = &set.CreationTimestamp },
		"an owner that goes": func(r *rollout.Rollout, _ *appsv1.ReplicaSet) { r.Deleting = true },
		"an empty selector":  func(r *rollout.Rollout, _ *appsv1.ReplicaSet) { r.Selector = new(metav1.LabelSelector) },
		"no selector":        func(r *rollout.Rollout, _ *appsv1.ReplicaSet) { r.Selector = nil },
	} {
		r, set := newRollout("web:1"), orphan.DeepCopy()
		change(r, set)
		require.Empty(t, rollout.Orphans(r, []*appsv1.ReplicaSet{set}), reason)
	}
}

func TestASetThatWasEditedInPlaceStillRunsItsRecord(t *testing.T) {
	set, err := rollout.NewReplicaSet(newRollout("web:1"), nil)
	require.NoError(t, err)
	set.Spec.Template.Spec.Containers[0].Image = "web:2"
	r := newRollout("web:2")
	require.Nil(t, rollout.FindNewReplicaSet(r, []*appsv1.ReplicaSet{set}).ReplicaSet)
	require.Equal(t, `[spec.containers[name=web].image: "web:1" -> "web:2"]`, fmt.Sprint(rollout.TemplateChanges(r, set)))
	set.Annotations[keys.Template] = "{damaged"
	require.True(t, rollout.ReplicaSetTemplateMatchesRollout(r, set))
}

func TestFromArgoTakesOnlyArgosRollouts(t *testing.T) {
	u := &unstructured.Unstructured{Object: map[string]any{"kind": "Rollout", "spec": map[string]any{
		"strategy": map[string]any{"canary": map[string]any{}},
		"template": map[string]any{"spec": map[string]any{"containers": []any{map[string]any{"name": "a"}}}},
	}}}
	_, err := rollout.FromArgo(u, nil)
	require.NoError(t, err)
	u.SetAPIVersion("rollouts.kruise.io/v1beta1")
	_, err = rollout.FromArgo(u, nil)
	require.ErrorContains(t, err, "rollouts.kruise.io")
}

// integration/ holds these strategies against the real controller.
func TestDeployments(t *testing.T) {
	type pods struct{ size, available int32 }
	for reason, row := range map[string]struct {
		sets     [3]pods // the last has the template
		recreate bool
		want     string
	}{
		"the oldest set shrinks first":                  {sets: [3]pods{{2, 2}, {2, 2}, {1, 1}}, want: "scale web-0 0;"},
		"unavailable pods stay while the new set fails": {sets: [3]pods{{2, 0}, {2, 0}, {1, 0}}, want: "scale web-0 1;"},
		"history stays until the update is complete":    {sets: [3]pods{{0, 0}, {0, 0}, {4, 3}}},
		"and then goes":                {sets: [3]pods{{0, 0}, {0, 0}, {4, 4}}, want: "delete web-0 0;"},
		"Recreate stops every old set": {sets: [3]pods{{2, 2}, {2, 2}, {0, 0}}, recreate: true, want: "scale web-1 0;scale web-0 0;"},
	} {
		r := newRollout("web:2")
		d := &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name, UID: r.UID},
			Spec: appsv1.DeploymentSpec{Replicas: ptr.To[int32](4), RevisionHistoryLimit: ptr.To[int32](1), Template: *r.Template,
				Strategy: appsv1.DeploymentStrategy{RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: ptr.To(intstr.FromInt32(1))}}},
			Status: appsv1.DeploymentStatus{Replicas: 4, UpdatedReplicas: 4, AvailableReplicas: 4},
		}
		if row.recreate {
			d.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
		}
		var sets []*appsv1.ReplicaSet
		for i, p := range row.sets {
			set := oldSet(fmt.Sprint(i), fmt.Sprint("web:", i), i)
			set.Annotations = map[string]string{"deployment.kubernetes.io/revision": fmt.Sprint(i + 1)}
			set.Spec.Replicas, set.Status = &p.size, appsv1.ReplicaSetStatus{Replicas: p.size, AvailableReplicas: p.available}
			sets = append(sets, set)
		}
		got := ""
		for _, a := range plan(t, rollout.FromDeployment(d, sets), sets, noon).Actions {
			got += fmt.Sprintf("%s %s %d;", a.Verb, a.ReplicaSet.Name, a.Replicas)
		}
		require.Equal(t, row.want, got, reason)
	}
}
