package patch

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
)

// CalculatePatch tells whether the live object current needs a write to be as modified asks. It has
// the settings of DefaultPatchMaker.
//
// What modified sets wins, what current's last-applied annotation lists and modified
// no longer sets is removed, and the rest stays. Current's managedFields, if it has
// them, keep a removal from taking another writer's work with it.
//
// Either object may be typed or unstructured. Neither is changed or kept, so current
// may come straight from a cache. The errors include ErrNilObject, ErrKindMismatch,
// ErrBadAnnotation and ErrTooLarge. A string in modified that is not valid UTF-8 is an
// error too, since a patch would corrupt it.
func CalculatePatch(current, modified runtime.Object, opts ...CalculateOption) (*PatchResult, error) {
	if p, isOurs := DefaultPatchMaker.(*PatchMaker); isOurs {
		return p.calculate(current, modified, opts, p.result)
	}
	return DefaultPatchMaker.Calculate(current, modified, opts...)
}

// Calculate is [CalculatePatch] under p's options, with two more rules that programs written
// for k8s-objectmatcher rely on.
//
// While current has that library's annotation, the values that it took for missing are no
// reason to write: empty strings, nulls, and an IntOrString of 0. They go along with the next
// real change, and until then AnnotationStale is false. DefaultPatchMaker and a maker from
// NewPatchMaker hold them back on an object without an annotation too, where AnnotationStale is true.
//
// Modified is a stored object, as in a watch predicate, if it has current's UID and
// creationTimestamp and no older resourceVersion. Patch and Changes then also tell how its status,
// generation and deletion fields differ, less what opts hide. If its resourceVersion, generation
// or managedFields show that a write lies between the two, they tell of every other difference
// too, as [Diff] does. Request, JSONPatch and Into send none of that.
func (p *PatchMaker) Calculate(current, modified runtime.Object, opts ...CalculateOption) (*PatchResult, error) {
	return p.calculate(current, modified, opts, func(o *compare.Outcome, current runtime.Object) (*PatchResult, error) {
		if err := o.HoldBackBlanks(); err != nil {
			return nil, err
		}
		r, err := p.result(o, current)
		if err != nil {
			return nil, err
		}
		event, err := o.Event(current, modified)
		if err == nil && event != nil {
			err = p.report(r, event, current)
		}
		if err != nil {
			return nil, err
		}
		return r, nil
	})
}

// conclusion makes the result of an outcome, which it must not keep.
type conclusion func(o *compare.Outcome, current runtime.Object) (*PatchResult, error)

func (p *PatchMaker) calculate(current, modified runtime.Object, opts []CalculateOption, conclude conclusion) (_ *PatchResult, err error) {
	if gotype.IsNil(current) {
		return nil, fmt.Errorf("current %w", ErrNilObject)
	}
	if gotype.IsNil(modified) {
		return nil, fmt.Errorf("modified %w", ErrNilObject)
	}
	defer func() { err = compare.About(current, err) }()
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
	return conclude(o, current)
}

func (p *PatchMaker) result(o *compare.Outcome, current runtime.Object) (*PatchResult, error) {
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

// report makes r's Patch and Changes those of event. What r sends stays as it is.
func (p *PatchMaker) report(r *PatchResult, event *compare.Outcome, current runtime.Object) (err error) {
	r.Patch, err = p.patchers.patch(event, current)
	saved := event.Save()
	r.event = &saved
	return err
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
