package diff

import (
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Change is one difference. Either value may be missing.
type Change struct {
	Path     string
	Old, New node
}

// Op says what happens at the path, in the words of patch.Op.
func (c Change) Op() string {
	switch {
	case !c.Old.Exists():
		return "added"
	case !c.New.Exists():
		return "removed"
	default:
		return "changed"
	}
}

// Changes lists the differences between two objects. A value that belongs to one
// writer whole is one change, and so is a keyed list that is reordered or repeats a key.
func Changes(t *schema.Type, from, to node) []Change {
	var c collector
	c.members(t, from, to)
	return c.changes
}

type collector struct {
	path    []string
	changes []Change
}

func (c *collector) members(t *schema.Type, from, to node) {
	for j := jsondoc.NewJoin(from, to); j.Next(); {
		if j.A.Equal(j.B) {
			continue
		}
		member := j.A
		if !member.Exists() {
			member = j.B
		}
		c.value(jsondoc.MemberStep(member.Name()), t.Member(j.Key), j.A, j.B)
	}
}

func (c *collector) value(step string, f *schema.Field, from, to node) {
	c.path = append(c.path, step)
	// A map or list that comes or goes with its entries is reported entry by entry.
	holds := func(kind jsondoc.Kind) bool {
		return both(kind, from, to) || f.ZeroIsUnset && from.Kind()+to.Kind() == kind && from.Exists() != to.Exists()
	}
	before := len(c.changes)
	switch t := f.Type; {
	case holds(jsondoc.Object) && !t.Atomic:
		c.members(t, from, to)
	case holds(jsondoc.List) && len(t.Keys) > 0:
		c.items(t, from.Items(), to.Items())
	}
	if len(c.changes) == before {
		c.changes = append(c.changes, Change{strings.TrimPrefix(strings.Join(c.path, ""), "."), from, to})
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
	previous := -1
	for _, item := range to {
		if at, ok := old[t.KeyOf(item)]; ok {
			if at < previous {
				return
			}
			previous = at
		}
	}
	for _, item := range from {
		if _, ok := now[t.KeyOf(item)]; !ok {
			c.value(itemStep(t, item), t.Elem, item, node{})
		}
	}
	for _, item := range to {
		var before node
		if at, ok := old[t.KeyOf(item)]; ok {
			before = from[at]
		}
		if !before.Equal(item) {
			c.value(itemStep(t, item), t.Elem, before, item)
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

func itemStep(t *schema.Type, item node) string {
	conditions := make([]fieldpath.Condition, len(t.Keys))
	for i, name := range t.Keys {
		conditions[i] = fieldpath.Condition{Name: name, Value: t.KeyPart(item, name).Text()}
	}
	return fieldpath.ItemStep(conditions)
}
