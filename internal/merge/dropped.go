package merge

import (
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// A member is dropped if last-applied has it and desired does not. Usually it is then removed. This file holds the
// exceptions, where a removal would destroy another writer's work or scale a workload down.

var null = jsondoc.MustParse([]byte("null"))

// dropped writes what is left of a member that desired does not set, and reports
// whether anything is. That depends on who wrote it.
func (m *merger) dropped(f *schema.Field, last, live node) bool {
	t := f.Type
	kind := live.Kind()
	switch {
	case f.Unset(last) || f.Unset(live):
		return m.w.Value(live)
	case last.Kind() == jsondoc.Null:
		// Our null goes. A value that has replaced it is not ours, and stays.
		return kind != jsondoc.Null && m.w.Value(live)
	case kind == jsondoc.Object && last.Kind() == kind && !t.Atomic:
		return m.droppedObject(f, last, live) || m.nullForNil(f)
	case kind == jsondoc.List && t.Keyed():
		return m.keyedList(t, last, node{}, live)
	case m.isSharedList(live):
		return m.othersItems(t, last, live)
	case m.staysWhenDropped(f, last, live):
		return m.w.Value(live)
	default:
		return m.nullForNil(f)
	}
}

// nullForNil writes null if the caller's Go type sends the missing field as a null that the server stores. The
// object then ends up as a create would have made it. It reports whether it wrote anything.
func (m *merger) nullForNil(f *schema.Field) bool { return f.NilIsNull() && m.w.Value(null) }

// staysWhenDropped reports whether a value stays although we set it and no longer do.
//
// Any other dropped value goes, whoever has changed it. Leaving it could put a limit below its request, or
// leave dnsPolicy: None without its config, and every write would then be refused. A list item goes whole,
// since access that was revoked must not stay.
func (m *merger) staysWhenDropped(f *schema.Field, last, live node) bool {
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
		// What was changed through a subresource, such as scale, is the work of a controller.
		return !live.IsContainer() && m.ownedBy(func(w *ownership.Writer) bool { return w.BySubresource })
	}
}

// droppedObject writes what is left of a dropped object, and reports whether anything is.
func (m *merger) droppedObject(f *schema.Field, last, live node) bool {
	t, owners := f.Type, m.managedFields.Owners()
	switch {
	case owners == nil:
		// Without managedFields, our defaults cannot be told from another writer's members.
		return !f.Whole && m.object(t, last, node{}, live)
	case !m.isBlock(f):
		return m.object(t, last, node{}, live)
	}
	fields := owners.At(m.path)
	// If managedFields list none of the members that we sent, the server treats the block as one value.
	atomic := fields.IsWhole() && !last.IsEmpty()
	toldToGoWhole := len(m.rules.GoWhole) > 0 && m.rules.GoWhole[m.path.String()]
	if t.Indivisible || atomic || toldToGoWhole {
		return false
	}
	if !m.restOfBlock(t, fields, last, live) {
		return false
	}
	m.keptBlocks = append(m.keptBlocks, m.path.String())
	return true
}

// isBlock reports whether the object at m.path is one setting, which goes with its
// defaults. Any other object is a collection, and loses only our own entries.
func (m *merger) isBlock(f *schema.Field) bool {
	key := string(m.path[len(m.path)-1].Key)
	isTopLevel := len(m.path) == 1
	if isTopLevel || f.Type.Kind == schema.Map || key == "metadata" || key == "labels" || key == "annotations" {
		return false
	}
	// In a built-in kind a block is a pointer to a struct, or a field that is newer than our schema.
	return !m.rules.Root.BuiltIn || f.Whole || !f.Known()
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
			holdsValue := !f.Unset(have) && have.Any(isScalar)
			hasValue = hasValue || holdsValue
		} else {
			m.w.Rewind(mark)
			// A required member may go only if the server has defaulted it before. Where we sent it ourselves,
			// its Default may be no more than the zero that a Go type shows for a missing field.
			getsDefault := f.Default != nil && f.Unset(was)
			if f.Required && !getsDefault {
				valid = false
			}
		}
	}
	m.w.Close('}')
	return hasValue && valid
}

func isScalar(n node) bool { return n.Kind() != jsondoc.Null && !n.IsContainer() }

// isTheirs reports whether a member that we never applied is another writer's work, rather than a default.
func (m *merger) isTheirs(f *schema.Field, fields *ownership.FieldSet, parent, value node) bool {
	switch {
	case f.Unset(value) || m.rules.isDefault(f, parent, value):
		return false
	case fields == nil:
		// Admission's additions belong to nobody. So do the defaults that a CRD gained later.
		return !m.rules.Root.FromCRD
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
