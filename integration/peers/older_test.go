// Package peers checks that users can move between this library and k8s-objectmatcher
// in both directions. That library changes json-iterator for the whole program, so
// no other package imports it.
package peers

import (
	"fmt"
	"strings"
	"testing"

	older "github.com/cisco-open/k8s-objectmatcher/patch"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/objectmatcher/objectmatcher/patch"
)

func TestEachLibraryReadsTheOthersAnnotation(t *testing.T) {
	for form, size := range map[string]struct{ keys, bytes int }{"plain": {2, 1}, "elided": {2, 200_000}, "zipped": {10_000, 10}} {
		desired := &corev1.Secret{Data: map[string][]byte{}}
		desired.Labels, desired.Annotations = map[string]string{"kept": "1", "dropped": "1"}, map[string]string{"note": strings.Repeat("x", size.bytes)}
		for i := range size.keys {
			desired.Data[fmt.Sprintf("configuration-key-%05d", i)] = []byte("value")
		}
		ours, theirs := desired.DeepCopy(), desired.DeepCopy()
		require.NoError(t, patch.SetLastAppliedAnnotation(ours))
		require.NoError(t, older.DefaultAnnotator.SetLastAppliedAnnotation(theirs))
		for _, want := range []string{`{}`, `{"metadata":{"labels":{"dropped":null}}}`} {
			back, err := older.DefaultPatchMaker.Calculate(ours, desired)
			require.NoError(t, err)
			require.Equal(t, want, string(back.Patch), form)
			forth, err := patch.CalculatePatch(theirs, desired)
			require.NoError(t, err)
			require.Equal(t, want, string(forth.Patch), form)
			delete(desired.Labels, "dropped")
		}
	}
}
