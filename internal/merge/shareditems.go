package merge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// sharedItems is a live list-map or set, as managedFields describe it.
type sharedItems struct {
	items  []node
	owners []*ownership.FieldSet
	// keys name the members that identify an item. A set has none.
	keys []string
}

func readShared(fields *ownership.FieldSet, live node) sharedItems {
	list := sharedItems{items: live.Items(), keys: fields.ItemKeys()}
	for _, item := range list.items {
		list.owners = append(list.owners, fields.Item(item))
	}
	return list
}

func (l sharedItems) isSet() bool { return l.keys == nil }

func (l sharedItems) isOurs(at int) bool {
	return l.owners[at].TouchedBy(func(w *ownership.Writer) bool { return w.Ours })
}

// oursFirst returns every position, starting with those of the items that we have a part in.
func (l sharedItems) oursFirst() []int {
	var ours, rest []int
	for at := range l.items {
		if l.isOurs(at) {
			ours = append(ours, at)
		} else {
			rest = append(rest, at)
		}
	}
	return append(ours, rest...)
}

// applied returns what we last sent for each live item, and the position of each item of last.
func (l sharedItems) applied(last []node) (sent []node, positions []int) {
	sent = make([]node, len(l.items))
	positions = l.pair(last, l.oursFirst(), nil)
	for i, at := range positions {
		if at != schema.Unpaired {
			sent[at] = last[i]
		}
	}
	return sent, positions
}

// foreign returns the positions of the items that stay as they are: those that we neither want, nor
// applied, nor own alone. That includes what admission added, which belongs to nobody.
func (l sharedItems) foreign(wanted []int, applied []node) (positions []int) {
	isWanted := make(map[int]bool, len(wanted))
	for _, at := range wanted {
		isWanted[at] = true
	}
	for at, owners := range l.owners {
		oursAlone := l.isOurs(at) && !owners.TouchedBy(ownership.Other)
		if !isWanted[at] && !applied[at].Exists() && !oursAlone {
			positions = append(positions, at)
		}
	}
	return positions
}

// pair returns for each of our items its own position among the candidates, or schema.Unpaired.
// Earlier candidates are preferred. Applied, which may be nil, is what we last sent for each live item.
func (l sharedItems) pair(ours []node, candidates []int, applied []node) []int {
	positions := slices.Repeat([]int{schema.Unpaired}, len(ours))
	taken := make([]bool, len(l.items))
	// match pairs ours[i], for each i in which, with the first free candidate whose item in others has the same key.
	match := func(key itemKey, which []int, others []node) {
		free := map[string][]int{}
		for _, at := range candidates {
			if !taken[at] && others[at].Exists() {
				text := key.of(others[at])
				free[text] = append(free[text], at)
			}
		}
		for _, i := range which {
			text := key.of(ours[i])
			if positions[i] == schema.Unpaired && len(free[text]) > 0 {
				positions[i], free[text] = free[text][0], free[text][1:]
				taken[positions[i]] = true
			}
		}
	}
	all := make([]int, len(ours))
	for i := range all {
		all[i] = i
	}
	match(l.wholeKey(), all, l.items)
	if applied != nil {
		match(l.wholeKey(), all, applied)
	}
	// The server may have defaulted a key that our item leaves out, so that matches any value.
	for _, group := range l.byGivenKey(ours, positions) {
		match(group.key, group.items, l.items)
	}
	return positions
}

// itemKey holds the paths of the values by which items are compared. The empty path is the item itself.
type itemKey [][]string

func (k itemKey) of(item node) string {
	var text []byte
	for _, path := range k {
		text = append(append(text, item.At(path...).Raw()...), 0)
	}
	return string(text)
}

func (l sharedItems) wholeKey() (key itemKey) {
	if l.isSet() {
		return itemKey{nil}
	}
	for _, name := range l.keys {
		key = append(key, []string{name})
	}
	return key
}

// givenKey returns the part of the key that an object spells out. In a set, all its values are its key.
func (l sharedItems) givenKey(item node) itemKey {
	if l.isSet() {
		return valuePaths(nil, item)
	}
	return slices.DeleteFunc(l.wholeKey(), func(path []string) bool { return isLeftOut(item.At(path...)) })
}

func isLeftOut(value node) bool { return !value.Exists() || value.Kind() == jsondoc.Null }

// valuePaths returns the path of each value under an object that is not an object itself.
func valuePaths(path []string, value node) (paths itemKey) {
	if value.Kind() != jsondoc.Object {
		return itemKey{path}
	}
	for member := range value.Children {
		if !isLeftOut(member) {
			paths = append(paths, valuePaths(append(slices.Clip(path), string(member.Key())), member)...)
		}
	}
	return paths
}

// keyGroup lists those of our items that spell out the same part of the key, so that one index serves them all.
type keyGroup struct {
	key   itemKey
	items []int
}

// byGivenKey groups the objects that are still unpaired. Those that spell out more of
// the key come first, as they have fewer matches to choose from.
func (l sharedItems) byGivenKey(ours []node, positions []int) []keyGroup {
	groups := map[string]keyGroup{}
	for i, item := range ours {
		if positions[i] == schema.Unpaired && item.Kind() == jsondoc.Object {
			key := l.givenKey(item)
			name := fmt.Sprintf("%q", key)
			groups[name] = keyGroup{key, append(groups[name].items, i)}
		}
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b keyGroup) int {
		return cmp.Or(len(b.key)-len(a.key), a.items[0]-b.items[0])
	})
}

// withLiveKey returns our item with the key of the live one that it pairs with.
func (l sharedItems) withLiveKey(item node, at int) node {
	if l.isSet() {
		return l.items[at]
	}
	for _, name := range l.keys {
		item = jsondoc.With(item, l.items[at].Get(name).Raw(), jsondoc.Unescape([]byte(name)))
	}
	return item
}
