package decide

import (
	"fmt"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// CheckNotAStrangers gives ErrOwned for an object that nothing ties to this program, such as a Secret that a user made
// under the same name. Giving it an owner, or recreating it, would have it deleted on the strength of its name alone.
// OurNames are the field managers of this program's other writes, and those of patch.WithTakeover.
func CheckNotAStrangers(o *compare.Outcome, ourNames []string) error {
	isOnFakeClient := !o.Live.At("metadata", "uid").Exists()
	if isOnFakeClient || o.Original != nil || schema.OwnerReferences(o.Live).Len() > 0 {
		return nil
	}
	isUs := func(w *ownership.Writer) bool {
		hasOurName := slices.Contains(ourNames, w.Name) || ownership.IsManagerName(w.Name, string(o.AnnotationKey()))
		return hasOurName && !w.BySubresource
	}
	if owners := o.Owners(); owners != nil && owners.TouchedBy(isUs) {
		return nil
	}
	const cure = "to take it, name its field manager in patch.WithTakeover"
	return fmt.Errorf("%w: this program did not make it; %s", ErrOwned, cure)
}

// GivesAnOwner reports whether desired has an owner reference, with which the garbage collector may delete the object.
func GivesAnOwner(o *compare.Outcome) bool { return schema.OwnerReferences(o.Desired).Len() > 0 }
