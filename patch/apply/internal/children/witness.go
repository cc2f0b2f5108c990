package children

import (
	"crypto/sha256"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// After kubectl delete --cascade=orphan, an owner's far children must stay. The owner shows such a delete by its orphan
// finalizer, but the garbage collector may remove that before the operator sees it. What the collector leaves is
// dependents without their reference. The owner may have no other dependent, so it gets one whose only job is to show
// that: its witness, an empty ControllerRevision. The format is in docs/formats.md.

// Witness returns the witness to create. Each owner UID and each Domain has its own.
func (f *Family) Witness() *unstructured.Unstructured {
	witness := &unstructured.Unstructured{Object: map[string]any{"revision": int64(0), "data": map[string]any{}}}
	witness.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("ControllerRevision"))
	witness.SetNamespace(f.Owner.GetNamespace())
	sum := sha256.Sum256([]byte(f.witnessKey + "=" + string(f.Owner.GetUID())))
	witness.SetName(fmt.Sprintf("objectmatcher-witness-%x", sum[:10]))
	ref := f.Reference
	ref.Controller, ref.BlockOwnerDeletion = nil, nil
	witness.SetOwnerReferences([]metav1.OwnerReference{ref})
	return witness
}

// HasWitness reports whether a listing says that the owner was given its witness.
func (f *Family) HasWitness(l Listing) bool { return l.Witness == string(f.Owner.GetUID()) }

// AsksToOrphan reports whether the owner still shows that it is being deleted without its children.
func (f *Family) AsksToOrphan() bool {
	return slices.Contains(f.Owner.GetFinalizers(), metav1.FinalizerOrphanDependents)
}

// WasOrphaned reports whether the witness shows such a delete. It is nil if it is gone, as after a foreground delete.
func (f *Family) WasOrphaned(witness metav1.Object) bool {
	refersToOwner := func(ref metav1.OwnerReference) bool { return ref.UID == f.Owner.GetUID() }
	return witness != nil && !slices.ContainsFunc(witness.GetOwnerReferences(), refersToOwner)
}
