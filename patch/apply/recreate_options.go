package apply

import (
	"fmt"
	"slices"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// RecreateOnlyFor lets Recreate replace an object only for changes at these paths, which have the syntax of
// patch.IgnorePaths. Any other change of an immutable field is then ErrImmutable, and nothing is written:
//
//	applier.Recreate(ctx, set, apply.RecreateOnlyFor("spec.volumeClaimTemplates[*].spec.resources"))
//
// A path that matches nothing allows nothing. Apply ignores the option.
func RecreateOnlyFor(paths ...string) patch.CalculateOption {
	return (&compare.Option{Name: compare.RecreateOnlyFor, Paths: slices.Clone(paths)}).Function()
}

// checkOnlyFor fails if an immutable field would still change when the paths of RecreateOnlyFor are left as they are.
func (a *Applier) checkOnlyFor(c *call, blocked *decide.Plan, live store.Reading) error {
	if !c.options.Has(compare.RecreateOnlyFor) {
		return nil
	}
	var allowed []string
	for _, option := range c.options {
		if option.Name == compare.RecreateOnlyFor {
			allowed = append(allowed, option.Paths...)
		}
	}
	rest, err := a.plan(c.ignoring(allowed), live)
	if err != nil {
		return err
	}
	if fields := blocked.ImmutableFieldsLeftIn(rest); len(fields) > 0 {
		return fmt.Errorf("RecreateOnlyFor does not allow the change to %s", strings.Join(fields, ", "))
	}
	return nil
}

// ignoring returns a copy of the call that leaves these paths as they are.
func (c *call) ignoring(paths []string) *call {
	narrower := *c
	// This cannot fail, since only a user's function can.
	ignoring, _ := c.desired.ReadOptions([]compare.Filter{patch.IgnorePaths(paths...)})
	narrower.setOptions(slices.Concat(c.options, ignoring))
	return &narrower
}
