package merge

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// SameShape reports whether two objects set the same fields and list items,
// whatever their values. Such objects serve equally well as last-applied. An empty
// string and a null are shapes of their own, since dropping one has other effects.
func (r Rules) SameShape(a, b node) bool { return r.sameShape(r.Root.Type, a, b) }

func (r Rules) sameShape(t *schema.Type, a, b node) bool {
	switch {
	case a.Equal(b):
		return true
	case !a.IsContainer() && !b.IsContainer():
		return isScalar(a) && isScalar(b) && !a.Is(`""`) && !b.Is(`""`)
	case a.Kind() != b.Kind():
		return false
	case a.Kind() == jsondoc.List:
		return r.sameItems(t, a.Items(), b.Items())
	}
	for j := jsondoc.NewJoin(a, b); j.Next(); {
		f := t.Member(j.Key)
		if f.Identity || r.leavesAlone(f, j.Key, b) {
			continue
		}
		if !r.sameMemberShape(f, j.A, j.B) {
			return false
		}
	}
	return true
}

func (r Rules) sameMemberShape(f *schema.Field, a, b node) bool {
	isObject := a.Kind() == jsondoc.Object || b.Kind() == jsondoc.Object
	switch {
	case f.ZeroIsUnset && isObject: // a missing struct is one whose members are all unset
		return r.sameShape(f.Type, a.Or(jsondoc.EmptyObject), b.Or(jsondoc.EmptyObject))
	case f.Unset(a) || f.Unset(b):
		return f.Unset(a) == f.Unset(b)
	default:
		return r.sameShape(f.Type, a, b)
	}
}

func (r Rules) sameItems(t *schema.Type, a, b []node) bool {
	if len(a) != len(b) {
		return false
	}
	var positions []int
	if t.Keyed() && !slices.EqualFunc(a, b, t.SameIdentity) {
		positions = t.Pair(a, b)
	}
	for i, item := range a {
		at := i
		if positions != nil {
			at = positions[i]
			if at == schema.Unpaired || !t.SameKey(item, b[at]) {
				return false
			}
		}
		if !r.sameShape(t.Item(), item, b[at]) {
			return false
		}
	}
	return true
}
