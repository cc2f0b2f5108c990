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

// FieldSet is what managedFields list for one value and for everything in it, with the owners of each field.
// A nil FieldSet stands for a value that they do not mention, which belongs to nobody.
type FieldSet struct {
	// owners wrote the value itself, as opposed to something in it.
	owners []*Writer
	// children go by their FieldsV1 names: "f:" and a key, or "k:" or "v:" and canonical JSON.
	children map[string]*FieldSet
	// keys are the members by which the server tells the items of a list apart, sorted.
	keys []string
}

// Tree is the ownership of a whole object.
type Tree struct {
	*FieldSet
	writers []*Writer
}

// Member returns the field set of the member with this escaped key.
func (fs *FieldSet) Member(key []byte) *FieldSet {
	if fs == nil {
		return nil
	}
	return fs.children["f:"+jsondoc.Unescape(key)]
}

// Item returns the field set of an item of a live list, by the server's keys rather than ours.
func (fs *FieldSet) Item(item jsondoc.Node) *FieldSet {
	if fs == nil {
		return nil
	}
	if fs.keys == nil {
		return fs.children["v:"+string(item.Raw())]
	}
	var w jsondoc.Writer
	w.Open('{')
	for _, key := range fs.keys {
		w.Member(item.Get(key))
	}
	w.Close('}')
	return fs.children["k:"+string(w.Buf)]
}

func (fs *FieldSet) step(s schema.Step) *FieldSet {
	if s.List != nil {
		return fs.Item(s.Item)
	}
	return fs.Member(s.Key)
}

// At returns the field set that path leads to.
func (fs *FieldSet) At(path schema.Path) *FieldSet {
	for _, s := range path {
		fs = fs.step(s)
	}
	return fs
}

// Covering is At, but for a value inside an atomic one it returns the field set of that.
func (fs *FieldSet) Covering(path schema.Path) *FieldSet {
	for i, s := range path {
		if i > 0 && fs.IsWhole() {
			break
		}
		fs = fs.step(s)
	}
	return fs
}

// IsWhole reports whether fs is owned with nothing listed under it: a scalar, an
// atomic value, or an object that was written empty.
func (fs *FieldSet) IsWhole() bool { return fs != nil && len(fs.children) == 0 }

// OwnedBy reports whether a writer that matches owns the value itself.
func (fs *FieldSet) OwnedBy(matches func(*Writer) bool) bool {
	return fs != nil && slices.ContainsFunc(fs.owners, matches)
}

// TouchedBy reports whether a writer that matches owns the value or anything in it.
func (fs *FieldSet) TouchedBy(matches func(*Writer) bool) bool {
	if fs == nil || fs.OwnedBy(matches) {
		return fs != nil
	}
	for _, child := range fs.children {
		if child.TouchedBy(matches) {
			return true
		}
	}
	return false
}

// MembersOwnedBy returns the names that lead to each whole value, outside lists, that a writer who matches owns.
func (fs *FieldSet) MembersOwnedBy(matches func(*Writer) bool) (paths [][]string) {
	if fs.IsWhole() && fs.OwnedBy(matches) {
		return [][]string{nil}
	}
	for name, child := range fs.children {
		if key, isMember := strings.CutPrefix(name, "f:"); isMember {
			for _, rest := range child.MembersOwnedBy(matches) {
				paths = append(paths, append([]string{key}, rest...))
			}
		}
	}
	return paths
}

// Owner returns who wrote the value, or nil. Of several it prefers one that is not ours.
func (fs *FieldSet) Owner() *Writer {
	if fs == nil || len(fs.owners) == 0 {
		return nil
	}
	return fs.owners[max(0, slices.IndexFunc(fs.owners, Other))]
}

// Other matches every writer but the caller.
func Other(w *Writer) bool { return !w.Ours }

// Anyone matches every writer.
func Anyone(*Writer) bool { return true }

// Named matches the writes that these managers made to the object itself.
func Named(names ...string) func(*Writer) bool {
	return func(w *Writer) bool { return !w.BySubresource && slices.Contains(names, w.Name) }
}
