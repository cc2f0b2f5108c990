package diff

import (
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// TakeBack writes the object to with some of its changes undone. They must come from Changes(t, from, to).
func TakeBack(w *jsondoc.Writer, t *schema.Type, from, to node, changes []Change) {
	u := undoer{w, make(map[[2]node]bool, len(changes))}
	for _, c := range changes {
		u.undone[[2]node{c.Old, c.New}] = true
	}
	u.value(t, from, to)
}

type undoer struct {
	w *jsondoc.Writer
	// undone tells a change by its nodes, each of which is one place in one document.
	undone map[[2]node]bool
}

// value writes a value, and reports whether there is one.
func (u undoer) value(t *schema.Type, from, to node) bool {
	kind := to.Or(from).Kind()
	var filled bool
	switch {
	case u.undone[[2]node{from, to}]:
		return u.w.Value(from)
	case from.Equal(to):
		return u.w.Value(to)
	case kind == jsondoc.Object:
		filled = u.members(t, from, to)
	case kind == jsondoc.List && len(t.Keys) > 0:
		filled = u.items(t, from.Items(), to.Items())
	default:
		return u.w.Value(to)
	}
	// A container that was only to come with its entries does not come without them.
	staysEvenIfEmpty := to.Exists() && (from.Exists() || to.IsEmpty())
	return filled || staysEvenIfEmpty
}

func (u undoer) members(t *schema.Type, from, to node) bool {
	u.w.Open('{')
	for j := jsondoc.NewJoin(from, to); j.Next(); {
		mark := u.w.Mark()
		u.w.Key(j.Key)
		if !u.value(t.Member(j.Key).Type, j.A, j.B) {
			u.w.Rewind(mark)
		}
	}
	return u.w.Close('}')
}

func (u undoer) items(t *schema.Type, from, to []node) bool {
	u.w.Open('[')
	next := 0 // the items of from before this one have been seen
	restoreUpTo := func(end int) {
		for ; next < end; next++ {
			if u.undone[[2]node{from[next], {}}] {
				u.w.Value(from[next])
			}
		}
	}
	old, _ := placesByKey(t, from)
	for _, item := range to {
		var before node
		if at, found := old[t.KeyOf(item)]; found {
			restoreUpTo(at)
			before = from[at]
		}
		mark := u.w.Mark()
		if !u.value(t.Item(), before, item) {
			u.w.Rewind(mark)
		}
	}
	restoreUpTo(len(from))
	return u.w.Close(']')
}
