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
	inheritor{rules: r, w: w, former: former}.object(r.Root.Type, holding{fields: owners.FieldSet}, desired, live)
}

// writers selects entries of managedFields.
type writers = func(*ownership.Writer) bool

// inheritor works out what we inherit from the former managers.
type inheritor struct {
	rules  Rules
	w      *jsondoc.Writer
	former writers
	// keys lead to the value that is being read.
	keys []string
}

// holding says who holds a value.
type holding struct {
	fields *ownership.FieldSet
	// all is true inside an atomic value of the former managers, where managedFields list nothing further.
	all bool
}

// object writes an object, and reports whether it has any member.
func (in inheritor) object(t *schema.Type, held holding, desired, live node) bool {
	in.w.Open('{')
	wants := desired.Cursor()
	for have := range live.Children {
		key, mark := have.Key(), in.w.Mark()
		f, want := t.Member(key), wants.Seek(key)
		filledIn := f.Unset(want) && in.rules.IsFilledIn(f, desired, have)
		inner := in
		inner.keys = append(slices.Clip(in.keys), string(key))
		if filledIn || in.rules.leavesAlone(f, key, desired) || inner.isNeverInherited() {
			continue
		}
		in.w.Key(key)
		if !inner.value(f, holding{held.fields.Member(key), held.all}, want, have) {
			in.w.Rewind(mark)
		}
	}
	return in.w.Close('}')
}

// isNeverInherited reports whether removing entries of the value on a guess could do lasting harm. A Secret's data may
// be the only copy. A template's annotations hold the time of the last restart, and removing that restarts the pods.
func (in inheritor) isNeverInherited() bool {
	depth := len(in.keys)
	isSecretData := in.rules.Root.IsSecret() && slices.Equal(in.keys, []string{"data"})
	isTemplateAnnotations := depth > 2 && slices.Equal(in.keys[depth-2:], []string{"metadata", "annotations"})
	return isSecretData || isTemplateAnnotations
}

// value writes the former managers' part of a value, and reports whether they have one.
func (in inheritor) value(f *schema.Field, held holding, desired, live node) bool {
	t := f.Type
	created := held.all || held.fields.OwnedBy(in.former)
	wouldGoWhole := f.Whole && !desired.Exists()
	if !created && (wouldGoWhole || !held.fields.TouchedBy(in.former)) {
		return false // having edited a member of someone's sidecar or probe does not make all of it theirs
	}
	// An object that they sent empty looks like an atomic one, but admission may have filled it since.
	mayBeAtomic := t.Indivisible || t.Kind != schema.Struct || !in.rules.Root.BuiltIn
	if mayBeAtomic && held.fields.IsWhole() {
		held.all = true
	}
	switch {
	case live.Kind() == jsondoc.Object:
		return in.object(t, held, desired, live) || created
	case live.Kind() == jsondoc.List && t.Keyed():
		in.w.Open('[')
		items := live.Items()
		for i, want := range t.Counterparts(items, desired.Items()) {
			in.item(t, holding{held.fields.Item(items[i]), held.all}, want, items[i])
		}
		return in.w.Close(']')
	case in.rules.lacksSchema() && held.fields.ItemsTouchedBy(ownership.Other):
		in.w.Open('[')
		for _, item := range live.Items() {
			if held.fields.Item(item).OwnedBy(in.former) {
				in.w.Value(item)
			}
		}
		return in.w.Close(']') && !desired.Exists()
	default:
		// A list that is ours whole is sent whole if it differs, so only its being dropped matters.
		return created && !desired.Exists() && in.w.Value(live)
	}
}

// item writes the former managers' part of an item of a keyed list, if they have one.
func (in inheritor) item(t *schema.Type, held holding, desired, live node) {
	var own jsondoc.Writer
	apart := in
	apart.w = &own
	if !apart.value(t.Elem, held, desired, live) {
		return
	}
	item := jsondoc.MustParse(own.Buf)
	// The merge must find the item again by its key and label, whoever owns those. A defaulted key is not needed.
	for _, key := range append([]string{t.Label}, t.Keys...) {
		part := live.Get(key)
		isDefaultedKey := key != t.Label && t.Item().Field(key).DefaultIn(live).Equal(part)
		if part.Exists() && !isDefaultedKey {
			item = jsondoc.With(item, part.Raw(), jsondoc.Unescape([]byte(key)))
		}
	}
	in.w.Value(item)
}
