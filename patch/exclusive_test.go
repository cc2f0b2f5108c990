package patch_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/patch"
)

func TestExclusivePathsHoldForOneCall(t *testing.T) {
	desired := object(t, "v1", "ConfigMap", "data: {ours: a}")
	live := applied(t, object(t, "v1", "ConfigMap", "data: {ours: a, theirs: b, ignored: c}"), desired)
	result := calculate(t, live, desired, patch.IgnorePaths("data.ignored"), patch.ExclusivePaths("data"))
	require.JSONEq(t, `{"data":{"theirs":null}}`, string(result.Patch))
	require.True(t, calculate(t, live, desired).IsEmpty())

	_, err := patch.CalculatePatch(live, desired, patch.ExclusivePaths("["))
	require.ErrorContains(t, err, "ExclusivePaths")
	_, err = patch.CalculatePatch(live, desired, func(current, modified []byte) ([]byte, []byte, error) {
		return patch.ExclusivePaths("data")(current, modified)
	})
	require.ErrorContains(t, err, "ExclusivePaths must be passed to the call itself")
}
