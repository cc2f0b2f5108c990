package patch_test

import (
	"cmp"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/objectmatcher/objectmatcher/patch"
)

// writes are the ways to send a result with its annotation. Each changes live as a server would.
var writes = map[string]func(*testing.T, *patch.PatchResult, *unstructured.Unstructured){
	"Into": func(t *testing.T, result *patch.PatchResult, live *unstructured.Unstructured) {
		require.NoError(t, result.Into(live))
	},
	"Request": func(t *testing.T, result *patch.PatchResult, live *unstructured.Unstructured) {
		body, err := result.Request()
		require.NoError(t, err)
		text, err := jsonpatch.MergePatch([]byte(toJSON(t, live)), body)
		require.NoError(t, err)
		require.NoError(t, live.UnmarshalJSON(text))
	},
	"JSONPatch": func(t *testing.T, result *patch.PatchResult, live *unstructured.Unstructured) {
		body, err := result.JSONPatch()
		require.NoError(t, err)
		operations, err := jsonpatch.DecodePatch(body)
		require.NoError(t, err)
		text, err := operations.Apply([]byte(toJSON(t, live)))
		require.NoError(t, err)
		require.NoError(t, live.UnmarshalJSON(text))
	},
}

func TestWhatAnOptionHeldBackShipsLater(t *testing.T) {
	const (
		secretAB = "data: {a: eA==, b: eA==}"
		twoItems = "spec: {containers: [{name: a, image: x}, {name: b, image: x}]}"
	)
	for _, row := range []struct {
		reason, kind, last, live, desired, ignored string
		needsNoWrite                               bool
		later                                      []string
	}{
		{
			reason: "a removal, beside a change that goes through", kind: "ConfigMap",
			last: "data: {a: x, b: x}", desired: "data: {a: z}", ignored: "data.b", later: []string{"data.b"},
		},
		{
			reason: "a removal alone leaves the annotation as it should be", kind: "ConfigMap", needsNoWrite: true,
			last: "data: {a: x, b: x}", desired: "data: {a: x}", ignored: "data.b", later: []string{"data.b"},
		},
		{
			reason: "so does an addition", kind: "ConfigMap", needsNoWrite: true,
			last: "data: {a: x}", desired: "data: {a: x, b: x}", ignored: "data.b", later: []string{"data.b"},
		},
		{
			reason: "an item of a list", kind: "Pod",
			last: twoItems, desired: "spec: {containers: [{name: a, image: z}]}",
			ignored: "spec.containers[name=b]", later: []string{"spec.containers[name=b]"},
		},
		{
			reason: "a Secret's key", kind: "Secret",
			last: secretAB, desired: "data: {a: eg==}", ignored: "data.b", later: []string{"data.b"},
		},
		{
			reason: "one that was in stringData", kind: "Secret", live: secretAB,
			last: "stringData: {a: x, b: x}", desired: "data: {a: eg==}", ignored: "data.b", later: []string{"data.b"},
		},
		{
			reason: "another writer's value does not become ours", kind: "ConfigMap", live: "data: {a: x, b: x}",
			last: "data: {a: x}", desired: "data: {a: z}", ignored: "data.b",
		},
	} {
		for way, write := range writes {
			t.Run(row.reason+"/"+way, func(t *testing.T) {
				last, desired := object(t, "v1", row.kind, row.last), object(t, "v1", row.kind, row.desired)
				live := applied(t, object(t, "v1", row.kind, cmp.Or(row.live, row.last)), last)
				hold := patch.IgnorePaths(row.ignored)
				result := calculate(t, live, desired, hold)
				require.Equal(t, row.needsNoWrite, result.IsEmpty() && !result.AnnotationStale)
				write(t, result, live)

				held := calculate(t, live, desired, hold)
				require.True(t, held.IsEmpty() && !held.AnnotationStale, "one write must settle: %v", held)
				require.Equal(t, row.later, paths(calculate(t, live, desired)))
			})
		}
	}
}
