package schema

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestAFieldThatTheTableLacksIsPatchedAsItsGoTypeSays(t *testing.T) {
	// This is the table as it would be had it been made before containers had env, and pods had volumes.
	older := KindNamed("v1", "Pod").Type.clone()
	forget := func(key string, path ...string) {
		older.edit(path, func(f *Field) {
			f.Type = f.Type.clone()
			if f.Type.Kind != List {
				delete(f.Type.Fields, key)
				return
			}
			f.Type.Elem = &Field{Type: f.Type.Item().clone()}
			delete(f.Type.Item().Fields, key)
		})
	}
	forget("volumes", "spec")
	forget("env", "spec", "containers")

	pod := older.patchedAs(Linked(reflect.TypeFor[corev1.Pod]()))
	spec := pod.ForPatch().Field("spec").Type
	require.Equal(t, "name", spec.Field("volumes").Type.MergeKey)
	require.Equal(t, "name", spec.Field("containers").Type.Item().Field("env").Type.MergeKey, "also inside a list")
	require.Equal(t, "name", spec.Field("containers").Type.MergeKey)
	require.False(t, pod.Field("spec").Type.Field("volumes").Known(), "the merge's answers do not depend on the linked types")
	require.False(t, older.ForPatch().Field("spec").Type.Field("volumes").Known(), "the table is shared, and stays as it is")
}

func TestCompletedByAddsFieldsAsTheTableWouldHaveThem(t *testing.T) {
	older := BuiltIn("core/v1.PodSpec").clone()
	delete(older.Fields, "overhead")
	delete(older.Fields, "os")
	spec := older.CompletedBy(reflect.TypeFor[corev1.PodSpec]())
	require.Equal(t, Quantity, spec.Field("overhead").Type.Elem.Type.Kind)
	require.False(t, spec.Field("os").ZeroIsUnset, "a pointer is never zero")
	require.True(t, spec.Field("os").Type.Field("name").ZeroIsUnset, "although its tag has no omitempty")
	require.NotNil(t, spec.Field("dnsPolicy").Default, "what the table knows stays")
}

func TestTheTableOutranksAnOlderGoType(t *testing.T) {
	spec := new(Resolver).RootOf(&appsv1.Deployment{}).Type.ForPatch().Field("spec").Type.Field("template").Type.Field("spec").Type
	require.True(t, spec.Field("hostnameOverride").Known(), "k8s.io/api v0.29 lacks it")
}
