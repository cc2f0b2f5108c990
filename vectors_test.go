package objectmatcher_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/canonical"
	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/patch"
)

func load(t *testing.T, name string, into any) {
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, into))
}

// pin shortens a long result to its digest.
func pin(t *testing.T, text []byte, err error) string {
	require.NoError(t, err)
	if len(text) > 1000 {
		return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
	}
	return string(text)
}

// Users have these results stored in their clusters. If this test fails, the code is
// wrong: never change testdata/vectors.json to make it pass.
func TestPinnedVectors(t *testing.T) {
	got := map[string]map[string]string{}
	var templates []struct {
		Name           string
		Template       *corev1.PodTemplateSpec
		CollisionCount *int32
	}
	load(t, "cases/legacy-hashes.json", &templates)
	for _, c := range templates {
		byValue, err := canonical.MarshalByValue(c.Template)
		require.NoError(t, err)
		digest, err := hash.Sum(c.Template)
		got["template "+c.Name] = map[string]string{
			"byValue": pin(t, byValue, err), "digest": digest, "hash": hash.ComputePodTemplateHash(c.Template, c.CollisionCount),
		}
	}
	for name, typed := range map[string]runtime.Object{
		"bench/service.desired.json": &corev1.Service{}, "bench/deployment.desired.json": &appsv1.Deployment{},
		"bench/deployment.live.json": &appsv1.Deployment{}, "bench/statefulset.desired.json": &appsv1.StatefulSet{},
		"secret.json": &corev1.Secret{},
	} {
		for form, obj := range map[string]runtime.Object{"typed ": typed, "unstructured ": new(unstructured.Unstructured)} {
			load(t, name, obj)
			text, err := canonical.Marshal(obj)
			got[form+name] = map[string]string{"canonical": pin(t, text, err)}
			require.NoError(t, patch.SetLastAppliedAnnotation(obj))
			text, err = patch.DefaultAnnotator.GetOriginalConfiguration(obj)
			got[form+name]["annotation"] = pin(t, text, err)
		}
	}
	var want map[string]map[string]string
	load(t, "vectors.json", &want)
	require.Equal(t, want, got)
}
