package merge

import (
	"iter"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// itemOrder says which list decides the order of our items.
type itemOrder uint8

const (
	liveOrder itemOrder = iota
	desiredOrder
)

// weave puts our items and the foreign ones into one order, in which each foreign item stays among its neighbours.
// Positions gives the position in live of each of our items, and foreign marks the live items that stay as they are.
//
// For each item it yields the position in desired and the position in live. The first is schema.Unpaired for a
// foreign item, and the second for a new one.
func weave(positions []int, foreign []bool, order itemOrder) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		ours := make([]int, len(positions))
		for i := range ours {
			ours[i] = i
		}
		if order == liveOrder {
			slices.SortFunc(ours, func(a, b int) int { return positions[a] - positions[b] })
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
		// What was put ahead of all our items stays ahead.
		firstOfOurs := slices.IndexFunc(foreign, func(isForeign bool) bool { return !isForeign })
		if !foreignUpTo(firstOfOurs) {
			return
		}
		for _, i := range ours {
			if !foreignUpTo(positions[i]) || !yield(i, positions[i]) {
				return
			}
		}
		foreignUpTo(len(foreign))
	}
}
