package rollout

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Orphans returns the sets that r should adopt, as copies with its owner reference: those in
// its namespace that have no controller and that its selector matches. They are left behind
// when a rollout is deleted with --cascade=orphan and made anew. Write their owner references,
// and pass them on with the other sets, or the rollout would redeploy.
//
// A rollout that is being deleted, or whose selector is missing or empty, adopts nothing.
func Orphans(r *Rollout, sets []*appsv1.ReplicaSet) (adopted []*appsv1.ReplicaSet) {
	for _, set := range sets {
		if r.mayAdopt(set) {
			set = set.DeepCopy()
			others := slices.DeleteFunc(set.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == r.UID })
			set.OwnerReferences = slices.Concat(others, []metav1.OwnerReference{r.ownerReference()})
			adopted = append(adopted, set)
		}
	}
	return adopted
}

func (r *Rollout) mayAdopt(set *appsv1.ReplicaSet) bool {
	if r == nil || set == nil || r.UID == "" || r.Deleting ||
		set.Namespace != r.Namespace || set.DeletionTimestamp != nil || metav1.GetControllerOfNoCopy(set) != nil {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(r.Selector)
	return err == nil && !selector.Empty() && selector.Matches(labels.Set(set.Labels))
}

func (r *Rollout) ownerReference() metav1.OwnerReference {
	return *metav1.NewControllerRef(&metav1.ObjectMeta{Name: r.Name, UID: r.UID}, schema.FromAPIVersionAndKind(r.APIVersion, r.Kind))
}
