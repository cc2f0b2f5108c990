package merge

import (
	"iter"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

const unpaired = -1

// pair returns, for each item, its place among others or unpaired. A label
// outranks a key, and the nth item with a key pairs with the nth other that has it.
func pair(t *schema.Type, items, others []node) []int {
	if len(items) == 0 {
		return nil
	}
	places := slices.Repeat([]int{unpaired}, len(items))
	taken := make([]bool, len(others))
	match := func(keyOf func(node) string) {
		first, next := make(map[string]int, len(others)), make([]int, len(others)) // places, plus one
		for at, other := range slices.Backward(others) {
			if key := keyOf(other); !taken[at] && key != "" {
				first[key], next[at] = at+1, first[key]
			}
		}
		for i, item := range items {
			key := keyOf(item)
			if at := first[key] - 1; places[i] == unpaired && at != unpaired {
				places[i], taken[at], first[key] = at, true, next[at]
			}
		}
	}
	if t.Label != "" {
		// Exact matches come first, so that labels which repeat cannot cross them.
		match(func(item node) string {
			if labelOf(t, item) == "" {
				return ""
			}
			return identityOf(t, item)
		})
		match(func(item node) string { return labelOf(t, item) })
	}
	match(t.KeyOf)
	return places
}

func identityOf(t *schema.Type, item node) string {
	if t.Label == "" {
		return t.KeyOf(item)
	}
	return t.KeyOf(item) + labelOf(t, item)
}

func labelOf(t *schema.Type, item node) string {
	label := item.Get(t.Label).Text()
	if item.Kind() != jsondoc.Object || label == "" && !t.EmptyLabelCounts {
		return ""
	}
	return "=" + label
}

// weave yields the order of a merged list, as pairs of an index into the caller's
// items and a place in the live list, either of which may be unpaired. Foreign
// live items stay among their neighbours. Unless reorder is set, so does every item.
func weave(places []int, foreign []bool, reorder bool) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		order := make([]int, len(places))
		for i := range order {
			order[i] = i
		}
		if !reorder {
			slices.SortFunc(order, func(a, b int) int { return places[a] - places[b] })
		}
		at := 0
		foreignUpTo := func(end int) bool {
			for ; at < end; at++ {
				if foreign[at] && !yield(unpaired, at) {
					return false
				}
			}
			return true
		}
		// What was put ahead of all the caller's items stays ahead.
		if !foreignUpTo(slices.Index(foreign, false)) {
			return
		}
		for _, i := range order {
			if !foreignUpTo(places[i]) || !yield(i, places[i]) {
				return
			}
		}
		foreignUpTo(len(foreign))
	}
}
