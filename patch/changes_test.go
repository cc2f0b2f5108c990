package patch_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/patch"
)

// Change and Op are aliases of internal types, inside which apidiff does not look.
func TestChangeKeepsItsReleasedShape(t *testing.T) {
	type released struct {
		Path     string
		Op       patch.Op
		Old, New any
		Manager  string
		Ours     bool
	}
	var change fmt.Stringer = patch.Change(released{"a", patch.Changed, 1, 2, "admin", false})
	require.Equal(t, "a: 1 (set by admin) -> 2", change.String())
	require.Equal(t, []patch.Op{"added", "changed", "removed"}, []patch.Op{patch.Added, patch.Changed, patch.Removed})
}
