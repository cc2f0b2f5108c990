package merge

import (
	"iter"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// View is a value as it is, and as the caller's options left it.
type View struct{ Full, Filtered node }

func (v View) untouched() bool { return v.Full.Equal(v.Filtered) }

// holds reports whether each side that exists has this kind.
func (v View) holds(kind jsondoc.Kind) bool {
	return (!v.Full.Exists() || v.Full.Kind() == kind) && (!v.Filtered.Exists() || v.Filtered.Kind() == kind)
}

// Mask writes desired with live's value in every place that options removed or
// rewrote. Merging the result into the full live object leaves those places alone.
func (r Rules) Mask(w *jsondoc.Writer, desired, live View) {
	m := merger{Rules: r, w: w}
	m.maskObject(r.Type, desired, live)
}

// mask writes one masked value, and reports whether there is one.
func (m *merger) mask(t *schema.Type, desired, live View) bool {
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

func (m *merger) maskObject(t *schema.Type, desired, live View) bool {
	m.w.Open('{')
	rivals := rivalArms(t, desired.Filtered)
	wants, haves := desired.Filtered.Cursor(), live.Filtered.Cursor()
	for j := jsondoc.NewJoin(desired.Full, live.Full); j.Next(); {
		if !j.A.Exists() && slices.Contains(rivals, string(j.Key)) {
			continue // the server would refuse both arms
		}
		f, mark := t.Member(j.Key), m.w.Mark()
		if f.ServerIgnores(desired.Full) {
			m.w.Member(j.B) // it must not come into force because what outranks it is masked
			continue
		}
		m.w.Key(j.Key)
		if !m.mask(f.Type, View{j.A, wants.Seek(j.Key)}, View{j.B, haves.Seek(j.Key)}) {
			m.w.Rewind(mark)
		}
	}
	return m.w.Close('}')
}

func (m *merger) maskList(t *schema.Type, desired, live View) bool {
	wants := slices.DeleteFunc(itemViews(t, desired), func(v View) bool { return !v.Filtered.Exists() && !t.Keyed() })
	haves := itemViews(t, live)
	hidden := make([]bool, len(haves)) // the live items that an option removed from either side
	for at, have := range haves {
		hidden[at] = !have.Filtered.Exists()
	}
	var compared []View
	var places []int
	for i, at := range m.pairViews(t, wants, haves) {
		switch {
		case wants[i].Filtered.Exists() && (at == schema.Unpaired || !hidden[at]):
			compared, places = append(compared, wants[i]), append(places, at)
		case at != schema.Unpaired:
			hidden[at] = true
		}
	}
	m.w.Open('[')
	for i, at := range weave(places, hidden, true) {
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

// pairViews returns the place in haves of each of wants, or schema.Unpaired.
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
	var candidates []int // the places of the live items that options left
	for at, have := range haves {
		if have.Filtered.Exists() {
			candidates = append(candidates, at)
		}
	}
	places, taken := slices.Repeat([]int{schema.Unpaired}, len(wants)), make([]bool, len(candidates))
	nothingMoved := len(wants) == len(candidates)
	for i, want := range wants {
		for k := range nearestFirst(i, len(candidates)) {
			if !taken[k] && r.same(t.Item(), false, node{}, want.Filtered, haves[candidates[k]].Filtered) {
				places[i], taken[k], nothingMoved = candidates[k], true, nothingMoved && k == i
				break
			}
		}
	}
	if nothingMoved { // an item that differs is then the old one, edited
		return candidates
	}
	return places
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
