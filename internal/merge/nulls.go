package merge

import (
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// null merges a member that is null in desired, and not in live.
func (m *merger) null(f *schema.Field, last, desired, live node) bool {
	if m.isSharedList(live) && m.othersItems(f.Type, last, live) {
		return true // the server may take the null for a missing field, which only drops our items
	}
	// Without a schema, a value that someone else wrote is the only one known not to be a default.
	if m.nullHasSettled(f, last, live) && (m.KeepsNull(f) || !live.Exists() || !m.ownedBy(ownership.Other)) {
		return m.w.Value(live)
	}
	return m.w.Value(desired)
}

// nullHasSettled reports whether live, which is not null, may be all that sending a
// null can achieve. The server may drop the null, and a merge patch turns it into a
// removal. Either leaves the field missing or defaulted, and trying again would loop.
func (r Rules) nullHasSettled(f *schema.Field, last, live node) bool {
	switch {
	case last.Kind() != jsondoc.Null: // it has not been sent yet
		return false
	case !r.KeepsNull(f):
		return true
	default:
		return !r.SendsNulls && (!live.Exists() || r.isDefault(f, node{}, live))
	}
}
