package compare

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Several owners may share an object, and each applies it with its own reference. Last-applied then lists the reference
// of whichever wrote last. If the next one took that for a reference which it has dropped, the object would be deleted
// along with one owner while the others still use it.

// withoutCoOwners returns last-applied with desired's references in place of those that another owner applied.
// Those then stay, and the owners do not take turns to rewrite the annotation. Desired must not have been through
// the filters, which may hide the reference that shows whose it is.
func withoutCoOwners(last, desired node) node {
	if !areCoOwners(schema.OwnerReferences(last).Items(), schema.OwnerReferences(desired).Items()) {
		return last
	}
	return with(last, schema.OwnerReferences(desired), "metadata", "ownerReferences")
}

// areCoOwners reports whether two lists of references come from different owners. An operator that lists
// all the owners, and drops one, still has some in common. A controller does not share.
func areCoOwners(a, b []node) bool {
	if len(a) == 0 || len(b) == 0 || slices.ContainsFunc(slices.Concat(a, b), schema.IsController) {
		return false
	}
	return !slices.ContainsFunc(a, func(ours node) bool {
		return slices.ContainsFunc(b, func(theirs node) bool {
			return schema.SameOwner(ours, theirs) || ours.Get("uid").Equal(theirs.Get("uid"))
		})
	})
}
