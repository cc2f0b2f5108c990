package decide

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/change"
	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
)

// Successor is what takes the place of an old object.
type Successor struct {
	// Object is to be created. It has its annotation.
	Object jsondoc.Node
	// GivesBack is true if Object may carry fields of other managers. See GiveBackPatch.
	GivesBack bool
	// Changes are the reasons for the replacement.
	Changes []change.Change

	kind kinds.Kind
	// merge leads from the old object to what a patch would have made of it.
	merge *compare.Outcome
	// fallbacks may stand in, one after the other, for an Object that the server refuses.
	fallbacks []jsondoc.Node
}

// Successor returns what takes the place of the plan's live object, which must have all that the server held.
func (p *Plan) Successor() (*Successor, error) {
	// Sending a tag again may pin it to another digest, and that would restart every pod.
	var staying []compare.Change
	for d := range p.each {
		if d.fate != toSend && partOf(d.Path) == "spec.template" {
			staying = append(staying, d.Change)
		}
	}
	o := p.Outcome.Without(staying)
	fromDesired, err := o.Replacement()
	if err != nil {
		return nil, err
	}
	s := &Successor{Changes: p.Changes(), kind: p.facts.Kind, merge: o}
	getsFieldsBack := func(w *ownership.Writer) bool { return !p.isUs(w) && !w.ByStatus }
	s.GivesBack = o.Owners() != nil && o.Owners().TouchedBy(getsFieldsBack)
	if !o.Root.BuiltIn || kinds.Of(s.kind).MadeFromDesired {
		s.Object = withScale(fromDesired, o)
		return s, nil
	}
	merged := s.fromMerged()
	if kinds.Of(s.kind).HasRecord() && s.GivesBack {
		merged = jsondoc.With(merged, []byte(`"true"`), "metadata", "annotations", incompleteAnnotation)
	}
	s.Object, err = o.AnnotatedAnew(merged)
	if err != nil {
		return nil, err
	}
	if s.kind == kinds.Service {
		s.fallbacks = withFewerAllocations(s.Object, o.Wanted())
	}
	// A webhook that adds its sidecar on each create would refuse the merged object for good.
	if !mayHaveOtherWriters(o) {
		s.fallbacks = append(s.fallbacks, withPinnedValues(fromDesired, o))
	}
	return s, nil
}

// Refused takes the server's answer to creating Object, and reports whether there is another Object to try.
func (s *Successor) Refused(err error) bool {
	isRefused := refusal.In(err).IsVerdict() || saysHealthCheckPortIsTaken(err)
	if !isRefused || len(s.fallbacks) == 0 {
		return false
	}
	s.Object, s.fallbacks = s.fallbacks[0], s.fallbacks[1:]
	return true
}

func mayHaveOtherWriters(o *compare.Outcome) bool {
	isAnother := func(w *ownership.Writer) bool { return ownership.Other(w) && !w.BySubresource }
	return o.Owners() == nil || o.Owners().TouchedBy(isAnother)
}

// withPinnedValues gives an object that is made from desired the scalars that the merge leaves in the pod template: a
// pinned tag, and the defaults that came with it. Anything larger may be what a webhook adds on each create.
func withPinnedValues(object jsondoc.Node, o *compare.Outcome) jsondoc.Node {
	anew, merged := *o, schema.NewFinder(o.Merged)
	anew.Merged = object
	return anew.Without(slices.DeleteFunc(anew.Changes(), func(c compare.Change) bool {
		isScalar := c.Old.Exists() && !c.Old.IsContainer()
		return !isScalar || partOf(c.Path) != "spec.template" || !merged.At(c.Path).Equal(c.Old)
	})).Merged
}

// withScale adds to an object what was written through the old one's scale subresource, wherever its CRD puts that.
func withScale(object jsondoc.Node, o *compare.Outcome) jsondoc.Node {
	if o.Owners() == nil {
		return object
	}
	for _, path := range o.Owners().MembersOwnedBy(func(w *ownership.Writer) bool { return w.ByScale }) {
		if size := o.Merged.At(path...); size.Exists() {
			object = jsondoc.With(object, size.Raw(), path...)
		}
	}
	return object
}

// fromMerged returns the merged object without what only the old one can have, unless desired names it.
func (s *Successor) fromMerged() jsondoc.Node {
	merged, wanted := s.merge.Merged, s.merge.Wanted()
	leftOut := map[jsondoc.Node]bool{merged.Get("status"): true}
	for member := range merged.Get("metadata").Children {
		leftOut[member] = schema.ServerOwned(member.Key())
	}
	object := without(merged, leftOut)
	object = jsondoc.With(object, wanted.At("metadata", "finalizers").Raw(), "metadata", "finalizers")
	if kinds.Of(s.kind).GrantsAccess { // whoever added a subject to a binding meant the old role
		object = jsondoc.With(object, wanted.Get("subjects").Raw(), "subjects")
	}
	// Nobody can add a key to an immutable ConfigMap or Secret, so it has no keys of other writers to carry over.
	// A key that desired lacks can only come from a copy that someone has put in its place.
	if s.merge.Live.Get("immutable").Is("true") && wanted.Get("immutable").Is("true") {
		for _, key := range []string{"data", "binaryData"} {
			object = jsondoc.With(object, wanted.Get(key).Raw(), key)
		}
	}
	return object
}

func without(object jsondoc.Node, leftOut map[jsondoc.Node]bool) jsondoc.Node {
	var w jsondoc.Writer
	w.Without(object, leftOut)
	return jsondoc.MustParse(w.Buf)
}
