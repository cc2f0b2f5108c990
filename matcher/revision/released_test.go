package revision_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/matcher/revision"
)

func TestARevisionThatAReleaseStoredIsStillFound(t *testing.T) {
	text, err := os.ReadFile("../../testdata/released/91d00e5/revision.yaml")
	require.NoError(t, err)
	stored := new(appsv1.ControllerRevision)
	require.NoError(t, yaml.UnmarshalStrict(text, stored))
	h := revision.History{
		Owner: &metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: stored.OwnerReferences[0].UID},
		Kind:  appsv1.SchemeGroupVersion.WithKind("Deployment"),
	}
	template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Name: "db", Image: "db:1", Args: []string{"a && b <c>"},
		Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"memory": resource.MustParse("1Gi")}},
	}}}}

	found, err := revision.Find(h, template, []*appsv1.ControllerRevision{stored})
	require.NoError(t, err)
	require.Same(t, stored, found)

	built, err := revision.New(h, template, nil)
	require.NoError(t, err)
	require.Equal(t, stored.Name, built.Name)
	require.Equal(t, stored.Labels, built.Labels)
	require.Equal(t, string(stored.Data.Raw), string(built.Data.Raw))
}
