package schema

import (
	"reflect"
	"sync"
)

// The linked k8s.io/api may be newer than builtin.txt. The merge compares a field that the table lacks without
// a schema, so that its answers do not depend on that version. A strategic merge patch cannot do the same: the
// server merges the lists in such a field by the tags of the Go type, whatever the sender knows of them.

// forPatchKey is where an object's Type keeps the one that ForPatch returns. No kind can have a member of this name.
const forPatchKey = "$patch"

// ForPatch returns the Type of a whole object as a strategic merge patch must see it.
func (t *Type) ForPatch() *Type {
	if f := t.Fields[forPatchKey]; f != nil {
		return f.Type
	}
	return t
}

var linkedRoots sync.Map // reflect.Type of a kind in the table to its *Root

// linkedRoot returns a kind of the table as its linked Go type completes it.
func linkedRoot(root *Root, goType reflect.Type) *Root {
	cached, found := linkedRoots.Load(goType)
	if !found {
		linked := *root
		linked.Type = root.Type.patchedAs(Linked(goType))
		cached, _ = linkedRoots.LoadOrStore(goType, &linked)
	}
	return cached.(*Root)
}

// patchedAs returns the Type of an object whose ForPatch has the patch strategies of the fields that only linked knows.
func (t *Type) patchedAs(linked *Type) *Type {
	completed := completer{}.complete(t, linked)
	if completed == t {
		return t
	}
	t = t.clone()
	t.Fields[forPatchKey] = &Field{Key: forPatchKey, Type: completed}
	return t
}

// CompletedBy returns a built-in struct of the table with the fields that only its linked Go type has.
func (t *Type) CompletedBy(goType reflect.Type) *Type {
	// Without a catalog the reader looks inside the structs that the table has too.
	linked := goReader{catalog: new(catalog), builtIn: true, seen: map[reflect.Type]*Type{}}.read(goType)
	return completer{}.complete(t, linked)
}

// completer remembers its answers, which also ends the walk of a recursive type.
type completer map[[2]*Type]*Type

// complete returns t itself if linked has nothing to add, and otherwise copies what lies on the way to each addition.
func (c completer) complete(t, linked *Type) *Type {
	pair := [2]*Type{t, linked}
	if done := c[pair]; done != nil {
		return done
	}
	c[pair] = t
	switch {
	case t.Kind == Struct:
		for key, theirs := range linked.Fields {
			if f := c.field(t.Field(key), theirs); f != t.Field(key) {
				c[pair] = c[pair].clone()
				c[pair].Fields[key] = f
			}
		}
	case t.Elem != nil && linked.Elem != nil:
		if elem := c.field(t.Elem, linked.Elem); elem != t.Elem {
			c[pair] = t.clone()
			c[pair].Elem = elem
		}
	}
	return c[pair]
}

func (c completer) field(ours, linked *Field) *Field {
	if !ours.Known() {
		return linked
	}
	if t := c.complete(ours.Type, linked.Type); t != ours.Type {
		completed := *ours
		completed.Type = t
		return &completed
	}
	return ours
}
