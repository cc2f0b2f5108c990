package merge

import (
	"iter"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// An option hides a value by removing or rewriting it in a copy of both objects. Merging those copies would lose the
// hidden values, since a list may be sent whole. So Mask puts live's hidden values into desired, and that is merged.

// View is a value as it is, and as the caller's options left it.
type View struct{ Full, Filtered node }

func (v View) untouched() bool { return v.Full.Equal(v.Filtered) }

// holds reports whether each side that exists has this kind.
func (v View) holds(kind jsondoc.Kind) bool {
	return (!v.Full.Exists() || v.Full.Kind() == kind) && (!v.Filtered.Exists() || v.Filtered.Kind() == kind)
}

// Mask writes desired with live's value wherever the options removed or rewrote
// one. Merging the result into the full live object leaves those values alone.
func (r Rules) Mask(w *jsondoc.Writer, desired, live View) {
	masker{rules: r, w: w}.maskObject(r.Root.Type, desired, live)
}

// masker holds the state of one call of Mask.
type masker struct {
	rules Rules
	w     *jsondoc.Writer
}

// mask writes one masked value, and reports whether there is one.
func (m masker) mask(t *schema.Type, desired, live View) bool {
	switch {
	case desired.untouched() && live.untouched():
		return m.w.Value(desired.Full)
	case desired.Filtered.Equal(live.Filtered): // both removed, or made equal
		return m.w.Value(live.Full)
	case desired.holds(jsondoc.Object) && live.holds(jsondoc.Object):
		return m.maskObject(t, desired, live) || wantsEmpty(desired, live)
	case desired.holds(jsondoc.List) && live.holds(jsondoc.List):
		return m.maskList(t, desired, live) || wantsEmpty(desired, live)
	case desired.Filtered.Exists() && live.Filtered.Exists() && !live.untouched():
		// An option that rewrites live to compare it, and still finds a difference,
		// is normalising. Keeping live here would hide every real change.
		return m.w.Value(desired.Full)
	default:
		return m.w.Value(live.Full)
	}
}

// wantsEmpty reports whether a container that masking left empty is still desired.
func wantsEmpty(desired, live View) bool {
	return desired.Full.Exists() && (desired.untouched() || live.Full.Exists())
}

func (m masker) maskObject(t *schema.Type, desired, live View) bool {
	m.w.Open('{')
	rivals := rivalArms(t, desired.Filtered)
	wants, haves := desired.Filtered.Cursor(), live.Filtered.Cursor()
	for j := jsondoc.NewJoin(desired.Full, live.Full); j.Next(); {
		if !j.A.Exists() && slices.Contains(rivals, string(j.Key)) {
			continue // the server would refuse both arms
		}
		f, mark := t.Member(j.Key), m.w.Mark()
		if f.ServerIgnores(desired.Full) {
			// The server ignores it because of a sibling. If that is masked, desired's value must not start to count.
			m.w.Member(j.B)
			continue
		}
		m.w.Key(j.Key)
		if !m.mask(f.Type, View{j.A, wants.Seek(j.Key)}, View{j.B, haves.Seek(j.Key)}) {
			m.w.Rewind(mark)
		}
	}
	return m.w.Close('}')
}

func (m masker) maskList(t *schema.Type, desired, live View) bool {
	wants, haves := itemViews(t, desired), itemViews(t, live)
	if !t.Keyed() { // without a key, an item that an option removed cannot be paired with a live one
		wants = slices.DeleteFunc(wants, func(v View) bool { return !v.Filtered.Exists() })
	}
	hidden := make([]bool, len(haves)) // the live items that an option removed from either side
	for at, have := range haves {
		hidden[at] = !have.Filtered.Exists()
	}
	var compared []View // the desired items that are not hidden
	var positions []int // the position in live of each
	for i, at := range m.rules.pairViews(t, wants, haves) {
		switch {
		case wants[i].Filtered.Exists() && (at == schema.Unpaired || !hidden[at]):
			compared, positions = append(compared, wants[i]), append(positions, at)
		case at != schema.Unpaired:
			hidden[at] = true
		}
	}
	m.w.Open('[')
	for i, at := range weave(positions, hidden, desiredOrder) {
		mark := m.w.Mark()
		switch {
		case i == schema.Unpaired:
			m.w.Value(haves[at].Full)
		case at == schema.Unpaired:
			m.w.Value(compared[i].Full) // a new item has no live values to keep
		case !m.mask(t.Item(), compared[i], haves[at]):
			m.w.Rewind(mark)
		}
	}
	return m.w.Close(']')
}

// itemViews finds what became of each item of a list.
func itemViews(t *schema.Type, list View) []View {
	full, filtered := list.Full.Items(), list.Filtered.Items()
	views := make([]View, len(full))
	for i, item := range full {
		views[i].Full = item
	}
	if t.Keyed() {
		for i, item := range t.Counterparts(full, filtered) {
			views[i].Filtered = item
		}
		return views
	}
	// Options keep the order. So an item is the next filtered one if it looks like it,
	// or if too few items are left for it to have been removed.
	for i, item := range full {
		removable := len(full)-i > len(filtered)
		if len(filtered) > 0 && (!removable || isPartOf(filtered[0], item)) {
			views[i].Filtered, filtered = filtered[0], filtered[1:]
		}
	}
	return views
}

// isPartOf reports whether part could be whole with some members removed.
func isPartOf(part, whole node) bool {
	if part.Kind() != jsondoc.Object || whole.Kind() != jsondoc.Object {
		return part.Equal(whole)
	}
	for j := jsondoc.NewJoin(part, whole); j.Next(); {
		if j.A.Exists() && !isPartOf(j.A, j.B) {
			return false
		}
	}
	return true
}

// pairViews returns the position in haves of each of wants, or schema.Unpaired.
func (r Rules) pairViews(t *schema.Type, wants, haves []View) []int {
	if !t.Keyed() {
		return r.pairByLooks(t, wants, haves)
	}
	full := func(views []View) (items []node) {
		for _, v := range views {
			items = append(items, v.Full)
		}
		return items
	}
	return t.Pair(full(wants), full(haves))
}

// pairByLooks pairs items that have no keys, so that an ignored member follows its
// item when that moves. Each pairs with the nearest live item that compares the same.
func (r Rules) pairByLooks(t *schema.Type, wants, haves []View) []int {
	var candidates []int // the positions of the live items that options left
	for at, have := range haves {
		if have.Filtered.Exists() {
			candidates = append(candidates, at)
		}
	}
	positions := slices.Repeat([]int{schema.Unpaired}, len(wants))
	taken := make([]bool, len(candidates))
	nothingMoved := len(wants) == len(candidates)
	for i, want := range wants {
		for k := range nearestFirst(i, len(candidates)) {
			if !taken[k] && r.same(t.Item(), notExtended, node{}, want.Filtered, haves[candidates[k]].Filtered) {
				positions[i], taken[k] = candidates[k], true
				nothingMoved = nothingMoved && k == i
				break
			}
		}
	}
	if nothingMoved { // an item that differs is then the old one, edited
		return candidates
	}
	return positions
}

// nearestFirst yields i, i-1, i+1, i-2 and so on, from 0 to below n. It stops at a
// fixed distance, or a long list would take quadratic time.
func nearestFirst(i, n int) iter.Seq[int] {
	const farthest = 64
	return func(yield func(int) bool) {
		for distance := range farthest {
			for _, k := range []int{i + distance, i - distance - 1} {
				if k >= 0 && k < n && !yield(k) {
					return
				}
			}
		}
	}
}
