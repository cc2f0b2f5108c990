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
	if !inStep(t, last, desired, live) {
		m.pairedItems(t, last.Items(), desired.Items(), live.Items())
		return m.w.Close(']')
	}
	was, want := last.First(), desired.First()
	for have := range live.Children {
		m.item(t, was, want, have)
		was, want = was.Next(), want.Next()
	}
	return m.w.Close(']')
}

// inStep recognises the usual case, which needs no pairing: live starts with
// desired's items, and last has no others.
func inStep(t *schema.Type, last, desired, live node) bool {
	was, have := last.First(), live.First()
	for want := range desired.Children {
		if !have.Exists() || !sameIdentity(t, want, have) || was.Exists() && !sameIdentity(t, was, have) {
			return false
		}
		was, have = was.Next(), have.Next()
	}
	return !was.Exists()
}

func sameIdentity(t *schema.Type, a, b node) bool {
	return t.SameKey(a, b) && (t.Label == "" || a.Get(t.Label).Equal(b.Get(t.Label)))
}

func (m *merger) item(t *schema.Type, last, desired, live node) {
	if !desired.Exists() || desired.Equal(live) {
		m.w.Value(live)
	} else {
		m.value(t.Elem, last, desired, live)
	}
}

func (m *merger) pairedItems(t *schema.Type, last, desired, live []node) {
	applied := make([]node, len(live)) // for each live item, what the caller last sent
	for i, at := range pair(t, last, live) {
		if at != unpaired {
			applied[at] = last[i]
		}
	}
	foreign := make([]bool, len(live))
	for at := range live {
		foreign[at] = !applied[at].Exists()
	}
	places, rekeyed := pair(t, desired, live), map[string]bool{}
	for i, at := range places {
		if at == unpaired {
			continue
		}
		foreign[at] = false
		if !t.SameKey(desired[i], live[at]) {
			live[at], rekeyed[t.KeyOf(desired[i])] = withoutKey(t, live[at]), true
		}
	}
	for at := range live { // a new key cannot be there twice
		foreign[at] = foreign[at] && !rekeyed[t.KeyOf(live[at])]
	}
	m.weaveItems(t, applied, desired, live, places, foreign)
}

func (m *merger) weaveItems(t *schema.Type, applied, desired, live []node, places []int, foreign []bool) {
	// Items with one identity are told apart by their order alone. So the caller's keep
	// theirs, and a foreign repeat stays behind them, or the next merge would mix them up.
	identities, pending, lastPlace := make([]string, len(desired)), map[string]int{}, map[string]int{}
	reorder := t.Ordered
	for i, item := range desired {
		identities[i] = identityOf(t, item)
		reorder = reorder || places[i] < lastPlace[identities[i]] // also true for a new item
		pending[identities[i]]++
		lastPlace[identities[i]] = places[i]
	}
	var behind []node
	for i, at := range weave(places, foreign, reorder) {
		switch {
		case i != unpaired:
			pending[identities[i]]--
			if at == unpaired {
				m.w.Value(desired[i])
			} else {
				m.item(t, applied[at], desired[i], live[at])
			}
		case pending[t.KeyOf(live[at])] > 0 || pending[identityOf(t, live[at])] > 0:
			behind = append(behind, live[at])
		default:
			m.w.Value(live[at])
		}
	}
	for _, item := range behind {
		m.w.Value(item)
	}
}

// withoutKey prepares a live item to take another key. It keeps what was
// allocated to it, such as a node port, and loses the defaults of the old key.
func withoutKey(t *schema.Type, item node) node {
	var w jsondoc.Writer
	w.Open('{')
	for member := range item.Only(jsondoc.Object).Children {
		if !slices.Contains(t.Keys, string(member.Key())) && !t.Item().Member(member.Key()).DefaultIn(item).Equal(member) {
			w.Member(member)
		}
	}
	w.Close('}')
	return jsondoc.MustParse(w.Buf)
}
