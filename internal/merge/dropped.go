package merge

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

var null = jsondoc.MustParse([]byte("null"))

// dropped writes what is left of a member that desired does not set, and reports
// whether anything is. That depends on who wrote it.
func (m *merger) dropped(f *schema.Field, last, live node) bool {
	t := f.Type
	switch kind := live.Kind(); {
	case f.Unset(last) || f.Unset(live):
		return m.w.Value(live)
	case last.Kind() == jsondoc.Null:
		return kind != jsondoc.Null && m.w.Value(live) // a value in its place is not ours
	case kind == jsondoc.Object && last.Kind() == kind && !t.Atomic:
		return m.droppedObject(f, last, live) || m.nilValue(f)
	case kind == jsondoc.List && t.Keyed():
		return m.keyedList(t, last, node{}, live)
	case m.isSharedList(live):
		return m.othersItems(t, last, live)
	case m.outlivesUs(f, last, live):
		return m.w.Value(live)
	default:
		return m.nilValue(f)
	}
}

// nilValue writes null for a field that a fresh create would store so, and reports whether it did.
func (m *merger) nilValue(f *schema.Field) bool { return f.NilIsNull() && m.w.Value(null) }

// outlivesUs reports whether a value stays although we set it and no longer do.
func (m *merger) outlivesUs(f *schema.Field, last, live node) bool {
	key := string(m.path[len(m.path)-1].Key)
	placeholder := last.Is(`""`) || last.Is("[]") || key == "caBundle"
	switch {
	case f.Replicas && (!last.Is("0") || !live.Is("0")):
		// Without the field the server would scale to 1. Only our own 0 must go, as no autoscaler starts from 0.
		return true
	case placeholder && !last.Equal(live):
		// Someone filled it. Unless managedFields show that it was us, what they put there stays.
		return m.ownedBy(ownership.Other) || !m.ownedBy(ownership.Anyone)
	default:
		return !live.IsContainer() && m.ownedBy(func(w *ownership.Writer) bool { return w.BySubresource })
	}
}

func (m *merger) droppedObject(f *schema.Field, last, live node) bool {
	t, owners := f.Type, m.witness.Owners()
	switch {
	case owners == nil:
		// With no record of who wrote what, our defaults cannot be told from another writer's members.
		return !f.Whole && m.object(t, last, node{}, live)
	case !m.isBlock(f):
		return m.object(t, last, node{}, live)
	}
	fields := owners.At(m.path)
	// The server would list the members that we sent, unless it takes the block as one value.
	atomic := fields.IsWhole() && !last.IsEmpty()
	toldToGoWhole := len(m.GoWhole) > 0 && m.GoWhole[m.path.String()]
	if t.Indivisible || atomic || toldToGoWhole || !m.restOfBlock(t, fields, last, live) {
		return false
	}
	m.shared = append(m.shared, m.path.String())
	return true
}

// isBlock reports whether the object at m.path is one setting, which goes with its
// defaults. Any other object is a collection, and loses only our own entries.
func (m *merger) isBlock(f *schema.Field) bool {
	key := string(m.path[len(m.path)-1].Key)
	if len(m.path) == 1 || f.Type.Kind == schema.Map || slices.Contains([]string{"metadata", "labels", "annotations"}, key) {
		return false
	}
	return !m.BuiltIn || f.Whole || !f.Known()
}

// restOfBlock writes what other writers have in a dropped block, and reports whether that can stand alone.
func (m *merger) restOfBlock(t *schema.Type, fields *ownership.FieldSet, last, live node) bool {
	hasValue, valid := false, true
	m.w.Open('{')
	lasts := last.Cursor()
	for have := range live.Children {
		key, mark := have.Key(), m.w.Mark()
		f, was := t.Member(key), lasts.Seek(key)
		m.w.Key(key)
		m.enter(schema.Step{Key: key})
		var stays bool
		if f.Unset(was) {
			stays = m.isTheirs(f, fields.Member(key), live, have) && m.w.Value(have)
		} else {
			stays = m.dropped(f, was, have)
		}
		m.leave()
		if stays {
			holdsValue := !f.Unset(have) && have.Any(isValue)
			hasValue = hasValue || holdsValue
		} else {
			m.w.Rewind(mark)
			// A default mends the gap, but not if it only stands for what a Go type shows of a missing field.
			mended := f.Default != nil && f.Unset(was)
			valid = valid && (!f.Required || mended)
		}
	}
	m.w.Close('}')
	return hasValue && valid
}

func isValue(n node) bool { return n.Kind() != jsondoc.Null && !n.IsContainer() }

// isTheirs reports whether a member that we never applied is another writer's work, rather than a default.
func (m *merger) isTheirs(f *schema.Field, fields *ownership.FieldSet, parent, value node) bool {
	switch {
	case f.Unset(value) || m.isDefault(f, parent, value):
		return false
	case fields == nil:
		// Admission's additions belong to nobody. So do the defaults that a CRD gained later.
		return !m.FromCRD
	case fields.TouchedBy(ownership.Other):
		return true
	case fields.IsWhole():
		return false // a default belongs to the write that it was filled into
	}
	for member := range value.Only(jsondoc.Object).Children {
		if m.isTheirs(f.Type.Member(member.Key()), fields.Member(member.Key()), value, member) {
			return true
		}
	}
	return false
}
