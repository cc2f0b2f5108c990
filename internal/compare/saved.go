package compare

import (
	"bytes"
	"errors"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/merge"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Saved is an Outcome as plain text. It outlives the memory of the comparison and the
// objects compared, and is safe for concurrent use.
type Saved struct {
	Root *schema.Root
	// Live and Desired are unfiltered. Original may be nil.
	Live, Desired, Original []byte

	merged []byte // nil if the outcome is quiet
	// seen and wanted are what the filters left of Live and Desired, or nil if a write would not need them.
	seen, wanted []byte

	comparer *Comparer
	identity schema.Identity
	entries  []ownership.Entry
	corrupt  error
}

// Save copies o.
func (o *Outcome) Save() Saved {
	s := Saved{Root: o.Root, comparer: o.comparer, identity: o.identity, corrupt: o.corrupt}
	texts := [][]byte{o.stored.Raw(), o.written.Raw(), o.Original, nil, nil, nil}
	originalIsDesired := bytes.Equal(o.Original, o.written.Raw())
	if originalIsDesired {
		texts[2] = nil
	}
	if !o.Quiet() { // only changes have owners to name
		texts[3], s.entries = o.Merged.Raw(), o.managedFields()
	}
	recordsDesired := o.asLastApplied && o.Quiet() // whatever the filters hide
	if !recordsDesired {
		texts[4], texts[5] = o.liveView.Filtered.Raw(), o.desiredView.Filtered.Raw()
	}
	// Allocating is much of the cost of a quiet comparison, so one block holds every text.
	block := bytes.Join(texts, nil)
	for i, target := range []*[]byte{&s.Live, &s.Desired, &s.Original, &s.merged, &s.seen, &s.wanted} {
		if n := len(texts[i]); n > 0 {
			*target, block = block[:n:n], block[n:]
		}
	}
	if originalIsDesired {
		s.Original = s.Desired
	}
	return s
}

// Use calls f with the outcome, which f must not keep.
func (s *Saved) Use(f func(*Outcome) error) error {
	if s.Root == nil {
		return errors.New("this PatchResult did not come from Calculate")
	}
	o := &Outcome{
		Root: s.Root, Original: s.Original, comparer: s.comparer, arena: jsondoc.NewArena(),
		identity: s.identity, entries: s.entries, corrupt: s.corrupt,
	}
	defer o.arena.Release()
	// The caller can reach these texts, so they are checked again.
	var documents [3]node
	for i, text := range [][]byte{s.Live, s.Desired, s.Original} {
		var err error
		if documents[i], err = ParseObject(o.arena.Doc(), text); err != nil && text != nil {
			return errors.New("the texts of this PatchResult have been overwritten")
		}
	}
	o.setObjects(documents[0], documents[1])
	o.setLast(documents[2])
	o.Merged = o.arena.Index(s.merged).Or(o.Live)
	if s.wanted != nil {
		o.liveView = merge.View{Full: o.Live, Filtered: o.arena.Index(s.seen)}
		o.desiredView = merge.View{Full: o.Desired, Filtered: o.arena.Index(s.wanted)}
	}
	return f(o)
}
