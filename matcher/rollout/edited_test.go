package rollout_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

// The label says what the set was built from, so the edit shows only in TemplateChanges.
func TestASetThatWasEditedBeforeItsStampShowsTheEdit(t *testing.T) {
	r, set := newRollout("web:1"), builtByArgo("web:1")
	require.Empty(t, rollout.TemplateChanges(r, set))

	set.Spec.Template.Spec.Containers[0].Image = "web:2"
	stamped, _ := syncRevision(r, set)
	require.Equal(t, rollout.ByLegacyHash, find(r, stamped))
	require.Equal(t, rollout.ByNone, find(newRollout("web:2"), stamped))
	require.Len(t, rollout.TemplateChanges(r, stamped), 1)
}
