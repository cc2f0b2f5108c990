// Package children holds the rules that tie an owner to its children: how they are marked, whose an existing
// object is, when a child is ready, and when it may be deleted. It sends no request and reads no clock.
package children

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// ChildKey returns the key of the label and of the annotation that a child gets.
func ChildKey(domain string) string { return domain + "/child-of" }

// Family holds the rules that tie one owner to its children.
type Family struct {
	Owner metav1.Object
	// Reference is the controller reference to the owner.
	Reference metav1.OwnerReference
	// ChildKey is the key of a child's label and annotation. ListKey is the owner's finalizer, and the key
	// of the annotation that lists its far children.
	ChildKey, ListKey string
	// witnessKey is the annotation that says that the owner has a witness.
	witnessKey string
	// Label and childOf are the label and the annotation that a child gets. They must not be changed, since
	// every child that has no other labels or annotations shares these very maps.
	Label map[string]string

	childOf     map[string]string
	lastApplied annotation.Key
	kind        kinds.Kind
	name        string
}

// NewFamily returns the rules for an owner of a kind, under a controller's domain and its key for last-applied.
func NewFamily(domain string, lastApplied annotation.Key, kind schema.GroupVersionKind, owner metav1.Object) *Family {
	f := &Family{
		Owner: owner, Reference: *metav1.NewControllerRef(owner, kind),
		ChildKey: ChildKey(domain), ListKey: domain + "/children", witnessKey: domain + "/witness",
		lastApplied: lastApplied, kind: kind.GroupKind(), name: RefOf(kind.GroupKind(), owner).String(),
	}
	f.Label, f.childOf = map[string]string{f.ChildKey: string(owner.GetUID())}, map[string]string{f.ChildKey: f.name}
	return f
}

// mayRefer reports whether an object in a namespace may have a reference to the owner.
func (f *Family) mayRefer(namespace string) bool {
	return f.Owner.GetNamespace() == "" || f.Owner.GetNamespace() == namespace
}

// IsNear reports whether a child is where it can have a reference to the owner. Any other child is far.
func (f *Family) IsNear(child Ref) bool { return f.mayRefer(child.Namespace) }

// MayList reports whether a child can be on the owner's list, which names what a pass deletes at the owner's end.
func (f *Family) MayList(child Ref) bool { return !f.IsNear(child) && !kinds.Of(child.Kind).HoldsData }

// namesOwner reports whether a reference has the owner's group, kind and name.
func (f *Family) namesOwner(ref metav1.OwnerReference) bool {
	return ref.Name == f.Owner.GetName() && schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() == f.kind
}

// WouldTie reports whether writing a child gives an existing object the controller reference. That does harm if
// the owner is gone or going: the object may have been orphaned, and the garbage collector would now take it.
func (f *Family) WouldTie(child Ref, live metav1.Object) bool {
	return live != nil && f.IsNear(child) && !metav1.IsControlledBy(live, f.Owner)
}

// IsGoneOrGoing reports whether the owner is gone or being deleted, given what the server holds under its name.
func (f *Family) IsGoneOrGoing(live metav1.Object) bool {
	return live == nil || live.GetUID() != f.Owner.GetUID() || live.GetDeletionTimestamp() != nil
}

// IsStale reports whether the caller's copy of the owner is not what the server holds, given that or nil.
// A newer version may want other children, and an owner that is gone wants none.
func (f *Family) IsStale(live metav1.Object) bool {
	version := f.Owner.GetResourceVersion() // which a test's owner lacks if it was never stored
	if version == "" {
		return false
	}
	return live == nil || live.GetUID() != f.Owner.GetUID() || live.GetResourceVersion() != version
}
