package matcher_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/objectmatcher/objectmatcher/matcher"
)

func TestTemplateCases(t *testing.T) {
	text, err := os.ReadFile("../testdata/cases/templates.json")
	require.NoError(t, err)
	var cases []struct {
		Name          string
		Live, Desired *corev1.PodTemplateSpec
		Equal         bool
	}
	require.NoError(t, json.Unmarshal(text, &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		live, desired := c.Live.DeepCopy(), c.Desired.DeepCopy()
		require.Equal(t, c.Equal, matcher.PodTemplateEqualIgnoreHash(live, desired), c.Name)
		require.Equal(t, c.Equal, matcher.PodTemplateEqualIgnoreHash(desired, live), c.Name)
		require.Equal(t, c.Equal, len(matcher.PodTemplateChanges(live, desired)) == 0, c.Name)
		require.Equal(t, c.Live, live)
		require.Equal(t, c.Desired, desired)
	}
}

func TestNilAndUnencodableTemplates(t *testing.T) {
	broken := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Lifecycle: &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.IntOrString{Type: 7}}}},
	}}}}
	require.True(t, matcher.PodTemplateEqualIgnoreHash(nil, new(corev1.PodTemplateSpec)))
	require.True(t, matcher.PodTemplateEqualIgnoreHash(broken, broken))
	require.Empty(t, matcher.PodTemplateChanges(broken, broken))
	require.False(t, matcher.PodTemplateEqualIgnoreHash(nil, broken))
	require.Contains(t, matcher.PodTemplateChanges(nil, broken)[0].New, "preStop.httpGet.port")
}

func ExamplePodTemplateChanges() {
	live := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		DNSPolicy:  corev1.DNSClusterFirst,
		Containers: []corev1.Container{{Name: "web", Image: "web:1.0", ImagePullPolicy: corev1.PullIfNotPresent}},
	}}
	desired := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1.0"}}}}
	fmt.Println(matcher.PodTemplateEqualIgnoreHash(live, desired))

	desired.Spec.Containers[0].Image = "web:1.1"
	fmt.Println(matcher.PodTemplateChanges(live, desired))
	// Output:
	// true
	// [spec.containers[name=web].image: "web:1.0" -> "web:1.1"]
}
