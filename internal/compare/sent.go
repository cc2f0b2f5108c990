package compare

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// writeMethod says how an object is sent. A create sends every value, and a patch only those that change.
type writeMethod uint8

const (
	byPatch writeMethod = iota
	byCreate
)

// sent returns the object that becomes last-applied after a write.
//
// That is desired, but for what the filters hold back. The annotation must say what was really sent. If it lost a field
// whose removal is held back, that field would never be removed. If it had a value that was never sent, Apply would
// take the difference from live for an override by the server.
func (o *Outcome) sent(method writeMethod) node {
	if !o.hidesDifferences() {
		return o.unfoldedDesired
	}
	o.LastApplied() // which sets o.unfoldedLast
	s := sentWriter{
		w: o.arena.Writer(), root: o.Root, method: method, ours: o.IsApplier,
		live: schema.NewFinder(o.Live), merged: schema.NewFinder(o.Merged),
	}
	sendsValues := method == byCreate || !o.Quiet()
	if sendsValues && o.Owners() != nil {
		s.owners = o.Owners().FieldSet
	}
	s.members(o.Root.Type, spot{}, entry{desired: o.unfoldedDesired, masked: o.masked(), last: o.unfoldedLast})
	return o.arena.Index(s.w.Buf)
}

// sentWriter holds the state of one call of sent.
type sentWriter struct {
	w            *jsondoc.Writer
	root         *schema.Root
	method       writeMethod
	ours         func(*ownership.Writer) bool
	owners       *ownership.FieldSet
	live, merged schema.Finder
}

// entry is one value as it is desired, as the filters let it through, and as it was last applied.
type entry struct{ desired, masked, last node }

// spot says where a value lies. Inside a value that is only ever sent whole, such as an
// atomic list, whole is true and path is that of the enclosing value.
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

// value writes what last-applied is to hold for one value, and reports whether it holds anything.
func (s sentWriter) value(t *schema.Type, at spot, e entry) bool {
	ours := e.desired.Or(e.last)
	var filled bool
	kind := e.masked.Kind()
	switch {
	case e.desired.Equal(e.masked) || !ours.Exists():
		return s.w.Value(e.desired)
	case kind == jsondoc.Object && ours.Kind() == kind:
		filled = s.members(t, at, e)
	case kind == jsondoc.List && ours.Kind() == kind && t.Keyed():
		filled = s.keyedItems(t, at, e)
	case kind == jsondoc.List && e.linesUp():
		filled = s.itemsInLine(t, spot{path: at.path, whole: true}, e)
	default:
		return s.w.Value(s.heldBack(at, e))
	}
	// An empty container is kept if desired has it so, or if we have sent it before and still want it.
	return filled || e.desired.IsEmpty() || (e.desired.Exists() && e.last.Exists())
}

// heldBack returns what last-applied is to hold for a value that a filter keeps as it is in the live object. That is
// the earlier entry, unless the write sends the live value: in a create, or inside a changed value that is sent whole.
func (s sentWriter) heldBack(at spot, e entry) node {
	isSent := s.method == byCreate || !s.merged.At(at.path).Equal(s.live.At(at.path))
	// A live value that we own is what the server made of the earlier entry, such as the digest of a tag.
	comesFromLast := e.last.Exists() && s.owners.At(at.path).OwnedBy(s.ours)
	if isSent && !comesFromLast {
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
		var filled bool
		if s.root.IsSecret() && at.path == nil && (f.Key == "data" || f.Key == "stringData") {
			filled = s.secretKeys(e, j.A, j.B)
		} else {
			member := entry{desired: j.A, masked: masks.Seek(j.Key), last: j.B}
			filled = s.value(f.Type, s.below(at, schema.Step{Key: j.Key}), member)
		}
		if !filled {
			s.w.Rewind(mark)
		}
	}
	return s.w.Close('}')
}

// secretKeys writes a Secret's data or stringData, and reports whether last-applied is to have it. The
// annotation never holds the values, so all that can differ from desired is a key whose removal is held back.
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
		mark := s.w.Mark()
		step := schema.Step{Item: item.masked.Or(item.desired), List: t}
		if !s.value(t.Item(), s.below(at, step), item) {
			s.w.Rewind(mark)
		}
	}
	wants, masks, lasts := e.desired.Items(), e.masked.Items(), e.last.Items()
	wanted, applied := t.Counterparts(masks, wants), t.Counterparts(masks, lasts)
	for i := range masks {
		write(entry{wanted[i], masks[i], applied[i]})
	}
	// The desired items that a filter has taken out follow.
	applied = t.Counterparts(wants, lasts)
	for i, masked := range t.Counterparts(wants, masks) {
		if !masked.Exists() {
			write(entry{desired: wants[i], last: applied[i]})
		}
	}
	return s.w.Close(']')
}

// linesUp reports whether the items of a list without keys can be paired by their positions.
func (e entry) linesUp() bool {
	size := e.masked.Len()
	isObject := e.masked.First().Kind() == jsondoc.Object
	return isObject && len(e.desired.Items()) == size && (!e.last.Exists() || len(e.last.Items()) == size)
}

func (s sentWriter) itemsInLine(t *schema.Type, at spot, e entry) bool {
	s.w.Open('[')
	item := entry{e.desired.First(), e.masked.First(), e.last.First()}
	for item.masked.Exists() {
		s.value(t.Item(), at, item) // an item that is left empty still holds its position
		item = entry{item.desired.Next(), item.masked.Next(), item.last.Next()}
	}
	return s.w.Close(']')
}
