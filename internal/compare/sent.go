package compare

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// sent returns the object to record in the annotation, for a patch or for a create.
//
// That is desired, but for what the filters hold back. The annotation must say what was really sent: a removal that
// it forgot would never be made, and Apply takes a value that differs from it for the server's answer.
func (o *Outcome) sent(creates bool) node {
	if !o.desiredView.Full.Exists() {
		return o.written
	}
	o.LastApplied() // which sets o.last
	s := sentWriter{
		w: o.arena.Writer(), root: o.Root, creates: creates, ours: o.IsApplier,
		live: schema.NewFinder(o.Live), merged: schema.NewFinder(o.Merged),
	}
	sendsValues := creates || !o.Quiet()
	if sendsValues && o.Owners() != nil {
		s.owners = o.Owners().FieldSet
	}
	s.members(o.Root.Type, spot{}, entry{desired: o.written, masked: o.masked(), last: o.last})
	return o.arena.Index(s.w.Buf)
}

type sentWriter struct {
	w            *jsondoc.Writer
	root         *schema.Root
	creates      bool
	ours         func(*ownership.Writer) bool
	owners       *ownership.FieldSet
	live, merged schema.Finder
}

// entry is one value as it is desired, as the filters let it through, and as it was last recorded.
type entry struct{ desired, masked, last node }

// spot says where a value lies. Its path ends at the first value on the way that is only ever written whole.
type spot struct {
	path  schema.Path
	whole bool
}

func (s sentWriter) below(at spot, step schema.Step) spot {
	if at.whole {
		return at
	}
	path := append(slices.Clip(at.path), step)
	return spot{path, s.owners.At(path).IsWhole()}
}

// value writes the record of one value, and reports whether it has one.
func (s sentWriter) value(t *schema.Type, at spot, e entry) bool {
	ours := e.desired.Or(e.last)
	var filled bool
	switch kind := e.masked.Kind(); {
	case e.desired.Equal(e.masked) || !ours.Exists():
		return s.w.Value(e.desired)
	case kind == jsondoc.Object && ours.Kind() == kind:
		filled = s.members(t, at, e)
	case kind == jsondoc.List && ours.Kind() == kind && t.Keyed():
		filled = s.keyedItems(t, at, e)
	case kind == jsondoc.List && e.linesUp():
		filled = s.itemsInLine(t, spot{at.path, true}, e)
	default:
		return s.w.Value(s.heldBack(at, e))
	}
	return filled || e.desired.IsEmpty() || (e.desired.Exists() && e.last.Exists())
}

// heldBack returns the record of a value that a filter keeps as it is in the live object.
func (s sentWriter) heldBack(at spot, e entry) node {
	goesAlong := s.creates || !s.merged.At(at.path).Equal(s.live.At(at.path))
	// What we own is the server's answer to the earlier entry, such as the digest of a tag.
	answersLast := e.last.Exists() && s.owners.At(at.path).OwnedBy(s.ours)
	if goesAlong && !answersLast {
		return e.masked
	}
	return e.last
}

func (s sentWriter) members(t *schema.Type, at spot, e entry) bool {
	s.w.Open('{')
	masks := e.masked.Cursor()
	for j := jsondoc.NewJoin(e.desired, e.last); j.Next(); {
		f, mark := t.Member(j.Key), s.w.Mark()
		if f.ServerIgnores(e.desired) { // it is never taken for an override
			s.w.Member(j.A)
			continue
		}
		s.w.Key(j.Key)
		var recorded bool
		if s.root.IsSecret() && at.path == nil && (f.Key == "data" || f.Key == "stringData") {
			recorded = s.secretKeys(e, j.A, j.B)
		} else {
			recorded = s.value(f.Type, s.below(at, schema.Step{Key: j.Key}), entry{j.A, masks.Seek(j.Key), j.B})
		}
		if !recorded {
			s.w.Rewind(mark)
		}
	}
	return s.w.Close('}')
}

// secretKeys writes the record of a Secret's data or stringData, and reports whether it has one. The
// values are never recorded, so all that can differ from desired is a key whose removal is held back.
func (s sentWriter) secretKeys(secret entry, desired, last node) bool {
	encoded, plain := secret.desired.Get("data").Cursor(), secret.desired.Get("stringData").Cursor()
	staying := secret.masked.Get("data").Cursor()
	s.w.Open('{')
	for j := jsondoc.NewJoin(desired, last); j.Next(); {
		isDropped := !encoded.Seek(j.Key).Exists() && !plain.Seek(j.Key).Exists()
		if isDropped && staying.Seek(j.Key).Exists() {
			s.w.Member(j.B)
		} else {
			s.w.Member(j.A)
		}
	}
	return s.w.Close('}') || desired.Exists()
}

func (s sentWriter) keyedItems(t *schema.Type, at spot, e entry) bool {
	s.w.Open('[')
	write := func(item entry) {
		if mark := s.w.Mark(); !s.value(t.Item(), s.below(at, schema.Step{Item: item.masked.Or(item.desired), List: t}), item) {
			s.w.Rewind(mark)
		}
	}
	wants, masks, lasts := e.desired.Items(), e.masked.Items(), e.last.Items()
	wanted, applied := t.Counterparts(masks, wants), t.Counterparts(masks, lasts)
	for i := range masks {
		write(entry{wanted[i], masks[i], applied[i]})
	}
	applied = t.Counterparts(wants, lasts)
	for i, masked := range t.Counterparts(wants, masks) {
		if !masked.Exists() {
			write(entry{desired: wants[i], last: applied[i]})
		}
	}
	return s.w.Close(']')
}

// linesUp reports whether the items of a list without keys can be told by their places.
func (e entry) linesUp() bool {
	size := e.masked.Len()
	isObject := e.masked.First().Kind() == jsondoc.Object
	return isObject && len(e.desired.Items()) == size && (!e.last.Exists() || len(e.last.Items()) == size)
}

func (s sentWriter) itemsInLine(t *schema.Type, at spot, e entry) bool {
	s.w.Open('[')
	item := entry{e.desired.First(), e.masked.First(), e.last.First()}
	for ; item.masked.Exists(); item = (entry{item.desired.Next(), item.masked.Next(), item.last.Next()}) {
		s.value(t.Item(), at, item) // an item that is left empty still holds its place
	}
	return s.w.Close(']')
}
