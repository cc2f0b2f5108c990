package merge

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// SameShape reports whether two objects set the same fields and list items,
// whatever their values. Such objects serve equally well as last-applied. An empty
// string and a null are shapes of their own, since dropping one has other effects.
func (r Rules) SameShape(a, b node) bool { return r.sameShape(r.Type, a, b) }

func (r Rules) sameShape(t *schema.Type, a, b node) bool {
	switch {
	case a.Equal(b):
		return true
	case !a.IsContainer() && !b.IsContainer():
		return isValue(a) && isValue(b) && !a.Is(`""`) && !b.Is(`""`)
	case a.Kind() != b.Kind():
		return false
	case a.Kind() == jsondoc.List:
		// Peers would otherwise take turns to rewrite the annotation.
		return t.SentByPeers(a, b) || r.sameItems(t, a.Items(), b.Items())
	}
	for j := jsondoc.NewJoin(a, b); j.Next(); {
		f := t.Member(j.Key)
		if f.Identity || r.leavesAlone(f, j.Key, b) {
			continue
		}
		x, y := j.A, j.B
		if f.ZeroIsUnset && (x.Kind() == jsondoc.Object || y.Kind() == jsondoc.Object) {
			x, y = x.Or(jsondoc.EmptyObject), y.Or(jsondoc.EmptyObject)
		} else if f.Unset(x) || f.Unset(y) {
			if f.Unset(x) != f.Unset(y) {
				return false
			}
			continue
		}
		if !r.sameShape(f.Type, x, y) {
			return false
		}
	}
	return true
}

func (r Rules) sameItems(t *schema.Type, a, b []node) bool {
	if len(a) != len(b) {
		return false
	}
	var places []int
	if t.Keyed() && !slices.EqualFunc(a, b, t.SameIdentity) {
		places = t.Pair(a, b)
	}
	for i, item := range a {
		at := i
		if places != nil {
			if at = places[i]; at == schema.Unpaired || !t.SameKey(item, b[at]) {
				return false
			}
		}
		if !r.sameShape(t.Item(), item, b[at]) {
			return false
		}
	}
	return true
}
