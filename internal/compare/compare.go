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
	// GoWhole lists the paths of dropped blocks that go whoever else has written in them.
	GoWhole []string
	// Mark is the key of a label and an annotation that the filters cannot hide.
	Mark string
	// Inherits is for a live object that has no last-applied, and that desired's controller already controls. What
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
	// Stale is true if the annotation no longer serves as the record of what a write would send.
	Stale bool
	// Shared lists the dropped blocks that stay because of another writer's member.
	Shared []string

	comparer *Comparer
	arena    *jsondoc.Arena
	identity schema.Identity // of the live object
	// stored and written are Live and Desired before stringData is folded.
	stored, written node
	// annotation is the annotation's value, which may be zipped.
	annotation string
	// last is what the annotation holds, folded or not. See LastApplied.
	last, foldedLast node
	asLastApplied    bool
	// liveView and desiredView are set if the filters had differences to hide.
	liveView, desiredView merge.View
	// exclusive holds the exclusive paths of the comparer and of this call.
	exclusive []fieldpath.Path
	// corrupt names a string of the live object that JSON cannot hold.
	corrupt error

	liveObject runtime.Object // until its managedFields are read
	entries    []ownership.Entry
	owners     *ownership.Tree
	ownersRead bool
}

// Compare merges d into a non-nil live object, which must not change while the Outcome is in use.
func (d *Desired) Compare(live runtime.Object, call Call) (_ *Outcome, err error) {
	c, o := d.comparer, &d.first
	if o.comparer != nil {
		o = new(Outcome)
	}
	o.comparer, o.Call, o.arena, o.identity, o.liveObject = c, call, d.arena, c.Kinds.Identify(live), live
	if o.Root, err = c.Kinds.Resolve(o.identity, d.identity); err != nil {
		return nil, err
	}
	stored, err := encode.ParseExact(o.arena, live)
	switch {
	case errors.Is(err, encode.ErrInvalidText):
		o.corrupt = err // someone else's bytes, which matter only to an Update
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

func (o *Outcome) setObjects(stored, written node) {
	o.stored, o.written = stored, written
	o.Live, o.Desired = o.fold(stored), o.fold(written)
}

// fold is the one step that a Secret takes on its way in. Live takes it too, since a fake client stores stringData.
func (o *Outcome) fold(object node) node {
	if o.Root.IsSecret() {
		return secret.Fold(object)
	}
	return object
}

// Quiet reports whether the object needs no write, its annotation aside.
func (o *Outcome) Quiet() bool { return o.Merged == o.Live }

func (o *Outcome) rules() merge.Rules {
	rules := merge.Rules{Root: o.Root, Key: o.comparer.Annotation.Key, SendsNulls: o.Call.Manager != "", Typed: o.Typed()}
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
	// Filters run even if there is nothing to hide, for their errors and for what else they say. Some need not.
	filtersLater := len(o.Call.Filters) == 0 || o.Call.Options.onlyHide(o.Desired)
	var seen, wanted node
	if !filtersLater {
		if seen, wanted, err = o.filter(o.Live, o.Desired); err != nil {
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
		if seen, wanted, err = o.filter(o.Live, o.Desired); err != nil {
			return err
		}
	}
	o.liveView, o.desiredView = merge.View{Full: o.Live, Filtered: seen}, merge.View{Full: o.Desired, Filtered: wanted}
	// The filtered objects decide whether to write. What to write comes from the full
	// live object, or what the filters removed would be lost with any list around it.
	if o.mergeInto(last, wanted, seen) == seen {
		o.Merged = o.Live
	} else {
		o.Merged = o.mergeInto(last, o.masked(), o.Live)
	}
	return nil
}

// lastForMerge returns what the merge takes for last-applied.
func (o *Outcome) lastForMerge() node {
	switch {
	case o.asLastApplied && o.Desired.MayHoldNull():
		return o.Desired // nothing is dropped, but it matters that the nulls have been sent
	case o.Original == nil:
		return o.inherited()
	default:
		return o.foldedLast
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
	o.Shared = rules.Merge(w, last, desired, live, o)
	merged := index(w)
	if len(o.exclusive) > 0 {
		w = o.arena.Writer()
		rules.Exclude(w, o.exclusive, desired, merged)
		merged = index(w)
	}
	return merged
}

// masked returns desired with live's value wherever the filters hid a difference.
func (o *Outcome) masked() node {
	w := o.arena.Writer()
	o.rules().Mask(w, o.desiredView, o.liveView)
	return o.arena.Index(w.Buf)
}

// checkExclusive fails where drift cannot be told from a default, whose removal would loop.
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
				return fmt.Errorf("%w of %s, to tell its defaults from drift; give its CRD or OpenAPI document", ErrNeedsSchema, o.identity)
			}
		}
	}
	return nil
}

// Owners returns who wrote the live object, or nil if its managedFields do not say.
func (o *Outcome) Owners() *ownership.Tree {
	if !o.ownersRead {
		o.owners, o.ownersRead = o.readOwners(), true
	}
	return o.owners
}

func (o *Outcome) readOwners() *ownership.Tree {
	owners := ownership.Read(o.managedFields())
	if owners == nil {
		return nil
	}
	known := []string{o.Call.Manager}
	if o.Original == nil {
		known = append(known, o.comparer.Takeover...)
	}
	owners.Recognise(o.Root.Type, string(o.comparer.Annotation.Key), o.LastApplied(), o.Live, known...)
	if former := o.formerController(owners); former != nil && !former.ByUpdate {
		former.Ours = true
	}
	return owners
}

// IsApplier reports whether w is a field manager that Apply writes under, in this program or under an earlier name.
func (o *Outcome) IsApplier(w *ownership.Writer) bool {
	if w.BySubresource {
		return false
	}
	isCaller := o.Call.Manager != "" && w.Name == o.Call.Manager
	return isCaller || ownership.IsManagerName(w.Name, string(o.comparer.Annotation.Key))
}

func (o *Outcome) managedFields() []ownership.Entry {
	if o.liveObject != nil {
		o.entries, o.liveObject = ownership.EntriesOf(o.liveObject), nil
	}
	return o.entries
}
