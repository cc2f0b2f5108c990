package patch_test

import (
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/objectmatcher/objectmatcher/canonical"
	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/patch"
)

func canonicalText(t testing.TB, value any) string {
	t.Helper()
	text, err := canonical.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

// requireConsistent holds everything that a result says against the merged object.
func requireConsistent(t *testing.T, live, desired runtime.Object, opts ...patch.CalculateOption) (settled *patch.PatchResult) {
	result, merged := calculate(t, live, desired, opts...), new(unstructured.Unstructured)
	require.Equal(t, result.IsEmpty(), len(result.Changes()) == 0)
	require.NoError(t, result.Into(merged))
	request, err := result.Request()
	require.NoError(t, err)
	for i, body := range [][]byte{request, result.Patch} {
		text := []byte(canonicalText(t, live))
		if result.Type == types.StrategicMergePatchType {
			text, err = strategicpatch.StrategicMergePatch(text, body, live)
		} else {
			text, err = jsonpatch.MergePatch(text, body)
		}
		require.NoError(t, err, "%s", body)
		patched := new(unstructured.Unstructured)
		require.NoError(t, utiljson.Unmarshal(text, &patched.Object))
		patched.SetGroupVersionKind(merged.GroupVersionKind())
		if i == 1 { // Patch leaves the annotation as it was
			require.NoError(t, unstructured.SetNestedField(patched.Object, merged.GetAnnotations()[patch.LastAppliedConfig], "metadata", "annotations", patch.LastAppliedConfig))
		}
		require.Equal(t, canonicalText(t, merged), canonicalText(t, patched), "%s", body)
	}
	return calculate(t, merged, desired, opts...)
}

func TestEveryPatchGivesExactlyTheMergedObject(t *testing.T) {
	source, changed := randobj.New(1), 0
	for range 3000 {
		last := randobj.Pick[runtime.Object](source, &appsv1.Deployment{}, &appsv1.StatefulSet{}, &corev1.Pod{}, &corev1.Service{},
			&corev1.ServiceAccount{}, &corev1.Secret{}, &policyv1.PodDisruptionBudget{}, &networkingv1.NetworkPolicy{})
		source.Fill(last)
		live, desired := last.DeepCopyObject(), last.DeepCopyObject()
		for range source.IntN(12) {
			source.Mutate(randobj.Pick(source, live, desired))
		}
		if secret, ok := live.(*corev1.Secret); ok {
			secret.StringData = nil // a server never returns it
		}
		live.(metav1.Object).SetResourceVersion("1")
		live = applied(t, live, last)
		if source.IntN(2) == 0 {
			loose := new(unstructured.Unstructured)
			require.NoError(t, calculate(t, live, live, patch.IgnorePaths("[*]")).Into(loose))
			live = applied(t, loose, last)
		}
		require.Empty(t, paths(requireConsistent(t, live, desired)), "one write must settle:\n%s", calculate(t, live, desired))

		if all := paths(calculate(t, live, desired)); len(all) > 0 {
			changed++
			require.Empty(t, paths(calculate(t, live, desired, patch.IgnorePaths(all...))), "Changes and IgnorePaths share one syntax:\n%s", calculate(t, live, desired))
			requireConsistent(t, live, desired, patch.IgnorePaths(randobj.Pick(source, all...)))
		}
	}
	require.Greater(t, changed, 1000)
}

func FuzzMerge(f *testing.F) {
	kinds := [][2]string{{"v1", "Pod"}, {"v1", "Service"}, {"v1", "Secret"}, {"example.com/v1", "Gadget"}}
	for kind, seed := range [][3]string{
		{`{"spec":{"containers":[{"name":"a"},{"name":"b"}]}}`, `{"spec":{"containers":[{"name":"a","env":[{"name":"x","value":"1"}]},{"name":"b"}]}}`,
			`{"spec":{"hostPID":false,"containers":[{"name":"a","env":[{"name":"x","valueFrom":{}}],"resources":{"limits":{"cpu":1e3}}}]}}`},
		{`{}`, `{"spec":{"type":"NodePort","ports":[{"name":"a","port":1,"nodePort":2,"protocol":"TCP"}]}}`, `{"spec":{"type":"ClusterIP","ports":[{"name":"a","port":2}]}}`},
		{`{"stringData":{"a":"b"}}`, `{"data":{"a":"Yg==","c":""}}`, `{"stringData":{"c":"d"},"metadata":{"finalizers":["a"]}}`},
		{`{"spec":{"a":[{"b":1}]}}`, `{"spec":{"a":[{"b":1,"c":2}]}}`, `{"spec":{"a":[{}],"\"":[[]]}}`},
	} {
		f.Add(uint8(kind), seed[0], seed[1], seed[2])
	}
	f.Fuzz(func(t *testing.T, kind uint8, lastText, liveText, desiredText string) {
		var objects [3]*unstructured.Unstructured
		for i, text := range []string{lastText, liveText, desiredText} {
			objects[i] = new(unstructured.Unstructured)
			if utiljson.Unmarshal([]byte(text), &objects[i].Object) != nil {
				return
			}
			objects[i].SetAPIVersion(kinds[int(kind)%len(kinds)][0])
			objects[i].SetKind(kinds[int(kind)%len(kinds)][1])
			if patch.SetLastAppliedAnnotation(objects[i].DeepCopy()) != nil {
				return
			}
		}
		delete(objects[1].Object, "stringData") // a server never returns it
		live, desired := applied(t, objects[1], objects[0]), objects[2]
		result := calculate(t, live, desired, patch.IgnorePaths("spec[*][0].name", "data.c"))
		require.NotEmpty(t, result.String())
		// managedFields are never sent.
		if !strings.Contains(canonicalText(t, live), "managedFields") {
			require.Empty(t, paths(requireConsistent(t, live, desired)))
		}
	})
}
