package apply

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/patch"
)

// Users have objects like those of testdata/released in their clusters. If one of these tests fails, the code is
// wrong: never change that data to make it pass.

// ReadReleased returns the objects in a file of testdata/released. It is exported for the tests of Children.
func ReadReleased(t *testing.T, name string) (objects []runtime.Object) {
	text, err := os.ReadFile("../../testdata/released/" + name)
	require.NoError(t, err)
	stored := new(unstructured.Unstructured)
	require.NoError(t, yaml.Unmarshal(text, stored))
	if !stored.IsList() {
		return []runtime.Object{stored}
	}
	require.NoError(t, stored.EachListItem(func(obj runtime.Object) error {
		objects = append(objects, obj)
		return nil
	}))
	return objects
}

// serverWithReleased returns a server that holds the objects of a file.
func serverWithReleased(t *testing.T, name string) *server {
	s := newServer()
	for _, obj := range ReadReleased(t, name) {
		stored := obj.(client.Object)
		stored.SetResourceVersion("")
		require.NoError(t, s.WithWatch.Create(t.Context(), stored))
	}
	return s
}

// releasedApp returns the objects of annotated.yaml as the operator wants them, with a long value under each key.
func releasedApp(keys ...string) []client.Object {
	named, long := metav1.ObjectMeta{Namespace: "shop", Name: "app"}, strings.Repeat("a", 65)
	deployment := &appsv1.Deployment{ObjectMeta: named}
	deployment.Spec.Selector, deployment.Spec.Template = database("1Gi").Spec.Selector, database("1Gi").Spec.Template
	container := &deployment.Spec.Template.Spec.Containers[0]
	settings := &corev1.ConfigMap{ObjectMeta: named, Data: map[string]string{}}
	secret := &corev1.Secret{ObjectMeta: named, Data: map[string][]byte{}}
	for _, key := range keys {
		container.Env = append(container.Env, corev1.EnvVar{Name: key, Value: long})
		settings.Data[key], secret.Data[key] = long, []byte(long)
	}
	return []client.Object{deployment, settings, secret}
}

func TestTheAnnotationOfEachReleaseOpens(t *testing.T) {
	compact := patch.NewCompactAnnotator(patch.LastAppliedConfig)
	annotators := map[string]*patch.Annotator{"fc9925d": patch.DefaultAnnotator, "91d00e5": compact, "29348d1": compact}
	for release, annotator := range annotators {
		s := serverWithReleased(t, release+"/annotated.yaml")
		a, err := NewWithConfig(s, Config{FieldManager: "operator"}, patch.WithAnnotator(annotator))
		require.NoError(t, err)
		for _, desired := range releasedApp("KEPT", "DROPPED") {
			result := mustApply(t, a, desired)
			require.Empty(t, result.Changes, "%s: %T", release, desired)
			require.False(t, result.RestartsPods, release)
		}

		// This starts again from what the release stored, since a call above may have rewritten an annotation.
		s = serverWithReleased(t, release+"/annotated.yaml")
		a, err = NewWithConfig(s, Config{FieldManager: "operator"}, patch.WithAnnotator(annotator))
		require.NoError(t, err)
		for _, desired := range releasedApp("KEPT") {
			changes := mustApply(t, a, desired).Changes
			require.Len(t, changes, 1, "%s: %T: what another writer has added stays", release, desired)
			require.Contains(t, changes[0].Path, "DROPPED", release)
		}
	}
}

func TestTheRecordOfEachReleaseOpens(t *testing.T) {
	s := serverWithReleased(t, "91d00e5/record.yaml")
	result, err := s.start(t, Config{FieldManager: "operator"}).Recreate(t.Context(), database("2Gi"))
	require.NoError(t, err)
	require.EqualValues(t, 7, *result.Object.(*appsv1.StatefulSet).Spec.Replicas, "it holds the size alone")
	require.Equal(t, []string{"create StatefulSet", "delete ControllerRevision"}, s.taken())

	s = serverWithReleased(t, "29348d1/record.yaml")
	mustKeepAll(t, s.start(t, Config{FieldManager: "operator"}), database("2Gi"), Recreated)
	require.Contains(t, s.taken(), "delete ControllerRevision")
}
