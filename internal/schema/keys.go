package schema

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// KeyPart returns one part of an item's key, with its default filled in.
func (t *Type) KeyPart(item jsondoc.Node, name string) jsondoc.Node {
	return t.orDefault(item.Get(name), item, name)
}

func (t *Type) orDefault(part, item jsondoc.Node, name string) jsondoc.Node {
	if !part.IsBlank() {
		return part
	}
	if f := t.Item().Field(name); f.Unset(part) {
		return f.DefaultIn(item)
	}
	return part
}

// SameKey reports whether two items of a keyed list have the same key.
func (t *Type) SameKey(a, b jsondoc.Node) bool {
	if equal := a.Equal(b); equal || t.Set || a.Kind() != jsondoc.Object || b.Kind() != jsondoc.Object {
		return equal
	}
	for _, name := range t.Keys {
		if x, y := a.Get(name), b.Get(name); !x.Equal(y) && !t.orDefault(x, a, name).Equal(t.orDefault(y, b, name)) {
			return false
		}
	}
	return true
}

// SameIdentity reports whether two items have both the same key and the same label.
func (t *Type) SameIdentity(a, b jsondoc.Node) bool {
	return t.SameKey(a, b) && t.sameLabel(a, b)
}

func (t *Type) sameLabel(a, b jsondoc.Node) bool {
	return t.Label == "" || a.Get(t.Label).Equal(b.Get(t.Label))
}

// KeyOf returns text that items share exactly when SameKey holds.
func (t *Type) KeyOf(item jsondoc.Node) string {
	if t.Set || item.Kind() != jsondoc.Object {
		return string(item.Raw())
	}
	key := make([]byte, 0, 64)
	for _, name := range t.Keys {
		key = append(append(key, 0), t.KeyPart(item, name).Raw()...)
	}
	return string(key)
}

// IdentityOf returns text that items share when both their keys and their labels are the same.
func (t *Type) IdentityOf(item jsondoc.Node) string { return t.KeyOf(item) + t.labelOf(item) }

// labelOf returns "" for an item that has no label to go by.
func (t *Type) labelOf(item jsondoc.Node) string {
	if t.Label == "" || item.Kind() != jsondoc.Object {
		return ""
	}
	label := item.Get(t.Label).Text()
	if label == "" && !t.EmptyLabelCounts {
		return ""
	}
	return "=" + label
}

// Unpaired is the position of an item that has no counterpart.
const Unpaired = -1

// Pair returns, for each item, its position among others or Unpaired. A label
// outranks a key, and the nth item with a key pairs with the nth other that has it.
func (t *Type) Pair(items, others []jsondoc.Node) []int {
	if len(items) == 0 {
		return nil
	}
	positions := slices.Repeat([]int{Unpaired}, len(items))
	taken := make([]bool, len(others))
	match := func(keyOf func(jsondoc.Node) string) {
		// The free positions with one key form a chain: first has its head, and next its links.
		first, next := make(map[string]int, len(others)), make([]int, len(others))
		head := func(key string) int {
			if at, found := first[key]; found {
				return at
			}
			return Unpaired
		}
		for at, other := range slices.Backward(others) {
			if taken[at] {
				continue
			}
			if key := keyOf(other); key != "" {
				first[key], next[at] = at, head(key)
			}
		}
		for i, item := range items {
			if positions[i] != Unpaired {
				continue
			}
			key := keyOf(item)
			if at := head(key); at != Unpaired {
				positions[i], taken[at], first[key] = at, true, next[at]
			}
		}
	}
	if t.Label != "" {
		// Exact matches come first, so that labels which repeat cannot cross them.
		match(func(item jsondoc.Node) string {
			if t.labelOf(item) == "" {
				return ""
			}
			return t.IdentityOf(item)
		})
		match(t.labelOf)
	}
	match(t.KeyOf)
	return positions
}

// Counterparts returns, for each item, the one among others that pairs with it, or the zero Node.
func (t *Type) Counterparts(items, others []jsondoc.Node) []jsondoc.Node {
	found := make([]jsondoc.Node, len(items))
	for i, at := range t.Pair(items, others) {
		if at != Unpaired {
			found[i] = others[at]
		}
	}
	return found
}
