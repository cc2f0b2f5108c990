package patch_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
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

// wrapped is a caller's own patcher that adds nothing to the stock ones.
type wrapped struct {
	patch.K8sStrategicMergePatcher
	patch.BaseJSONMergePatcher
}

func TestWrappedStockPatchersMakeThePatch(t *testing.T) {
	maker, gadget := patch.NewPatchMaker(patch.DefaultAnnotator, wrapped{}, wrapped{}), new(Gadget)
	gadget.Spec.Tags = []string{"a"}
	last := object(t, "v1", "ConfigMap", "data: {dropped: a}")
	for reason, row := range map[string]struct {
		maker         patch.Maker
		live, desired runtime.Object
		want          string
	}{
		"a strategic patch": {maker, deployment("web:1", 1), deployment("web:1", 2), `{"spec":{"replicas":2}}`},
		"a merge patch": {
			maker, applied(t, object(t, "v1", "ConfigMap", "data: {dropped: a, theirs: b}"), last), object(t, "v1", "ConfigMap", "data: {new: c}"),
			`{"data":{"dropped":null,"new":"c"}}`,
		},
		"a custom resource gets a merge patch from a strategic patcher too": {
			patch.NewPatchMaker(patch.DefaultAnnotator, wrapped{}, nil), new(Gadget), gadget, `{"spec":{"tags":["a"]}}`,
		},
	} {
		result, err := row.maker.Calculate(row.live, row.desired)
		require.NoError(t, err, reason)
		require.JSONEq(t, row.want, string(result.Patch), reason)
		require.NotEmpty(t, result.Changes(), reason)
	}
}

// broken is a patcher whose result is the text that it is given, and which fails without one.
type broken struct {
	patch.BaseJSONMergePatcher
	result string
}

func (b broken) MergePatch(_, body []byte) ([]byte, error) {
	if b.result == "" {
		return nil, fmt.Errorf("cannot apply %s", body)
	}
	return []byte(b.result), nil
}

func TestAPatcherThatFailsIsNamedAndShowsNoSecret(t *testing.T) {
	failure := func(patcher broken, kind string) error {
		return errorOf(patch.NewPatchMaker(nil, nil, patcher).Calculate(object(t, "v1", kind, "{}"), object(t, "v1", kind, "data: {pw: aHVudGVy}")))
	}
	require.ErrorContains(t, failure(broken{}, "ConfigMap"), "applying the three-way patch: cannot apply")
	require.ErrorContains(t, failure(broken{result: "[]"}, "ConfigMap"), "the patcher's result")
	require.ErrorContains(t, failure(broken{}, "Secret"), "withheld")
	require.NotContains(t, failure(broken{}, "Secret").Error(), "aHVudGVy")
}
