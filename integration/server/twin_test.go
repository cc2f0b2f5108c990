package server

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Server-side apply runs beside the library in the random histories. Our result has
// passed the oracle by then, so a difference is one to explain in docs/merge.md.

const agrees = "agrees"

func (h *history) applyTwin() (client.Object, error) {
	twin := h.manifest(h.twin)
	return twin, h.Apply(ctx, client.ApplyConfigurationFromUnstructured(twin), client.FieldOwner("operator"), client.ForceOwnership)
}

// startTwin makes the twin anew, so that one difference is not counted at every later step.
func (h *history) startTwin() {
	require.NoError(h.t, client.IgnoreNotFound(h.Delete(ctx, h.manifest(h.twin))))
	_, _ = h.applyTwin() // a refusal is counted at the next step
}

func (h *history) compareTwin(ours client.Object) {
	twin, err := h.applyTwin()
	verdict := agrees
	if err != nil {
		verdict = "refused"
		if strings.Contains(err.Error(), "duplicate entries") {
			verdict = "refuses a repeated key"
		}
	} else if key := firstDifference("", essence("", plain(ours), new(int)), essence("", plain(twin), new(int))); key != "" {
		verdict = "differs in " + key
	}
	if h.tally[verdict]++; verdict != agrees {
		h.startTwin()
	}
}

// firstDifference names the innermost member in which two values differ, or returns "".
func firstDifference(key string, a, b any) string {
	if reflect.DeepEqual(a, b) {
		return ""
	}
	listA, _ := a.([]any)
	listB, _ := b.([]any)
	for i := 0; len(listA) == len(listB) && i < len(listA); i++ {
		if inner := firstDifference(key, listA[i], listB[i]); inner != "" {
			return inner
		}
	}
	mapA, _ := a.(map[string]any)
	mapB, _ := b.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(mapA)) {
		if inner := firstDifference(name, mapA[name], mapB[name]); inner != "" {
			return inner
		}
	}
	for _, name := range slices.Sorted(maps.Keys(mapB)) {
		if mapA[name] == nil {
			return name
		}
	}
	return key
}
