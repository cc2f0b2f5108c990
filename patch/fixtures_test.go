package patch_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/patch"
)

// object reads an unstructured object of the given "apiVersion kind" from YAML.
func object(t testing.TB, apiVersion, kind, body string) *unstructured.Unstructured {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte(body))
	require.NoError(t, err)
	u := new(unstructured.Unstructured)
	require.NoError(t, utiljson.Unmarshal(text, &u.Object))
	u.SetAPIVersion(apiVersion)
	u.SetKind(kind)
	return u
}

func toJSON(t testing.TB, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

// applied gives live the annotation of last.
func applied[T runtime.Object](t testing.TB, live T, last runtime.Object) T {
	t.Helper()
	last = last.DeepCopyObject()
	require.NoError(t, patch.SetLastAppliedAnnotation(last))
	original, err := patch.DefaultAnnotator.GetOriginalConfiguration(last)
	require.NoError(t, err)
	live = live.DeepCopyObject().(T)
	require.NoError(t, patch.DefaultAnnotator.SetOriginalConfiguration(live, original))
	return live
}

// writtenBy returns the managedFields of one Update, whose FieldsV1 are given as YAML.
func writtenBy(t testing.TB, manager, fields string) []metav1.ManagedFieldsEntry {
	t.Helper()
	entry := metav1.ManagedFieldsEntry{Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate}
	require.NoError(t, yaml.Unmarshal([]byte(fields), &entry.FieldsV1))
	return []metav1.ManagedFieldsEntry{entry}
}

func calculate(t testing.TB, live, desired runtime.Object, opts ...patch.CalculateOption) *patch.PatchResult {
	t.Helper()
	result, err := patch.CalculatePatch(live, desired, opts...)
	require.NoError(t, err)
	return result
}

func paths(result *patch.PatchResult) (all []string) {
	for _, change := range result.Changes() {
		all = append(all, change.Path)
	}
	return all
}

func deployment(image string, replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": "web"}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: "shop", Labels: labels},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: image}}},
			},
		},
	}
}

// scenario is a merge of unstructured objects, each given as YAML without its kind.
type scenario struct {
	last, live, desired string
	// merged is the whole object as it should be stored, or "" if that is live.
	merged string
	opts   []patch.CalculateOption
}

func (s scenario) run(t *testing.T, maker patch.Maker, apiVersion, kind string) {
	t.Helper()
	live, desired := object(t, apiVersion, kind, s.live), object(t, apiVersion, kind, s.desired)
	if s.last != "" {
		live = applied(t, live, object(t, apiVersion, kind, s.last))
	}
	result, err := maker.Calculate(live, desired, s.opts...)
	require.NoError(t, err)
	require.Equal(t, s.merged == "", result.IsEmpty(), "%s", result.Patch)
	if result.IsEmpty() {
		return
	}
	require.NoError(t, result.Into(live))
	again, err := maker.Calculate(live, desired, s.opts...)
	require.NoError(t, err)
	require.True(t, again.IsEmpty() && !again.AnnotationStale, "%s", again.Patch)
	merged, err := patch.DefaultAnnotator.GetModifiedConfiguration(live, false)
	require.NoError(t, err)
	want := object(t, apiVersion, kind, s.merged)
	if want.Object["metadata"] == nil {
		want.Object["metadata"] = map[string]any{}
	}
	require.JSONEq(t, toJSON(t, want), string(merged))
}
