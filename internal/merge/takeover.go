package merge

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// AppliedBy writes the part of live that the former writers own, to stand in for a missing
// last-applied. It leaves out what the server filled into their writes, so that taking
// over an object that already matches desired removes nothing.
func (r Rules) AppliedBy(w *jsondoc.Writer, former writers, owners *ownership.Tree, desired, live node) {
	heir{Rules: r, w: w, former: former}.object(r.Type, share{fields: owners.FieldSet}, desired, live)
}

// writers selects entries of managedFields.
type writers = func(*ownership.Writer) bool

// heir works out what we inherit from the former managers.
type heir struct {
	Rules
	w      *jsondoc.Writer
	former writers
	// keys lead to the value that is being read.
	keys []string
}

// share is the ownership of a value: a field set of its own, or all, inside an atomic value of theirs.
type share struct {
	fields *ownership.FieldSet
	all    bool
}

// object writes an object, and reports whether it has any member.
func (h heir) object(t *schema.Type, s share, desired, live node) bool {
	h.w.Open('{')
	wants := desired.Cursor()
	for have := range live.Children {
		key, mark := have.Key(), h.w.Mark()
		f, want := t.Member(key), wants.Seek(key)
		filledIn := f.Unset(want) && h.IsFilledIn(f, desired, have)
		inner := h
		inner.keys = append(slices.Clip(h.keys), string(key))
		if filledIn || h.leavesAlone(f, key, desired) || inner.isNeverInherited() {
			continue
		}
		h.w.Key(key)
		if !inner.value(f, share{s.fields.Member(key), s.all}, want, have) {
			h.w.Rewind(mark)
		}
	}
	return h.w.Close('}')
}

// isNeverInherited reports whether removing entries of the value on a guess could do lasting harm. A Secret's data may
// be the only copy. A template's annotations hold the time of the last restart, and removing that restarts the pods.
func (h heir) isNeverInherited() bool {
	depth := len(h.keys)
	isSecretData := h.IsSecret() && slices.Equal(h.keys, []string{"data"})
	isTemplateAnnotations := depth > 2 && slices.Equal(h.keys[depth-2:], []string{"metadata", "annotations"})
	return isSecretData || isTemplateAnnotations
}

// value writes the former managers' part of a value, and reports whether they have one.
func (h heir) value(f *schema.Field, s share, desired, live node) bool {
	t, created := f.Type, s.all || s.fields.OwnedBy(h.former)
	wouldGoWhole := f.Whole && !desired.Exists()
	if !created && (wouldGoWhole || !s.fields.TouchedBy(h.former)) {
		return false // having edited a member of someone's sidecar or probe does not make all of it theirs
	}
	// An object that they sent empty looks like an atomic one, but admission may have filled it since.
	mayBeAtomic := t.Indivisible || t.Kind != schema.Struct || !h.BuiltIn
	if mayBeAtomic && s.fields.IsWhole() {
		s.all = true
	}
	switch {
	case live.Kind() == jsondoc.Object:
		return h.object(t, s, desired, live) || created
	case live.Kind() == jsondoc.List && t.Keyed():
		h.w.Open('[')
		items := live.Items()
		for i, want := range t.Counterparts(items, desired.Items()) {
			h.item(t, share{s.fields.Item(items[i]), s.all}, want, items[i])
		}
		return h.w.Close(']')
	case h.lacksSchema() && s.fields.ItemsTouchedBy(ownership.Other):
		h.w.Open('[')
		for _, item := range live.Items() {
			if s.fields.Item(item).OwnedBy(h.former) {
				h.w.Value(item)
			}
		}
		return h.w.Close(']') && !desired.Exists()
	default:
		// A list that is ours whole is sent whole if it differs, so only its being dropped matters.
		return created && !desired.Exists() && h.w.Value(live)
	}
}

func (h heir) item(t *schema.Type, s share, desired, live node) {
	var own jsondoc.Writer
	apart := h
	apart.w = &own
	if !apart.value(t.Elem, s, desired, live) {
		return
	}
	item := jsondoc.MustParse(own.Buf)
	// It must be found again by its key and label, whoever owns those.
	for _, key := range append([]string{t.Label}, t.Keys...) {
		if part := live.Get(key); part.Exists() && (key == t.Label || !t.Item().Field(key).DefaultIn(live).Equal(part)) {
			item = jsondoc.With(item, part.Raw(), jsondoc.Unescape([]byte(key)))
		}
	}
	h.w.Value(item)
}
