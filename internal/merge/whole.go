package merge

import (
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// notExtended says that the server adds only defaults to a value. See schema.Field.Extended.
const notExtended = false

// same judges a value that belongs to the caller whole, such as an unkeyed list.
// It reports whether live differs from desired only by what the server fills in.
// Where extended, the server may have added any member and trailing items.
func (r Rules) same(t *schema.Type, extended bool, last, desired, live node) bool {
	kind := desired.Kind()
	switch {
	case desired.Equal(live):
		return true
	case !desired.IsContainer():
		return t.Stores(desired, live)
	case kind != live.Kind():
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
	// A further item is the server's only if we did not put it there.
	restIsTheServers := extended && !was.Exists()
	return !have.Exists() || restIsTheServers
}

func (r Rules) sameObject(t *schema.Type, extended bool, last, desired, live node) bool {
	lasts := last.Cursor()
	for j := jsondoc.NewJoin(desired, live); j.Next(); {
		was, want, have := lasts.Seek(j.Key), j.A, j.B
		if want.Equal(have) {
			continue
		}
		f := t.Member(j.Key)
		bothUnset := f.Unset(want) && f.Unset(have)
		if bothUnset || f.ServerIgnores(desired) {
			continue
		}
		want = meant(f, desired, want)
		var agrees bool
		switch {
		case !want.Exists():
			agrees = f.Unset(was) && (extended || r.mayBeFilledIn(f, desired, have))
		case want.Kind() == jsondoc.Null:
			agrees = r.nullHasSettled(f, was, have)
		case !have.Exists():
			agrees = f.Vanishes(want)
		default:
			if r.Root.BuiltIn && f.Type.Kind == schema.Map {
				want = f.DefaultIn(desired).Or(want) // the server completes a LimitRange's maps entry by entry
			}
			agrees = r.same(f.Type, extended || f.Extended, was, want, have)
		}
		if !agrees {
			return false
		}
	}
	return true
}

// mayBeFilledIn reports whether value, in a field that parent leaves unset, may be the
// server's doing. Where the defaults are unknown, anything may.
func (r Rules) mayBeFilledIn(f *schema.Field, parent, value node) bool {
	return r.lacksSchema() || r.isNewerField(f) || value.Kind() == jsondoc.Null || r.IsFilledIn(f, parent, value)
}

// isNewerField reports whether f is a field of a built-in kind that our schema lacks, so that its default is unknown.
func (r Rules) isNewerField(f *schema.Field) bool { return r.Root.BuiltIn && !f.Known() }

// IsFilledIn reports whether the schema shows value to be what the server gives a field that parent leaves unset.
func (r Rules) IsFilledIn(f *schema.Field, parent, value node) bool {
	switch {
	case f.ServerPicks(parent):
		return true
	case f.DefaultIn(parent).Exists():
		return r.isDefault(f, parent, value)
	case f.Vanishes(value):
		return true
	default: // a struct that is always there may hold defaults of its own
		isAlwaysThere := f.ZeroIsUnset && f.Type.Kind == schema.Struct
		return isAlwaysThere && r.same(f.Type, notExtended, node{}, jsondoc.EmptyObject, value)
	}
}

// isDefault reports whether value is the default of f in parent.
func (r Rules) isDefault(f *schema.Field, parent, value node) bool {
	byDefault := f.DefaultIn(parent)
	if byDefault.Kind() == jsondoc.Object && r.lacksSchema() {
		return !value.Any(func(n node) bool { return isScalar(n) && !n.IsBlank() }) // a Go struct that holds only zeros
	}
	return byDefault.Exists() && r.same(f.Type, notExtended, node{}, byDefault, value)
}
