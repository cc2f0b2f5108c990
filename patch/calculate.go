package patch

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
)

// CalculatePatch tells whether the live object current needs a write to be as modified
// asks, using DefaultPatchMaker. See [PatchMaker.Calculate].
func CalculatePatch(current, modified runtime.Object, opts ...CalculateOption) (*PatchResult, error) {
	return DefaultPatchMaker.Calculate(current, modified, opts...)
}

// Calculate merges the desired object, modified, into the live one, current.
//
// What modified sets wins, what current's last-applied annotation lists and modified
// no longer sets is removed, and the rest stays. Current's managedFields, if it has
// them, keep a removal from taking another writer's work with it.
//
// Either object may be typed or unstructured. Neither is changed or kept, so current
// may come straight from a cache. The errors include ErrNilObject, ErrKindMismatch,
// ErrBadAnnotation and ErrTooLarge. A string in modified that is not valid UTF-8 is an
// error too, since a patch would corrupt it.
func (p *PatchMaker) Calculate(current, modified runtime.Object, opts ...CalculateOption) (*PatchResult, error) {
	if gotype.IsNil(current) {
		return nil, fmt.Errorf("current %w", ErrNilObject)
	}
	if gotype.IsNil(modified) {
		return nil, fmt.Errorf("modified %w", ErrNilObject)
	}
	result, err := p.calculate(current, modified, opts)
	return result, compare.About(current, err)
}

func (p *PatchMaker) calculate(current, modified runtime.Object, opts []CalculateOption) (*PatchResult, error) {
	if p.err != nil {
		return nil, p.err
	}
	desired, err := p.core().Read(modified)
	if err != nil {
		return nil, err
	}
	defer desired.Release()
	o, err := desired.Compare(current, compare.Call{Filters: compare.Filters(opts)})
	if err != nil {
		return nil, err
	}
	body, err := p.patchers.patch(o, current)
	if err != nil {
		return nil, err
	}
	r := &PatchResult{Patch: body, Type: o.PatchType(), AnnotationStale: o.Stale, saved: o.Save()}
	r.Current, r.Modified, r.Original = r.saved.Live, r.saved.Desired, r.saved.Original
	if o.Current != nil {
		r.Current, r.Modified = o.Current, o.Modified
	}
	return r, nil
}

// Diff lists how one stored version of an object differs from another, as a watch
// predicate needs. Unlike Calculate it compares everything, status and deletionTimestamp
// included, except resourceVersion and managedFields. Old is the value in before, and New
// the one in after. A Secret's values are masked.
//
// The options get before as current and after as modified. The errors include
// ErrNilObject and ErrKindMismatch.
func Diff(before, after runtime.Object, opts ...CalculateOption) (changes []Change, err error) {
	if gotype.IsNil(before) || gotype.IsNil(after) {
		return nil, fmt.Errorf("Diff: %w", ErrNilObject)
	}
	err = defaultComparer.Versions(before, after, compare.Filters(opts), func(o *compare.Outcome) {
		changes = o.Show(o.Changes())
	})
	return changes, compare.About(before, err)
}
