package diff

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/change"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Change is one difference. Either value may be missing.
type Change struct {
	Path     schema.Path
	Field    *schema.Field
	Old, New node
}

// Op says what happens at the path.
func (c Change) Op() change.Op {
	switch {
	case !c.Old.Exists():
		return change.Added
	case !c.New.Exists():
		return change.Removed
	default:
		return change.Changed
	}
}

// Changes lists the differences between two objects. A value that belongs to one
// writer whole is one change, and so is a keyed list that is reordered or repeats a key.
func Changes(t *schema.Type, from, to node) []Change {
	var c collector
	c.members(t, from, to)
	return c.changes
}

// longestPath is the depth at which a value counts as one change, whatever it holds. Each change has its own
// copy of its path, so thousands of them under thousands of levels would take gigabytes.
const longestPath = 100

type collector struct {
	path    schema.Path
	changes []Change
}

func (c *collector) members(t *schema.Type, from, to node) {
	for j := jsondoc.NewJoin(from, to); j.Next(); {
		if !j.A.Equal(j.B) {
			c.value(schema.Step{Key: j.Key}, t.Member(j.Key), j.A, j.B)
		}
	}
}

func (c *collector) value(step schema.Step, f *schema.Field, from, to node) {
	c.path = append(c.path, step)
	kind := from.Or(to).Kind()
	// Where an empty map or list is the same as none, its coming or going is that of its entries.
	comesOrGoes := f.ZeroIsUnset && from.Exists() != to.Exists()
	before := len(c.changes)
	switch t := f.Type; {
	case len(c.path) == longestPath:
	case from.Kind() != to.Kind() && !comesOrGoes:
	case kind == jsondoc.Object && !t.Atomic:
		c.members(t, from, to)
	case kind == jsondoc.List && len(t.Keys) > 0:
		c.items(t, from.Items(), to.Items())
	}
	if described := len(c.changes) > before; !described {
		c.changes = append(c.changes, Change{slices.Clone(c.path), f, from, to})
	}
	c.path = c.path[:len(c.path)-1]
}

// items reports nothing when only the whole list can describe the change.
func (c *collector) items(t *schema.Type, from, to []node) {
	old, uniqueBefore := placesByKey(t, from)
	now, uniqueAfter := placesByKey(t, to)
	if !uniqueBefore || !uniqueAfter {
		return
	}
	olds, previous := make([]node, len(to)), -1
	for i, item := range to {
		if at, ok := old[t.KeyOf(item)]; ok {
			if reordered := at < previous; reordered {
				return
			}
			olds[i], previous = from[at], at
		}
	}
	for _, item := range from {
		if _, ok := now[t.KeyOf(item)]; !ok {
			c.value(schema.Step{Item: item, List: t}, t.Elem, item, node{})
		}
	}
	for i, item := range to {
		if !olds[i].Equal(item) {
			c.value(schema.Step{Item: olds[i].Or(item), List: t}, t.Elem, olds[i], item)
		}
	}
}

func placesByKey(t *schema.Type, items []node) (places map[string]int, unique bool) {
	places = make(map[string]int, len(items))
	for i, item := range items {
		if item.Kind() != jsondoc.Object {
			return nil, false
		}
		places[t.KeyOf(item)] = i
	}
	return places, len(places) == len(items)
}
