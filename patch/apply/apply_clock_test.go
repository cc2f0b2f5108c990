package apply

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These tests move the Applier's clock.

func TestAPrunedFieldIsTriedAgainWithinTenMinutes(t *testing.T) {
	a, clock := timed(t, withUIDs("new"), Config{})
	desired := settings(map[string]string{"new": "x"})
	require.Len(t, mustApply(t, a, desired).Overridden, 1)
	for range 8 {
		clock.Step(time.Minute)
		require.Equal(t, Unchanged, mustApply(t, a, desired).Action)
	}
	clock.Step(2 * time.Minute)
	result := mustApply(t, a, desired)
	require.Equal(t, desired.Data, result.Object.(*corev1.ConfigMap).Data)
	require.Empty(t, result.Overridden)
}

func TestOnlyRepairsThatComeCloseTogetherAreAContest(t *testing.T) {
	c := withUIDs("")
	a, clock := timed(t, c, Config{})
	desired := settings(map[string]string{"a": "ours"})
	mustApply(t, a, desired)
	for i, minutes := range []time.Duration{0, 6, 6, 6, 3, 11} {
		clock.Step(minutes * time.Minute)
		require.NoError(t, c.Patch(t.Context(), settings(nil), client.RawPatch(types.MergePatchType, []byte(`{"data":{"a":"theirs"}}`))))
		result := mustApply(t, a, desired)
		require.Equal(t, Patched, result.Action, "drift by the operator's own client is repaired")
		require.Equal(t, i == 4, len(result.Contested) == 1, i)
	}
}
