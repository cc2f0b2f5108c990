// Package merge computes the object as it should be stored, from last-applied,
// desired and live. docs/merge.md states the rules.
//
// The result is canonical text in which everything that needs no change is live's
// own text, so a write is needed exactly when the result differs from live.
package merge

import (
	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

type node = jsondoc.Node

// Rules is what the merge knows besides the three documents.
type Rules struct {
	*schema.Root
	// Key is the annotation that holds last-applied.
	Key annotation.Key
}

type merger struct {
	Rules
	w *jsondoc.Writer
}

// Merge writes the merged object to w. Last may be missing.
func (r Rules) Merge(w *jsondoc.Writer, last, desired, live node) {
	m := merger{r, w}
	m.object(r.Type, last, desired, live)
}

// object writes a merged object and reports whether it has any member.
func (m *merger) object(t *schema.Type, last, desired, live node) bool {
	m.w.Open('{')
	start := m.w.Mark() - 1
	lasts := last.Cursor()
	for j := jsondoc.NewJoin(desired, live); j.Next(); {
		was := lasts.Seek(j.Key)
		if !j.A.Exists() && !was.Exists() || j.A.Equal(j.B) {
			m.w.Member(j.B)
			continue
		}
		f := t.Member(j.Key)
		if m.leavesAlone(f, j.Key, desired) || f.Identity && (f.Unset(j.A) || f.Unset(j.B)) {
			m.w.Member(j.B)
			continue
		}
		mark := m.w.Mark()
		m.w.Key(j.Key)
		if !m.member(f, was, meant(f, desired, j.A), j.B) {
			m.w.Rewind(mark)
		}
	}
	m.w.Close('}')
	if t.Kind == schema.Struct && string(m.w.Buf[start:]) != string(live.Raw()) {
		m.clearLeftovers(t, start, desired, live)
	}
	return m.w.Mark()-start > len("{}")
}

// leavesAlone reports whether a member is never the caller's to set.
func (r Rules) leavesAlone(f *schema.Field, key []byte, parent node) bool {
	return f.Disregarded(parent) || f.Annotation && r.Key.HoldsLastApplied(key)
}

// meant returns value, unless it is a zero that asks for the server's choice.
func meant(f *schema.Field, parent, value node) node {
	if (f.Default != nil || f.Assigned(parent)) && f.Unset(value) {
		return node{}
	}
	return value
}

// member writes the merged value of a member, and reports whether it has one.
func (m *merger) member(f *schema.Field, last, desired, live node) bool {
	t := f.Type
	switch {
	case !desired.Exists():
		return m.dropped(f, last, live)
	case live.Exists():
		m.value(f, last, desired, live)
		return true
	case f.ZeroIsUnset && desired.Kind() == jsondoc.Object && !t.Atomic:
		return m.object(t, node{}, desired, live)
	default:
		return !f.Unset(desired) && m.w.Value(desired)
	}
}

// value merges a value that both desired and live have.
func (m *merger) value(f *schema.Field, last, desired, live node) {
	t := f.Type
	switch kind := desired.Kind(); {
	case kind == jsondoc.Object && live.Kind() == kind && !t.Atomic:
		m.object(t, last, desired, live)
	case kind == jsondoc.List && live.Kind() == kind && t.Keyed():
		m.keyedList(t, last, desired, live)
	case m.same(t, f.Extended, last, desired, live):
		m.w.Value(live)
	default:
		m.w.Value(desired)
	}
}

// dropped writes what is left of a member that desired does not set.
func (m *merger) dropped(f *schema.Field, last, live node) bool {
	t := f.Type
	switch kind := live.Kind(); {
	case f.Unset(last) || f.Unset(live):
		return m.w.Value(live)
	case kind == jsondoc.Object && last.Kind() == kind && !f.Whole && !t.Atomic:
		return m.object(t, last, node{}, live)
	case kind == jsondoc.List && t.Keyed():
		return m.keyedList(t, last, node{}, live)
	default:
		return false
	}
}
