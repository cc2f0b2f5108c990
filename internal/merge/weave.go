package merge

import (
	"iter"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// weave yields the order of a merged list, as pairs of an index into the caller's
// items and a place in the live list, either of which may be schema.Unpaired. Foreign
// live items stay among their neighbours. Unless inOurOrder is set, so does every item.
func weave(places []int, foreign []bool, inOurOrder bool) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		order := make([]int, len(places))
		for i := range order {
			order[i] = i
		}
		if !inOurOrder {
			slices.SortFunc(order, func(a, b int) int { return places[a] - places[b] })
		}
		at := 0
		foreignUpTo := func(end int) bool {
			for ; at < end; at++ {
				if foreign[at] && !yield(schema.Unpaired, at) {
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
