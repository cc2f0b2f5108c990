package patch_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/mergepatch"

	"github.com/objectmatcher/objectmatcher/patch"
)

var refuseAll = []mergepatch.PreconditionFunc{func(any) bool { return false }}

// vetoing is a caller's own patcher, which never finds anything to do.
type vetoing struct {
	patch.K8sStrategicMergePatcher
	patch.BaseJSONMergePatcher
}

func (vetoing) CreateThreeWayMergePatch(_, _, _ []byte, _ any) ([]byte, error) {
	return []byte("{}"), nil
}
func (vetoing) CreateThreeWayJSONMergePatch(_, _, _ []byte) ([]byte, error) { return []byte("{}"), nil }

func TestOwnPatchersHaveTheLastWord(t *testing.T) {
	maker := patch.NewPatchMaker(patch.DefaultAnnotator, vetoing{}, vetoing{})
	typed, err := maker.Calculate(deployment("web:1", 1), deployment("web:2", 1))
	require.NoError(t, err)
	loose, err := maker.Calculate(object(t, "v1", "ConfigMap", "{}"), object(t, "v1", "ConfigMap", "data: {a: b}"))
	require.NoError(t, err)
	for _, result := range []*patch.PatchResult{typed, loose} {
		require.True(t, result.IsEmpty())
		require.Empty(t, result.Changes())
	}
}

func TestPreconditionsSeeThePatch(t *testing.T) {
	stock := &patch.K8sStrategicMergePatcher{PreconditionFuncs: []mergepatch.PreconditionFunc{mergepatch.RequireKeyUnchanged("spec")}}
	maker := patch.NewPatchMaker(patch.DefaultAnnotator, stock, &patch.BaseJSONMergePatcher{})
	require.NoError(t, errorOf(maker.Calculate(deployment("web:1", 1), deployment("web:1", 1))))
	require.ErrorAs(t, errorOf(maker.Calculate(deployment("web:1", 1), deployment("web:2", 1))), new(mergepatch.ErrPreconditionFailed))
}

func TestAWrappedStockPatcherSurvivesANullItem(t *testing.T) {
	maker := patch.NewPatchMaker(nil, struct{ patch.K8sStrategicMergePatcher }{}, nil)
	require.Error(t, errorOf(maker.Calculate(withAnnotation(`{"spec":{"template":{"spec":{"containers":[null]}}}}`), deployment("web:2", 1))))
}
