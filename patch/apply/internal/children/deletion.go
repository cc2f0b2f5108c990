package children

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// HasFarChild reports whether a stored object, or nil for none, is still the far child that the owner's list says it is.
func (f *Family) HasFarChild(live metav1.Object) bool {
	isThere := live != nil && live.GetDeletionTimestamp() == nil
	return isThere && live.GetAnnotations()[f.ChildKey] == f.name && f.CheckOurs(live, nil) == nil
}

// MayPrune reports whether a stored object that was not named may be deleted while the owner lives.
func (f *Family) MayPrune(child Ref, live metav1.Object) bool {
	label := live.GetLabels()[f.ChildKey]
	if f.IsFar(child) { // whose label has an older UID after a restore
		return label != "" && f.GoesWithOwner(child, live)
	}
	return label == string(f.Owner.GetUID()) && f.IsNear(child) && metav1.IsControlledBy(live, f.Owner) && !kinds.IsAnnotatedKeep(live)
}

// GoesWithOwner reports whether a listed far child is deleted when the owner is.
func (f *Family) GoesWithOwner(child Ref, live metav1.Object) bool {
	return f.IsFar(child) && f.HasFarChild(live) && !kinds.IsAnnotatedKeep(live)
}

// AsksToOrphan reports whether the owner is being deleted without its children.
func (f *Family) AsksToOrphan() bool {
	return slices.Contains(f.Owner.GetFinalizers(), metav1.FinalizerOrphanDependents)
}

// IsMarked reports whether an object has the owner's label or, as a generated Secret does, its annotation and no label.
func (f *Family) IsMarked(obj metav1.Object) bool {
	if label := obj.GetLabels()[f.ChildKey]; label != "" {
		return label == string(f.Owner.GetUID())
	}
	return obj.GetAnnotations()[f.ChildKey] == f.name
}

// WereOrphaned reports whether the marked objects of the owner's namespace show that it
// asked to orphan them. The garbage collector may remove that finalizer before we see it.
func (f *Family) WereOrphaned(marked []metav1.Object) (orphaned bool) {
	for _, obj := range marked {
		if slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == f.Owner.GetUID() }) {
			return false
		}
		orphaned = true
	}
	return orphaned
}
