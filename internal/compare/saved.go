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
	// filteredLive and filteredDesired are what the filters left, or nil if a write would not need them.
	filteredLive, filteredDesired []byte

	comparer    *Comparer
	identity    schema.Identity
	entries     []ownership.Entry
	invalidText error
}

// Save copies o.
func (o *Outcome) Save() Saved {
	s := Saved{Root: o.Root, comparer: o.comparer, identity: o.identity, invalidText: o.invalidText}
	s.Live, s.Desired = o.unfoldedLive.Raw(), o.unfoldedDesired.Raw()
	originalIsDesired := bytes.Equal(o.Original, s.Desired)
	if !originalIsDesired {
		s.Original = o.Original
	}
	if !o.Quiet() { // only changes have owners to name
		s.merged, s.entries = o.Merged.Raw(), o.managedFields()
	}
	annotationStays := o.desiredIsLastApplied && o.Quiet() // whatever the filters hide
	if !annotationStays {
		s.filteredLive, s.filteredDesired = o.liveView.Filtered.Raw(), o.desiredView.Filtered.Raw()
	}
	cloneAll(&s.Live, &s.Desired, &s.Original, &s.merged, &s.filteredLive, &s.filteredDesired)
	if originalIsDesired {
		s.Original = s.Desired
	}
	return s
}

// cloneAll replaces each text with a copy, and an empty one with nil. Allocating is
// much of the cost of a quiet comparison, so the copies share one block of memory.
func cloneAll(texts ...*[]byte) {
	originals := make([][]byte, 0, 8)
	for _, text := range texts {
		originals = append(originals, *text)
	}
	block := bytes.Join(originals, nil)
	for _, text := range texts {
		size := len(*text)
		*text = nil
		if size > 0 {
			*text, block = block[:size:size], block[size:]
		}
	}
}

// Use calls f with the outcome, which f must not keep.
func (s *Saved) Use(f func(*Outcome) error) error {
	if s.Root == nil {
		return errors.New("this PatchResult did not come from Calculate")
	}
	o := &Outcome{
		Root: s.Root, Original: s.Original, comparer: s.comparer, arena: jsondoc.NewArena(),
		identity: s.identity, entries: s.entries, invalidText: s.invalidText,
	}
	defer o.arena.Release()
	// The caller can reach these texts, so they are checked again.
	var documents [3]node
	for i, text := range [][]byte{s.Live, s.Desired, s.Original} {
		document, err := ParseObject(o.arena.Doc(), text)
		if err != nil && text != nil {
			return errors.New("the texts of this PatchResult have been overwritten")
		}
		documents[i] = document
	}
	live, desired, last := documents[0], documents[1], documents[2]
	o.setObjects(live, desired)
	o.setLast(last)
	o.Merged = o.arena.Index(s.merged).Or(o.Live)
	if s.filteredDesired != nil {
		o.liveView = merge.View{Full: o.Live, Filtered: o.arena.Index(s.filteredLive)}
		o.desiredView = merge.View{Full: o.Desired, Filtered: o.arena.Index(s.filteredDesired)}
	}
	return f(o)
}
