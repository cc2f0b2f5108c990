package merge

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// keyedList writes a list merged item by item, and reports whether it has any.
func (m *merger) keyedList(t *schema.Type, last, desired, live node) bool {
	last = last.Only(jsondoc.List)
	m.w.Open('[')
	if inStep(t, last, desired, live) {
		was, want := last.First(), desired.First()
		for have := range live.Children {
			m.item(t, was, want, have, have)
			was, want = was.Next(), want.Next()
		}
	} else {
		m.writeItems(t, pairItems(t, last.Items(), desired.Items(), live.Items()))
	}
	return m.w.Close(']')
}

// inStep recognises the usual case, which needs no pairing: live starts with
// desired's items, and last has no others.
func inStep(t *schema.Type, last, desired, live node) bool {
	was, have := last.First(), live.First()
	for want := range desired.Children {
		if !have.Exists() || !t.SameIdentity(want, have) {
			return false
		}
		if was.Exists() && !t.SameIdentity(was, have) {
			return false
		}
		was, have = was.Next(), have.Next()
	}
	return !was.Exists()
}

// item merges desired into base. That is the live item, or its copy from withoutKey if the item's key changes.
func (m *merger) item(t *schema.Type, last, desired, base, live node) {
	if !desired.Exists() || desired.Equal(base) {
		m.w.Value(base)
		return
	}
	m.enter(schema.Step{Item: live, List: t})
	m.value(t.Elem, last, desired, base)
	m.leave()
}

// pairing relates the items of the three lists.
type pairing struct {
	desired, live []node
	// positions gives each desired item's position in live, or schema.Unpaired for a new one.
	positions []int
	// applied gives, for each live item, what we last sent for it.
	applied []node
	// foreign marks the live items that stay as they are. Any other that no desired item pairs with goes.
	foreign []bool
}

func pairItems(t *schema.Type, last, desired, live []node) pairing {
	if t.StoredOnce {
		desired = withoutRepeats(desired)
	}
	p := pairing{
		desired: desired, live: live, positions: t.Pair(desired, live),
		applied: make([]node, len(live)), foreign: make([]bool, len(live)),
	}
	for i, at := range t.Pair(last, live) {
		if at != schema.Unpaired {
			p.applied[at] = last[i]
		}
	}
	// A port that follows its name to another number displaces the port that has that number.
	newKeys := map[string]bool{}
	for i, at := range p.positions {
		if at != schema.Unpaired && !t.SameKey(desired[i], live[at]) {
			newKeys[t.KeyOf(desired[i])] = true
		}
	}
	for at, have := range live {
		displaced := len(newKeys) > 0 && newKeys[t.KeyOf(have)]
		succeedsIt := func(want node) bool { return t.Succeeds(want, have) }
		hasSuccessor := t.Succeeds != nil && slices.ContainsFunc(desired, succeedsIt)
		p.foreign[at] = !p.applied[at].Exists() && !displaced && !hasSuccessor
	}
	for _, at := range p.positions {
		if at != schema.Unpaired {
			p.foreign[at] = false
		}
	}
	return p
}

func withoutRepeats(items []node) []node {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item node) bool {
		repeated := seen[string(item.Raw())]
		seen[string(item.Raw())] = true
		return repeated
	})
}

// writeItems writes the merged list.
//
// Items that share an identity, such as two variables with one name, pair up by their
// order alone. For the next merge to pair them in the same way, ours must keep their
// order, and a foreign one must come after all of ours.
func (m *merger) writeItems(t *schema.Type, p pairing) {
	identities := make([]string, len(p.desired))
	unwritten := map[string]int{} // how many of our items with each identity are still to be written
	previousPosition := map[string]int{}
	order := liveOrder
	if t.OrderCounts(p.desired) || t.OrderCounts(p.live) {
		order = desiredOrder
	}
	for i, item := range p.desired {
		id, at := t.IdentityOf(item), p.positions[i]
		// Live's order cannot say where a new item goes, and must not swap two items with one identity.
		if at == schema.Unpaired || at < previousPosition[id] {
			order = desiredOrder
		}
		identities[i], previousPosition[id] = id, at
		unwritten[id]++
	}
	var postponed []node
	for i, at := range weave(p.positions, p.foreign, order) {
		if i != schema.Unpaired {
			unwritten[identities[i]]--
			m.ourItem(t, p, i, at)
			continue
		}
		have := p.live[at]
		if unwritten[t.KeyOf(have)] > 0 || unwritten[t.IdentityOf(have)] > 0 {
			postponed = append(postponed, have)
		} else {
			m.w.Value(have)
		}
	}
	for _, item := range postponed {
		m.w.Value(item)
	}
}

// ourItem writes the desired item at position i, merged into the live one at position at if there is one.
func (m *merger) ourItem(t *schema.Type, p pairing, i, at int) {
	want := p.desired[i]
	switch {
	case at == schema.Unpaired:
		m.w.Value(want)
	case t.SameKey(want, p.live[at]):
		m.item(t, p.applied[at], want, p.live[at], p.live[at])
	default:
		m.item(t, p.applied[at], want, withoutKey(t, p.live[at]), p.live[at])
	}
}

// withoutKey prepares a live item to take another key. It keeps what was
// allocated to it, such as a node port, and loses the defaults of the old key.
func withoutKey(t *schema.Type, item node) node {
	var w jsondoc.Writer
	w.Open('{')
	for member := range item.Only(jsondoc.Object).Children {
		isKey := slices.Contains(t.Keys, string(member.Key()))
		isDefault := t.Item().Member(member.Key()).DefaultIn(item).Equal(member)
		if !isKey && !isDefault {
			w.Member(member)
		}
	}
	w.Close('}')
	return jsondoc.MustParse(w.Buf)
}
