package children

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// Fate says whether a stored object may be deleted now, and if not, why not.
type Fate uint8

// The values of Fate.
const (
	// Delete is the only fate that allows a delete.
	Delete Fate = iota + 1
	// Wanted means that the pass has named the object.
	Wanted
	// NotOurs means that the object lacks a mark which every child that may be deleted has, or is a copy.
	NotOurs
	// Going means that the object is being deleted already.
	Going
	// Kept means that the object is to outlive its owner.
	Kept
	// Spared means that the object is no longer wanted, but may still be needed.
	Spared
)

// FateOf is the one rule on deleting a child. Live is in the owner's namespace, or else on its list of far children.
func (p *Progress) FateOf(f *Family, child Ref, live metav1.Object) Fate {
	switch {
	case p.IsNamed(child):
		return Wanted
	case !f.hasLabelled(child, live):
		return NotOurs
	case live.GetDeletionTimestamp() != nil:
		return Going
	case kinds.IsAnnotatedKeep(live) || kinds.Of(child.Kind).HoldsData:
		return Kept
	case f.IsNear(child) && f.isCopy(live): // a far copy is not on the list
		return NotOurs
	}
	if _, isSpared := p.SparedFor(child); isSpared || !p.isDue(child.Kind) {
		return Spared
	}
	return Delete
}

// hasLabelled reports whether an object has the label, and a tie to the owner that proves the label right.
// The label alone proves nothing: Endpoints get those of their Service, and anyone may edit the list of far children.
func (f *Family) hasLabelled(child Ref, live metav1.Object) bool {
	label := live.GetLabels()[f.ChildKey]
	if f.IsNear(child) {
		return label == string(f.Owner.GetUID()) && metav1.IsControlledBy(live, f.Owner)
	}
	// After the owner is restored from a backup, a far child's label still has the older UID.
	return label != "" && live.GetAnnotations()[f.ChildKey] == f.name && f.checkController(live) == nil
}

// isDue reports whether the time has come for the children of a kind that were not named.
func (p *Progress) isDue(kind kinds.Kind) bool {
	if p.FarChildrenGo {
		return true
	}
	revokesAccess := kinds.Of(kind).GrantsAccess && p.isWhole()
	return p.MayLookForLeftovers() && (p.isReady() || revokesAccess || slices.Contains(p.Early, kind))
}
