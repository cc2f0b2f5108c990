// Package merge computes the object as it should be stored, from last-applied, desired,
// live and live's managedFields. docs/merge.md states the rules.
//
// The result is canonical text in which everything that needs no change is live's
// own text, so a write is needed exactly when the result differs from live.
//
// The functions walk the three documents together. Each gets its part of them as last, desired
// and live, and calls their children was, want and have. Any of these may be missing. "We" are
// the caller, whose intent last and desired hold, and everyone else is another writer.
//
// Whether a member has a value is known only once it has been merged. So the walk writes the key
// first, and rewinds the writer if the function for the value reports that it wrote nothing.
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
	Root *schema.Root
	// Key is the annotation that holds last-applied.
	Key annotation.Key
	// SendsNulls is true if the caller can send a JSON patch, which unlike a merge patch can set a field to null.
	SendsNulls bool
	// Typed is true if desired has a Go type of its own, which writes zeros that the caller never set.
	Typed bool
	// GoWhole holds the paths of dropped blocks that are removed even if another writer has a member in them.
	GoWhole map[string]bool
}

// ManagedFields tells who wrote the live object. Parsing them takes time, so the merge asks only when the answer
// matters. Owners returns nil if the object has none.
type ManagedFields interface{ Owners() *ownership.Tree }

// merger holds the state of one call of Merge.
type merger struct {
	rules         Rules
	w             *jsondoc.Writer
	managedFields ManagedFields
	// path leads to the live value that is being merged.
	path       schema.Path
	keptBlocks []string
}

// pathBuffers spares each merge the allocation of its path.
var pathBuffers = sync.Pool{New: func() any { return new([16]schema.Step) }}

// Merge writes the merged object to w. Last may be missing. It returns the paths of
// the blocks that desired has dropped and that stay because of another writer's member.
func (r Rules) Merge(w *jsondoc.Writer, last, desired, live node, managedFields ManagedFields) (keptBlocks []string) {
	buffer := pathBuffers.Get().(*[16]schema.Step)
	defer pathBuffers.Put(buffer)
	m := merger{rules: r, w: w, managedFields: managedFields, path: buffer[:0]}
	m.object(r.Root.Type, last, desired, live)
	return m.keptBlocks
}

func (m *merger) enter(step schema.Step) { m.path = append(m.path, step) }
func (m *merger) leave()                 { m.path = m.path[:len(m.path)-1] }

// ownedBy reports whether a writer that matches owns the live value at m.path.
func (m *merger) ownedBy(matches func(*ownership.Writer) bool) bool {
	owners := m.managedFields.Owners()
	return owners != nil && owners.Covering(m.path).OwnedBy(matches)
}

// object writes a merged object and reports whether it has any member.
func (m *merger) object(t *schema.Type, last, desired, live node) bool {
	m.w.Open('{')
	start := m.w.Mark() - len("{")
	lasts, j := last.Cursor(), jsondoc.NewJoin(desired, live)
	for j.Next() {
		was, want, have := lasts.Seek(j.Key), j.A, j.B
		neverOurs := !want.Exists() && !was.Exists()
		if neverOurs || want.Equal(have) {
			m.w.Member(have)
			continue
		}
		f := t.Member(j.Key)
		// A name or a namespace counts only if both objects have one.
		nameIsMissing := f.Identity && (f.Unset(want) || f.Unset(have))
		if nameIsMissing || m.rules.leavesAlone(f, j.Key, desired) {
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
	if mayHaveLeftovers(t) && !bytes.Equal(m.w.Buf[start:], live.Raw()) {
		m.clearLeftovers(t, start, desired, live)
	}
	return m.w.Mark()-start > len("{}")
}

// leavesAlone reports whether a member is never the caller's to set.
func (r Rules) leavesAlone(f *schema.Field, key []byte, parent node) bool {
	isLastApplied := f.Annotation && r.Key.HoldsLastApplied(key)
	return isLastApplied || f.ServerIgnores(parent)
}

// meant returns what the caller means by value. A zero in a field that the server fills in means the same as no value.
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
		// The server does not store a struct that holds only zeros, so it is sent only if a member has a value.
		return m.object(t, node{}, desired, live)
	case f.Unset(desired) || f.Vanishes(desired):
		return false // the server would not store it, so sending it would never end
	default:
		return m.w.Value(desired)
	}
}

// value merges a value that both desired and live have.
func (m *merger) value(f *schema.Field, last, desired, live node) {
	t := f.Type
	kind := desired.Kind()
	switch {
	case kind == jsondoc.Object && live.Kind() == kind && !t.Atomic:
		m.object(t, last, desired, live)
	case kind == jsondoc.List && live.Kind() == kind && t.Keyed():
		m.keyedList(t, last, desired, live)
	case m.rules.same(t, f.Extended, last, desired, live):
		m.w.Value(live)
	case kind == jsondoc.List && m.isSharedList(live):
		m.sharedList(t, last, desired, live)
	default:
		m.w.Value(desired)
	}
}
