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
	if !m.rules.nullHasSettled(f, last, live) {
		return m.w.Value(desired)
	}
	// Where the server may drop a null, what it holds instead may be a default. It is none if another writer set it.
	wasOverwritten := !m.rules.Root.KeepsNull(f) && live.Exists() && m.ownedBy(ownership.Other)
	if !wasOverwritten {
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
	case !r.Root.KeepsNull(f):
		return true
	case r.SendsNulls: // the caller can send the null, and the server will store it
		return false
	default:
		return !live.Exists() || r.isDefault(f, node{}, live)
	}
}
