package ownership

import (
	"bytes"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Writer is the author of one entry of managedFields.
type Writer struct {
	Name string
	// ByUpdate is false for server-side apply.
	ByUpdate bool
	// BySubresource is true for a write through scale, status or the like.
	BySubresource bool
	// Ours is true for the caller, under any name that it has had. See Recognise.
	Ours bool
}

// Place is a value that managedFields mention. Every method takes a nil Place for
// a value that they do not, which belongs to nobody.
type Place struct {
	// owners wrote the value itself, as opposed to something in it.
	owners []*Writer
	// children go by their FieldsV1 names: "f:" and an escaped key, or "k:" or "v:" and canonical JSON.
	children map[string]*Place
	// keys are the members by which the server tells the items of a list apart, sorted.
	keys []string
}

// Tree is the ownership of a whole object.
type Tree struct {
	*Place
	writers []*Writer
}

// Read parses managedFields. It returns nil if there are none, or if any part is malformed.
func Read(entries []Entry) *Tree {
	if len(entries) == 0 {
		return nil
	}
	arena := jsondoc.NewArena()
	defer arena.Release()
	tree, keyDoc := &Tree{Place: new(Place)}, arena.Doc()
	for _, e := range entries {
		writer := &Writer{Name: e.Manager, ByUpdate: e.Operation == "Update", BySubresource: e.Subresource != ""}
		tree.writers = append(tree.writers, writer)
		fields, err := arena.Doc().ParseWithNulls(e.Fields)
		if err != nil || !tree.add(fields, []*Writer{writer}, keyDoc) {
			return nil
		}
	}
	return tree
}

// add reads one writer's FieldsV1 for p, and reports whether that is well-formed.
// The writer comes in a slice of its own, which all that it alone owns can share.
func (p *Place) add(fields jsondoc.Node, writer []*Writer, keyDoc *jsondoc.Doc) bool {
	if fields.Kind() != jsondoc.Object {
		return false
	}
	// A value with nothing listed under it is owned. Otherwise "." says so, and sorts first.
	if fields.IsEmpty() || string(fields.First().Key()) == "." {
		if p.owners == nil {
			p.owners = writer
		} else {
			p.owners = slices.Concat(p.owners, writer)
		}
	}
	for member := range fields.Children {
		if string(member.Key()) == "." {
			continue
		}
		name, ok := p.childName(member, keyDoc)
		if !ok {
			return false
		}
		if p.children == nil {
			p.children = map[string]*Place{}
		}
		if p.children[name] == nil {
			p.children[name] = new(Place)
		}
		if !p.children[name].add(member, writer, keyDoc) {
			return false
		}
	}
	return true
}

func (p *Place) childName(member jsondoc.Node, keyDoc *jsondoc.Doc) (name string, ok bool) {
	prefix, rest, _ := bytes.Cut(member.Key(), []byte(":"))
	switch string(prefix) {
	case "f", "i":
		return string(member.Key()), true
	case "k", "v":
		key, err := keyDoc.Parse([]byte(jsondoc.Unescape(rest)))
		if err != nil {
			return "", false
		}
		for part := range key.Children {
			if at, known := slices.BinarySearch(p.keys, string(part.Key())); !known && string(prefix) == "k" {
				p.keys = slices.Insert(p.keys, at, string(part.Key()))
			}
		}
		return string(prefix) + ":" + string(key.Raw()), true
	default:
		return "", false
	}
}

// Member returns the place of the member with this escaped key.
func (p *Place) Member(key []byte) *Place {
	if p == nil {
		return nil
	}
	return p.children["f:"+string(key)]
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
