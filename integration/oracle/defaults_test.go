package oracle

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	aggregator "k8s.io/kube-aggregator/pkg/apis/apiregistration/install"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	_ "k8s.io/kubernetes/pkg/controlplane" // registers the defaulting of every API group

	"github.com/objectmatcher/objectmatcher/integration/internal/kinds"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/patch"
)

func init() {
	apiextensions.Install(legacyscheme.Scheme)
	aggregator.Install(legacyscheme.Scheme)
}

// spelledOut converts a typed value as the most verbose manifest would write it,
// with every zero that omitempty leaves out.
func spelledOut(value any) any {
	v := reflect.ValueOf(value)
	switch {
	case v.Kind() == reflect.Pointer && v.IsNil():
		return nil
	case v.Kind() == reflect.Pointer:
		return spelledOut(v.Elem().Interface())
	case schema.LeafName(v.Type()) != "", v.Kind() == reflect.Map && !v.IsNil():
		return value
	case v.Kind() == reflect.Slice:
		items := []any{}
		for i := range v.Len() {
			items = append(items, spelledOut(v.Index(i).Interface()))
		}
		return items
	}
	members := map[string]any{}
	if v.Kind() == reflect.Struct {
		for _, f := range gotype.SortedFields(v.Type()) {
			members[f.Name] = spelledOut(v.FieldByIndex(f.Index).Interface())
		}
	}
	return members
}

// A default inside an unkeyed list that the tables lack fails this test. So does a
// default of a non-pointer field anywhere, since a manifest may spell out its zero.
func TestDefaultingNeverCallsForAWrite(t *testing.T) {
	for _, gvk := range kinds.Stable() {
		t.Run(gvk.String(), func(t *testing.T) {
			require.True(t, legacyscheme.Scheme.Recognizes(gvk))
			source := randobj.New(1)
			for range 300 {
				desired, err := kinds.Scheme.New(gvk)
				require.NoError(t, err)
				source.Density = randobj.Pick(source, 0.3, 0.6, 0.9)
				source.Fill(desired)
				verbose := &unstructured.Unstructured{Object: spelledOut(desired).(map[string]any)}
				verbose.SetGroupVersionKind(gvk)
				for _, form := range []runtime.Object{desired, verbose} {
					live := desired.DeepCopyObject()
					require.NoError(t, patch.SetLastAppliedAnnotation(live))
					legacyscheme.Scheme.Default(live)
					result, err := patch.CalculatePatch(live, form, patch.IgnorePaths("stringData"))
					require.NoError(t, err)
					require.Empty(t, result.Changes(), "add the default to internal/schema/defaults.go")
				}
			}
		})
	}
}
