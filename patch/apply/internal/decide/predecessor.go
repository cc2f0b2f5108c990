package decide

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// longestGap is how long after the last call for an object its predecessor is remembered.
const longestGap = time.Hour

// Predecessor is an object that Recreate has deleted, or may have, as the Applier remembers it until the successor
// exists. The zero Predecessor stands for none.
type Predecessor struct {
	// Object is never changed.
	Object *unstructured.Unstructured
	// Recorded is true if the cluster holds it too, in a record. The record is then read in place of Object.
	Recorded bool

	owner    types.UID
	lastCall time.Time
}

// NewPredecessor returns the memory of an object that is about to be replaced by desired.
func NewPredecessor(old *unstructured.Unstructured, recorded bool, desired metav1.Object, now time.Time) Predecessor {
	return Predecessor{old, recorded, controllerUID(desired), now}
}

func controllerUID(obj metav1.Object) types.UID {
	if ref := metav1.GetControllerOfNoCopy(obj); ref != nil {
		return ref.UID
	}
	return ""
}

// AtCall returns what is still remembered when a call finds live, which is nil if there is no object.
func (p Predecessor) AtCall(desired, live metav1.Object, now time.Time) Predecessor {
	if p.Object == nil || now.Sub(p.lastCall) > longestGap || p.owner != controllerUID(desired) {
		return Predecessor{}
	}
	// The old object has changed and is not being deleted. Our delete named the earlier version, so it cannot land.
	if p.Is(live) && live.GetDeletionTimestamp() == nil && live.GetResourceVersion() != p.Object.GetResourceVersion() {
		return Predecessor{}
	}
	p.lastCall = now
	return p
}

// Is reports whether live, which may be nil, is still the old object.
func (p Predecessor) Is(live metav1.Object) bool {
	return p.Object != nil && live != nil && live.GetUID() == p.Object.GetUID()
}

// IsStale reports whether the old object has a newer spec than we remember.
// Someone may change that, such as its size, while the object is being deleted.
func (p Predecessor) IsStale(lingering metav1.Object) bool {
	known := p.Object.GetGeneration()
	if p.Object.GetDeletionTimestamp() == nil {
		known++ // the delete itself counts as a change
	}
	return lingering.GetGeneration() > known
}
