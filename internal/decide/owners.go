package decide

import (
	"errors"
	"fmt"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// ErrOwned is apply.ErrOwned.
var ErrOwned = errors.New("the object belongs to another owner")

func ownerReferences(object jsondoc.Node) jsondoc.Node {
	return object.At("metadata", "ownerReferences")
}

func controllerOf(object jsondoc.Node) jsondoc.Node {
	for ref := range ownerReferences(object).Children {
		if ref.Get("controller").Is("true") {
			return ref
		}
	}
	return jsondoc.Node{}
}

func ownedBy(ref jsondoc.Node) error {
	return fmt.Errorf("%w: %s %s", ErrOwned, ref.Get("kind").Text(), ref.Get("name").Text())
}

// CheckController keeps one controller from taking another's object, which deleting it would then delete.
func CheckController(o *compare.Outcome) error {
	if ours := controllerOf(o.Desired); ours.Exists() {
		if theirs := controllerOf(o.Live); theirs.Exists() && !schema.SameOwner(ours, theirs) {
			return ownedBy(theirs)
		}
	}
	return nil
}

// checkSoleOwner fails if the object has any owner that desired does not name.
func checkSoleOwner(o *compare.Outcome) error {
	ours := ownerReferences(o.Desired).Items()
	for theirs := range ownerReferences(o.Live).Children {
		if !slices.ContainsFunc(ours, func(ref jsondoc.Node) bool { return schema.SameOwner(ref, theirs) }) {
			return ownedBy(theirs)
		}
	}
	return nil
}
