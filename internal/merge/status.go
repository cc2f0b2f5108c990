package merge

import (
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// zeroTime is how a time.Time writes its zero. A metav1.Time writes null.
const zeroTime = `"0001-01-01T00:00:00Z"`

// blanksTheirStatus reports whether desired, at m.path, is a Go zero that would overwrite another writer's
// status. A caller who never filled in the status sends such zeros all the same.
// Outside status a zero that is sent is a value, since an unset struct cannot be told from {public: false}.
func (m *merger) blanksTheirStatus(t *schema.Type, desired, live node) bool {
	if !m.rules.Typed || string(m.path[0].Key) != "status" {
		return false
	}
	mergesByMember := desired.Kind() == jsondoc.Object && live.Kind() == jsondoc.Object && !t.Atomic
	if mergesByMember || !isGoZero(t, desired) {
		return false
	}
	owners := m.managedFields.Owners()
	return owners != nil && owners.Covering(m.path).TouchedBy(ownership.Other)
}

// isGoZero reports whether value is how a Go zero of type t is written.
func isGoZero(t *schema.Type, value node) bool {
	switch {
	case value.Kind() == jsondoc.Object:
		for member := range value.Children {
			// An entry is in a map only because someone put it there.
			if t.Kind == schema.Map || !isGoZero(t.Member(member.Key()).Type, member) {
				return false
			}
		}
		return true
	case t.Kind == schema.Quantity && value.Is(`"0"`), t.Kind == schema.Duration && value.Is(`"0s"`):
		return true
	default:
		return value.IsBlank() || value.IsEmpty() || value.Kind() == jsondoc.Null || value.Is(zeroTime)
	}
}
