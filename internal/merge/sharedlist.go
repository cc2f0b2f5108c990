package merge

import (
	"bytes"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Without a schema a list is ours whole. But the server has the schema, and its managedFields
// list the items of a list-map or a set one by one. So another writer's items can be spared.

// lacksSchema reports whether nothing but a Go type, if that, describes the kind.
func (r Rules) lacksSchema() bool { return !r.Root.BuiltIn && !r.Root.FromCRD }

// isSharedList reports whether live, at m.path, is a list without a schema in whose items another writer has a part.
func (m *merger) isSharedList(live node) bool {
	if !m.rules.lacksSchema() || live.Kind() != jsondoc.List {
		return false
	}
	owners := m.managedFields.Owners()
	return owners != nil && owners.At(m.path).ItemsTouchedBy(ownership.Other)
}

// sharedList writes desired's items and then other writers', and reports whether there are any.
// Nothing says that the order has a meaning, so a list in which our items need no change stays as it is.
func (m *merger) sharedList(t *schema.Type, last, desired, live node) bool {
	list, wants := readShared(m.managedFields.Owners().At(m.path), live), desired.Items()
	keyed := &schema.Type{Kind: schema.List, Elem: t.Element(), ListRules: schema.ListRules{Keys: list.keys}}
	applied, lastPositions := list.applied(last.Items())
	positions := list.pair(wants, list.oursFirst(), applied)
	foreign := list.foreign(positions, applied)
	// A rival is a foreign item whose key matches as much of the key as one of our items spells out.
	rivals := list.pair(wants, foreign, nil)

	differsFromLast := last.Exists() && !slices.Equal(positions, lastPositions)
	weReordered := !list.isSet() && differsFromLast && !slices.IsSorted(positions)
	changed := weReordered || len(wants)+len(foreign) != len(list.items)
	start := m.w.Mark()
	m.w.Open('[')
	for i, want := range wants {
		at, mark := positions[i], m.w.Mark()
		if at == schema.Unpaired {
			m.w.Value(want)
			changed = true
			continue
		}
		if rivals[i] != schema.Unpaired {
			// The server might default the rest of the key to the rival's, and then refuse the duplicate.
			want = list.withLiveKey(want, at)
		}
		m.sharedItem(keyed, list.owners[at], applied[at], want, list.items[at])
		written := bytes.TrimPrefix(m.w.Buf[mark:], []byte(","))
		changed = changed || !bytes.Equal(written, list.items[at].Raw())
	}
	for _, at := range foreign {
		m.w.Value(list.items[at])
	}
	filled := m.w.Close(']')
	if !changed {
		m.w.Rewind(start)
		m.w.Value(live)
	}
	return filled
}

// sharedItem merges one of our items. It is ours whole, as in any list without a schema,
// unless another writer has a part in it.
func (m *merger) sharedItem(t *schema.Type, owners *ownership.FieldSet, last, desired, live node) {
	switch {
	case t.Keyed() && owners.TouchedBy(ownership.Other):
		m.item(t, last, desired, live, live)
	case m.rules.same(t.Item(), notExtended, last, desired, live):
		m.w.Value(live)
	default:
		m.w.Value(desired)
	}
}

// othersItems writes what is left of a shared list that desired does not have.
// If nothing is, it writes nothing and reports false.
func (m *merger) othersItems(t *schema.Type, last, live node) bool {
	mark := m.w.Mark()
	if m.sharedList(t, last, node{}, live) {
		return true
	}
	m.w.Rewind(mark)
	return false
}
