package merge

import (
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

var emptyObject = jsondoc.MustParse([]byte("{}"))

// same judges a value that belongs to the caller whole, such as an unkeyed list.
// It reports whether live differs from desired only by what the server fills in.
// Where extended, the server may have added any member and trailing items.
func (r Rules) same(t *schema.Type, extended bool, last, desired, live node) bool {
	switch kind := desired.Kind(); {
	case desired.Equal(live):
		return true
	case kind < jsondoc.List:
		return t.Stores(desired, live)
	case kind != live.Kind() || t.Kind == schema.Opaque:
		return false
	case kind == jsondoc.Object:
		return r.sameObject(t, extended, last, desired, live)
	}
	was, have := last.Only(jsondoc.List).First(), live.First()
	for want := range desired.Children {
		if !have.Exists() || !r.same(t.Item(), extended, was, want, have) {
			return false
		}
		was, have = was.Next(), have.Next()
	}
	return !have.Exists() || extended && !was.Exists()
}

func (r Rules) sameObject(t *schema.Type, extended bool, last, desired, live node) bool {
	lasts := last.Cursor()
	for j := jsondoc.NewJoin(desired, live); j.Next(); {
		was, want, have := lasts.Seek(j.Key), j.A, j.B
		if want.Equal(have) {
			continue
		}
		f := t.Member(j.Key)
		if f.Disregarded(desired) || f.Unset(want) && f.Unset(have) {
			continue
		}
		if want = meant(f, desired, want); !want.Exists() {
			if !f.Unset(was) || !extended && !r.filledIn(f, desired, have) {
				return false
			}
			continue
		}
		if r.BuiltIn && f.Type.Kind == schema.Map && f.DefaultIn(desired).Exists() {
			want = f.DefaultIn(desired) // completed entry by entry
		}
		if !have.Exists() || !r.same(f.Type, extended || f.Extended, was, want, have) {
			return false
		}
	}
	return true
}

// filledIn reports whether the server may have put value in a field that parent leaves unset.
func (r Rules) filledIn(f *schema.Field, parent, value node) bool {
	switch standard := f.DefaultIn(parent); {
	case !r.BuiltIn && !r.FromCRD, r.BuiltIn && !f.Known(), f.Assigned(parent):
		return true // its default is unknown
	case standard.Exists():
		return r.same(f.Type, false, node{}, standard, value)
	default:
		return f.ZeroIsUnset && f.Type.Kind == schema.Struct && r.same(f.Type, false, node{}, emptyObject, value)
	}
}
