package patch_test

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/objectmatcher/objectmatcher/canonical"
	"github.com/objectmatcher/objectmatcher/patch"
)

type refusal struct {
	cause string
	call  func() error
}

func refusals(t testing.TB) map[string]refusal {
	huge, deep := strings.Repeat("x", 64<<20), strings.Repeat(`{"a":`, 1<<20)
	hugeText, deepText, bomb := []byte(huge), []byte(deep), withAnnotation(zipped(t, huge))
	cycle := map[string]any{}
	cycle["a"] = cycle
	wide := map[string]any{"spec": slices.Repeat([]any{slices.Repeat([]any{int64(0)}, 1<<12)}, 1<<16)}
	annotate := func(content map[string]any) func() error {
		return func() error { return patch.SetLastAppliedAnnotation(&unstructured.Unstructured{Object: content}) }
	}
	compare := func(value string) func() error {
		return func() error { return errorOf(patch.CalculatePatch(withAnnotation(value), bomb)) }
	}
	endsTooDeep, manyKeys := []byte("["+strings.Repeat("0,", 14<<20)+strings.Repeat("[", 10001)), map[string]string{}
	for i := range 2_500_000 {
		manyKeys["key-"+strconv.Itoa(i)] = "v"
	}
	return map[string]refusal{
		"text that ends too deep": {"10000 levels", func() error { return errorOf(canonical.Transform(endsTooDeep)) }},
		"many keys":               {"32 MiB", func() error { return patch.SetLastAppliedAnnotation(&corev1.ConfigMap{Data: manyKeys}) }},
		"a huge string": {"32 MiB", func() error {
			return patch.SetLastAppliedAnnotation(&corev1.Secret{StringData: map[string]string{"a": huge}})
		}},
		"many small values": {"32 MiB", annotate(wide)},
		"a cycle":           {"10000 levels", annotate(cycle)},
		"huge text":         {"32 MiB", func() error { return errorOf(canonical.Transform(hugeText)) }},
		"deep text":         {"10000 levels", func() error { return errorOf(canonical.Transform(deepText)) }},
		"a huge annotation": {"32 MiB", compare(huge)},
		"a deep annotation": {"10000 levels", compare(deep)},
		"a zip bomb":        {"16 MiB", func() error { return errorOf(patch.CalculatePatch(bomb, bomb)) }},
	}
}

func TestInputPastALimitIsRefusedWithin256MiB(t *testing.T) {
	for name, r := range refusals(t) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.ErrorContains(t, r.call(), r.cause, name)
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(256<<20), name)
	}
}

func BenchmarkRefusals(b *testing.B) {
	for name, r := range refusals(b) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.Error(b, r.call())
			}
		})
	}
}
