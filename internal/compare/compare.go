package compare

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/merge"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

type node = jsondoc.Node

// Call holds the settings of one comparison.
type Call struct {
	Filters []Filter
	// Options, if set, describe the filters. The caller must then not need Current and Modified.
	Options Options
	// Manager is the field manager that will send the write, where that is known, as it
	// is in Apply. Such a caller can also send a JSON patch, and so a null.
	Manager string
	// GoWhole lists the paths of dropped blocks that are removed even if another writer has a member in them.
	GoWhole []string
	// Mark is the key of the label and the annotation that mark a child as its owner's. No filter can hide them.
	Mark string
	// Inherits is for a live object that has no last-applied, and that the caller's owner already controls. What
	// the earlier code of that controller wrote then stands in for last-applied, as far as that is safe.
	Inherits bool
}

// Outcome is the result of one comparison. Its documents are as the server reads
// them, and hold a Secret's real values. It is for one goroutine.
type Outcome struct {
	Root *schema.Root
	Call Call
	// Merged is the object as it should be stored. It is the very node Live if that needs no change.
	Live, Desired, Merged node
	// Original is the JSON in the annotation, or nil.
	Original []byte
	// Current and Modified are what the filters left of the two objects, or nil without filters.
	Current, Modified []byte
	// Stale is true if the annotation is missing, has an older form, or lists other fields than a write would send.
	Stale bool
	// KeptBlocks lists the dropped blocks that stay because of another writer's member.
	KeptBlocks []string

	comparer *Comparer
	arena    *jsondoc.Arena
	identity schema.Identity // of the live object
	// unfoldedLive, unfoldedDesired and unfoldedLast are the documents before fold.
	unfoldedLive, unfoldedDesired, unfoldedLast node
	// annotation is the annotation's value, which may be zipped.
	annotation string
	// last is what the annotation holds. If desiredIsLastApplied, it is missing until LastApplied is called.
	last node
	// desiredIsLastApplied is true if the annotation is exactly what desired would be annotated with.
	desiredIsLastApplied bool
	// liveView and desiredView are set if the filters had differences to hide.
	liveView, desiredView merge.View
	// exclusive holds the exclusive paths of the comparer and of this call.
	exclusive []fieldpath.Path
	// invalidText names a string of the live object that is not valid UTF-8, which JSON cannot hold.
	invalidText error

	// managedFields are copied from liveObject into entries, and parsed into owners, each only once that is needed.
	liveObject runtime.Object
	entries    []ownership.Entry
	owners     *ownership.Tree
	ownersRead bool
}

// Compare merges d into a non-nil live object, which must not change while the Outcome is in use.
func (d *Desired) Compare(live runtime.Object, call Call) (_ *Outcome, err error) {
	c := d.comparer
	o := &d.first
	if o.comparer != nil { // an earlier comparison has it
		o = new(Outcome)
	}
	o.comparer, o.Call, o.arena = c, call, d.arena
	o.liveObject, o.identity = live, c.Kinds.Identify(live)
	o.Root, err = c.Kinds.Resolve(o.identity, d.identity)
	if err != nil {
		return nil, err
	}
	stored, err := encode.ParseExact(o.arena, live)
	switch {
	case errors.Is(err, encode.ErrInvalidText):
		o.invalidText = err // someone else's bytes, which matter only to an Update
	case err != nil:
		return nil, fmt.Errorf("current: %w", err)
	case stored.Kind() != jsondoc.Object:
		return nil, errNotAnObject
	}
	o.setObjects(o.Root.AsStored(o.arena, stored), o.Root.AsSent(o.arena, d.Text))
	if err := o.readAnnotation(live); err != nil {
		return nil, err
	}
	o.exclusive = c.Exclusive
	if err := o.merge(); err != nil {
		return nil, err
	}
	o.excuseHeldBack()
	return o, nil
}

func (o *Outcome) setObjects(live, desired node) {
	o.unfoldedLive, o.unfoldedDesired = live, desired
	o.Live, o.Desired = o.fold(live), o.fold(desired)
}

// fold moves a Secret's stringData into its data, as the server does. It returns any other object as it is.
// Live is folded too, since a fake client stores stringData.
func (o *Outcome) fold(object node) node {
	if o.Root.IsSecret() {
		return secret.Fold(object)
	}
	return object
}

// Quiet reports whether the object needs no write, its annotation aside.
func (o *Outcome) Quiet() bool { return o.Merged == o.Live }

