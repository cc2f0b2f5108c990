package applytest

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// This file has the rules of the garbage collector, and of the others who finish a delete in a real cluster.

// ownerState says what an owner asks of its dependents.
type ownerState int

const (
	ownerStays   ownerState = iota
	ownerIsGone             // its dependents go after it
	ownerWaits              // it is being deleted in the foreground, so its dependents go before it
	ownerOrphans            // it is being deleted, and its dependents stay
)

// stateOf judges the object that is stored under the name which a reference gives.
func stateOf(ref metav1.OwnerReference, owner object) ownerState {
	switch {
	case owner == nil || owner.GetUID() != ref.UID:
		return ownerIsGone
	case isAlive(owner):
		return ownerStays
	case slices.Contains(owner.GetFinalizers(), metav1.FinalizerOrphanDependents):
		return ownerOrphans
	case slices.Contains(owner.GetFinalizers(), metav1.FinalizerDeleteDependents):
		return ownerWaits
	default:
		return ownerStays
	}
}

// collection returns an object's next step, which is an update, a delete or neither.
// Owners has a state for each of its owner references, and dependents has the references of others to it.
func collection(obj object, owners []ownerState, dependents []metav1.OwnerReference) (object, *metav1.DeleteOptions) {
	survives := slices.Contains(owners, ownerStays) || slices.Contains(owners, ownerOrphans)
	var refs []metav1.OwnerReference
	for i, ref := range obj.GetOwnerReferences() {
		if owners[i] == ownerStays || !survives {
			refs = append(refs, ref)
		}
	}
	finalizers := slices.DeleteFunc(obj.GetFinalizers(), func(finalizer string) bool {
		return !isAlive(obj) && isDone(finalizer, dependents)
	})
	if len(refs) < len(owners) || len(finalizers) < len(obj.GetFinalizers()) {
		updated := obj.DeepCopy()
		updated.SetOwnerReferences(refs)
		updated.SetFinalizers(finalizers)
		return updated, nil
	}

	deletion := metav1.NewPreconditionDeleteOptions(string(obj.GetUID()))
	switch {
	case ptr.Deref(obj.GetDeletionGracePeriodSeconds(), 0) > 0: // a Pod that waits for its kubelet
		deletion.GracePeriodSeconds = ptr.To[int64](0)
	case !isAlive(obj) || survives || len(owners) == 0:
		return nil, nil
	case slices.Contains(owners, ownerWaits) && len(dependents) > 0:
		deletion.PropagationPolicy = ptr.To(metav1.DeletePropagationForeground)
	case !slices.Contains(finalizers, metav1.FinalizerOrphanDependents):
		deletion.PropagationPolicy = ptr.To(metav1.DeletePropagationBackground) // a Job would orphan by default
	}
	return nil, deletion
}

// isDone reports whether Kubernetes would now remove a finalizer from an object that is being deleted.
func isDone(finalizer string, dependents []metav1.OwnerReference) bool {
	switch finalizer {
	case metav1.FinalizerOrphanDependents:
		return len(dependents) == 0
	case metav1.FinalizerDeleteDependents:
		return !slices.ContainsFunc(dependents, func(ref metav1.OwnerReference) bool {
			return ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion
		})
	default:
		return finalizer == "kubernetes.io/pvc-protection" || finalizer == "kubernetes.io/pv-protection"
	}
}
