package merge

import (
	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Exclude writes the merged object without the drift under paths: whatever desired does
// not set there and the server did not fill in. It goes by the schema alone.
func (r Rules) Exclude(w *jsondoc.Writer, paths []fieldpath.Path, desired, merged node) {
	excluder{r, w}.object(r.Root.Type, scope{paths: paths}, desired, merged)
}

// excluder holds the state of one call of Exclude.
type excluder struct {
	rules Rules
	w     *jsondoc.Writer
}

// scope says where a value lies in relation to the exclusive paths.
type scope struct {
	// inside is true at the end of a path, and below it.
	inside bool
	// paths holds the remaining steps of the paths that lead through the value.
	paths []fieldpath.Path
}

// of returns the scope of a child, given that of its parent.

func (s scope) of(parent node, index int, child node) scope {
	if s.inside {
		return s
	}
	rest, ends := fieldpath.Descend(nil, s.paths, parent.Kind(), index, child)
	return scope{ends, rest}
}

// object writes an object, and reports whether it has any member.
func (e excluder) object(t *schema.Type, s scope, desired, merged node) bool {
	e.w.Open('{')
	wants := desired.Cursor()
	for have := range merged.Children {
		key, mark := have.Key(), e.w.Mark()
		e.w.Key(key)
		if !e.member(t.Member(key), s.of(merged, 0, have), desired, wants.Seek(key), have) {
			e.w.Rewind(mark)
		}
	}
	return e.w.Close('}')
}

// member writes what stays of a member of parent, and reports whether anything does.
func (e excluder) member(f *schema.Field, s scope, parent, desired, merged node) bool {
	desired = meant(f, parent, desired)
	isOutside := !s.inside && len(s.paths) == 0
	isNeverDrift := f.Identity || f.Replicas || f.Extended
	switch {
	case isOutside, isNeverDrift, desired.Equal(merged), e.rules.leavesAlone(f, merged.Key(), parent):
		return e.w.Value(merged)
	case !s.inside || desired.Exists():
		e.value(f.Type, s, desired, merged)
		return true
	case f.Unset(merged), e.rules.IsFilledIn(f, parent, merged), e.rules.isNewerField(f):
		return e.w.Value(merged)
	case f.DefaultIn(parent).Kind() == jsondoc.Object && merged.Kind() == jsondoc.Object:
		// Removing it whole would report the defaults in it as drift too.
		return e.object(f.Type, s, f.DefaultIn(parent), merged) || !f.ZeroIsUnset
	case f.ZeroIsUnset && merged.IsContainer() && (merged.Kind() == jsondoc.Object || f.Type.Keyed()):
		// It may hold defaults, or items that the server added, so only the rest of it is drift.
		return e.value(f.Type, s, node{}, merged)
	default:
		return false
	}
}

// value writes a value, and reports false for a container that is left empty.
func (e excluder) value(t *schema.Type, s scope, desired, merged node) bool {
	switch {
	case merged.Kind() == jsondoc.Object:
		return e.object(t, s, desired, merged)
	case merged.Kind() == jsondoc.List && t.Keyed():
		return e.items(t, s, desired, merged)
	default: // a value that is ours whole, which the merge has dealt with
		return e.w.Value(merged)
	}
}

func (e excluder) items(t *schema.Type, s scope, desired, merged node) bool {
	e.w.Open('[')
	items := merged.Items()
	for i, want := range t.Counterparts(items, desired.Items()) {
		have := items[i]
		here := s.of(merged, i, have)
		switch {
		case want.Exists() || !here.inside:
			e.value(t.Item(), here, want, have)
		case t.ServerAdds != nil && t.ServerAdds(have):
			e.w.Value(have)
		}
	}
	return e.w.Close(']')
}