func (o *Outcome) rules() merge.Rules {
	rules := merge.Rules{Root: o.Root, Key: o.AnnotationKey(), SendsNulls: o.Call.Manager != "", Typed: o.Typed()}
	if len(o.Call.GoWhole) > 0 {
		rules.GoWhole = map[string]bool{}
		for _, path := range o.Call.GoWhole {
			rules.GoWhole[path] = true
		}
	}
	return rules
}

// merge runs the filters, and sets Merged.
func (o *Outcome) merge() (err error) {
	// A filter may fail or add exclusive paths, so it runs even if there is nothing to hide. Only options that are
	// known to do neither can wait until the merge has found a difference.
	filtersLater := len(o.Call.Filters) == 0 || o.Call.Options.onlyHide(o.Desired)
	var filteredLive, filteredDesired node
	if !filtersLater {
		filteredLive, filteredDesired, err = o.filter(o.Live, o.Desired)
		if err != nil {
			return err
		}
	}
	if err := o.checkExclusive(); err != nil {
		return err
	}
	last := o.lastForMerge()
	o.Merged = o.mergeInto(last, o.Desired, o.Live)
	if len(o.Call.Filters) == 0 || o.Quiet() {
		return nil
	}
	if filtersLater {
		filteredLive, filteredDesired, err = o.filter(o.Live, o.Desired)
		if err != nil {
			return err
		}
	}
	o.liveView = merge.View{Full: o.Live, Filtered: filteredLive}
	o.desiredView = merge.View{Full: o.Desired, Filtered: filteredDesired}
	// The filtered objects decide whether to write. What to write comes from the full
	// live object, or what the filters removed would be lost with any list around it.
	if o.mergeInto(last, filteredDesired, filteredLive) == filteredLive {
		o.Merged = o.Live
	} else {
		o.Merged = o.mergeInto(last, o.masked(), o.Live)
	}
	return nil
}

// lastForMerge returns what the merge takes for last-applied.
func (o *Outcome) lastForMerge() node {
	switch {
	case o.desiredIsLastApplied && o.Desired.MayHoldNull():
		return o.Desired // nothing is dropped, but it matters that the nulls have been sent
	case o.Original == nil:
		return o.inherited()
	default:
		return withoutCoOwners(o.last, o.Desired)
	}
}

// mergeInto returns the merged object, which is the node live if it has the same text.
func (o *Outcome) mergeInto(last, desired, live node) node {
	index := func(w *jsondoc.Writer) node {
		if bytes.Equal(w.Buf, live.Raw()) {
			return live
		}
		return o.arena.Index(w.Buf)
	}
	desired = o.withIssuedValues(desired, live)
	rules, w := o.rules(), o.arena.Writer()
	o.KeptBlocks = rules.Merge(w, last, desired, live, o)
	merged := index(w)
	if len(o.exclusive) > 0 {
		w = o.arena.Writer()
		rules.Exclude(w, o.exclusive, desired, merged)
		merged = index(w)
	}
	return merged
}

// hidesDifferences reports whether there are filters, and differences for them to hide. The views are then set.
func (o *Outcome) hidesDifferences() bool { return o.desiredView.Full.Exists() }

// masked returns desired with live's value wherever the filters hid a difference.
func (o *Outcome) masked() node {
	w := o.arena.Writer()
	o.rules().Mask(w, o.desiredView, o.liveView)
	return o.arena.Index(w.Buf)
}

// checkExclusive refuses an exclusive path into a kind whose defaults are unknown. A default there would look like
// drift, and the server would put it back after each removal.
func (o *Outcome) checkExclusive() error {
	if o.Root.KnowsDefaults || len(o.exclusive) == 0 {
		return nil
	}
	for _, object := range []node{o.Desired, o.Live} {
		for member := range object.Children {
			if string(member.Key()) == "metadata" || o.Root.Type.Member(member.Key()).ServerIgnores(object) {
				continue
			}
			rest, _ := fieldpath.Descend(nil, o.exclusive, jsondoc.Object, 0, member)
			if slices.ContainsFunc(rest, func(p fieldpath.Path) bool { return p.Exists(member) }) {
				return fmt.Errorf("%w of %s, to tell its defaults from drift; give its CRD or OpenAPI document",
					ErrNeedsSchema, o.identity)
			}
		}
	}
	return nil
}
