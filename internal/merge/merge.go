// Package merge computes the object as it should be stored, from last-applied, desired,
// live and the record of who wrote live. docs/merge.md states the rules.
//
// The result is canonical text in which everything that needs no change is live's
// own text, so a write is needed exactly when the result differs from live.
package merge

import (
	"bytes"
	"sync"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

type node = jsondoc.Node

// Rules is what the merge knows besides the three documents.
type Rules struct {
	*schema.Root
	// Key is the annotation that holds last-applied.
	Key annotation.Key
	// SendsNulls is true for a caller who is known not to be limited to merge patches.
	SendsNulls bool
	// Typed is true if desired has a Go type of its own, which writes zeros that the caller never set.
	Typed bool
	// GoWhole holds the paths of dropped blocks that go whoever else has written in them.
	GoWhole map[string]bool
}

// Witness tells who wrote the live object. Reading that takes time, so the merge asks
// only when the answer matters. It is nil if managedFields are missing.
type Witness interface{ Owners() *ownership.Tree }

type merger struct {
	Rules
	w       *jsondoc.Writer
	witness Witness
	// path leads to the live value that is being merged.
	path schema.Path
	// shared lists the dropped blocks that stay for another writer's sake.
	shared []string
}

var paths = sync.Pool{New: func() any { return new([16]schema.Step) }}

// Merge writes the merged object to w. Last may be missing. It returns the paths of
// the blocks that desired has dropped and that stay because of another writer's member.
func (r Rules) Merge(w *jsondoc.Writer, last, desired, live node, witness Witness) (shared []string) {
	room := paths.Get().(*[16]schema.Step)
	defer paths.Put(room)
	m := merger{Rules: r, w: w, witness: witness, path: room[:0]}
	m.object(r.Type, last, desired, live)
	return m.shared
}

func (m *merger) enter(step schema.Step) { m.path = append(m.path, step) }
func (m *merger) leave()                 { m.path = m.path[:len(m.path)-1] }

// ownedBy reports whether a writer that matches owns the live value at m.path.
func (m *merger) ownedBy(matches func(*ownership.Writer) bool) bool {
	owners := m.witness.Owners()
	return owners != nil && owners.Covering(m.path).OwnedBy(matches)
}

// object writes a merged object and reports whether it has any member.
func (m *merger) object(t *schema.Type, last, desired, live node) bool {
	m.w.Open('{')
	start := m.w.Mark() - 1
	lasts, j := last.Cursor(), jsondoc.NewJoin(desired, live)
	for j.Next() {
		was, want, have := lasts.Seek(j.Key), j.A, j.B
		if neverOurs := !want.Exists() && !was.Exists(); neverOurs || want.Equal(have) {
			m.w.Member(have)
			continue
		}
		f := t.Member(j.Key)
		oneSideUnnamed := f.Identity && (f.Unset(want) || f.Unset(have))
		if oneSideUnnamed || m.leavesAlone(f, j.Key, desired) {
			m.w.Member(have)
			continue
		}
		mark := m.w.Mark()
		m.w.Key(j.Key)
		m.enter(schema.Step{Key: j.Key})
		if !m.member(f, was, meant(f, desired, want), have) {
			m.w.Rewind(mark)
		}
		m.leave()
	}
	m.w.Close('}')
	if leavesLeftovers(t) && !bytes.Equal(m.w.Buf[start:], live.Raw()) {
		m.clearLeftovers(t, start, desired, live)
	}
	return m.w.Mark()-start > len("{}")
}

// leavesAlone reports whether a member is never the caller's to set.
func (r Rules) leavesAlone(f *schema.Field, key []byte, parent node) bool {
	isLastApplied := f.Annotation && r.Key.HoldsLastApplied(key)
	return isLastApplied || f.ServerIgnores(parent)
}

// meant returns value, unless it is a zero that asks for the server's choice.
func meant(f *schema.Field, parent, value node) node {
	if (f.Default != nil || f.ServerPicks(parent)) && f.Unset(value) {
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
	case m.blanksTheirStatus(t, desired, live):
		return m.w.Value(live)
	case desired.Kind() == jsondoc.Null:
		return m.null(f, last, desired, live)
	case live.Exists():
		m.value(f, last, desired, live)
		return true
	case f.ZeroIsUnset && desired.Kind() == jsondoc.Object && !t.Atomic:
		// Live lacks a struct of zeros just as it lacks a zero, so this goes member by member.
		return m.object(t, node{}, desired, live)
	default:
		return !f.Unset(desired) && !f.Vanishes(desired) && m.w.Value(desired)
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
	case kind == jsondoc.List && m.isSharedList(live):
		m.sharedList(t, last, desired, live)
	default:
		m.w.Value(desired)
	}
}
