package compare

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// The references of last-applied are those that live has.
func TestWhenAnotherOwnersReferenceStays(t *testing.T) {
	const (
		a, b     = "{kind: Site, name: a, uid: a},", "{kind: Site, name: b, uid: b},"
		aAnew    = "{kind: Site, name: a, uid: a2},"
		controls = "{kind: Site, name: c, uid: c, controller: true},"
		typo     = "{kind: Sit, name: a, uid: a},"
	)
	owned := func(references string) string { return "metadata: {name: x, ownerReferences: [" + references + "]}" }
	for _, row := range []struct {
		reason, last, desired, hidden, want string
		stale                               bool
	}{
		{"each owner sends its own reference", a, b, "", b + a, false},
		{"an option that hides ours does not drop the other", a, b, "metadata.ownerReferences[uid=b]", a, false},
		{"an operator that lists all owners drops one", a + b, b, "", b, true},
		{"an owner that was made anew replaces its old reference", a, aAnew, "", aAnew, true},
		{"a reference that was misspelled is no other owner's", typo + b, a, "", a, true},
		{"desired has a controller", a, controls, "", controls, true},
		{"last-applied had one", controls, b, "", b, true},
		{"desired wants no owner", a, "", "", "", true},
	} {
		t.Run(row.reason, func(t *testing.T) {
			o := scene{
				kind: configMapKind, last: owned(row.last), live: owned(row.last), desired: owned(row.desired),
				hidden: row.hidden,
			}.compare(t)
			var uids, wanted []string
			for reference := range schema.OwnerReferences(o.Merged).Children {
				uids = append(uids, reference.Get("uid").Text())
			}
			for _, reference := range object(t, configMapKind, owned(row.want)).GetOwnerReferences() {
				wanted = append(wanted, string(reference.UID))
			}
			require.Equal(t, wanted, uids)
			require.Equal(t, row.stale, o.Stale)
		})
	}
}
