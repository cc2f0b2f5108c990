package ownership

import (
	"slices"
	"strings"
	"time"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Writer is the author of one entry of managedFields.
type Writer struct {
	Name string
	// ByUpdate is false for server-side apply.
	ByUpdate bool
	// BySubresource is true for a write through scale, status or the like. ByScale and ByStatus say which.
	BySubresource, ByScale, ByStatus bool
	// Ours is true for the caller, under any name that it has had. See Recognise.
	Ours bool
	// Time is when the writer last changed anything, or zero.
	Time time.Time
}

// Place is a value that managedFields mention. Every method takes a nil Place for
// a value that they do not, which belongs to nobody.
type Place struct {
	// owners wrote the value itself, as opposed to something in it.
	owners []*Writer
	// children go by their FieldsV1 names: "f:" and a key, or "k:" or "v:" and canonical JSON.
	children map[string]*Place
	// keys are the members by which the server tells the items of a list apart, sorted.
	keys []string
}

// Tree is the ownership of a whole object.
type Tree struct {
	*Place
	writers []*Writer
}

// Member returns the place of the member with this escaped key.
func (p *Place) Member(key []byte) *Place {
	if p == nil {
		return nil
	}
	return p.children["f:"+jsondoc.Unescape(key)]
}

// Item returns the place of an item of a live list, by the server's keys rather than ours.
func (p *Place) Item(item jsondoc.Node) *Place {
	if p == nil {
		return nil
	}
	if p.keys == nil {
		return p.children["v:"+string(item.Raw())]
	}
	var w jsondoc.Writer
	w.Open('{')
	for _, key := range p.keys {
		w.Member(item.Get(key))
	}
	w.Close('}')
	return p.children["k:"+string(w.Buf)]
}

func (p *Place) step(s schema.Step) *Place {
	if s.List != nil {
		return p.Item(s.Item)
	}
	return p.Member(s.Key)
}

// At returns the place that path leads to.
func (p *Place) At(path schema.Path) *Place {
	for _, s := range path {
		p = p.step(s)
	}
	return p
}

// Covering is At, but for a value inside an atomic one it returns the place of that.
func (p *Place) Covering(path schema.Path) *Place {
	for i, s := range path {
		if i > 0 && p.IsWhole() {
			break
		}
		p = p.step(s)
	}
	return p
}

// IsWhole reports whether p is owned with nothing listed under it: a scalar, an
// atomic value, or an object that was written empty.
func (p *Place) IsWhole() bool { return p != nil && len(p.children) == 0 }

// OwnedBy reports whether a writer that matches owns the value itself.
func (p *Place) OwnedBy(matches func(*Writer) bool) bool {
	return p != nil && slices.ContainsFunc(p.owners, matches)
}

// TouchedBy reports whether a writer that matches owns the value or anything in it.
func (p *Place) TouchedBy(matches func(*Writer) bool) bool {
	if p == nil || p.OwnedBy(matches) {
		return p != nil
	}
	for _, child := range p.children {
		if child.TouchedBy(matches) {
			return true
		}
	}
	return false
}

// MembersOwnedBy returns the names that lead to each whole value, outside lists, that a writer who matches owns.
func (p *Place) MembersOwnedBy(matches func(*Writer) bool) (paths [][]string) {
	if p.IsWhole() && p.OwnedBy(matches) {
		return [][]string{nil}
	}
	for name, child := range p.children {
		if key, isMember := strings.CutPrefix(name, "f:"); isMember {
			for _, rest := range child.MembersOwnedBy(matches) {
				paths = append(paths, append([]string{key}, rest...))
			}
		}
	}
	return paths
}

// Owner returns who wrote the value, or nil. Of several it prefers one that is not ours.
func (p *Place) Owner() *Writer {
	if p == nil || len(p.owners) == 0 {
		return nil
	}
	return p.owners[max(0, slices.IndexFunc(p.owners, Other))]
}

// Other matches every writer but the caller.
func Other(w *Writer) bool { return !w.Ours }

// Anyone matches every writer.
func Anyone(*Writer) bool { return true }

// Named matches the writes that these managers made to the object itself.
func Named(names ...string) func(*Writer) bool {
	return func(w *Writer) bool { return !w.BySubresource && slices.Contains(names, w.Name) }
}
