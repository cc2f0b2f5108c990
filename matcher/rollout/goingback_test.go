package rollout_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

// Label new sets as Argo Rollouts does, so that its own controller finds them if you go back to it.
func ExampleRollout_argoHash() {
	r := newRollout("web:1.0")

	// Argo Rollouts 1.7 and 1.8
	r.Hash = func(t *corev1.PodTemplateSpec, n *int32) string { h, _ := hash.LegacyJSONHashes(t, n); return h }

	fmt.Println(rollout.PodHash(r, nil))

	// Argo Rollouts 1.9 to 1.11
	r.Hash = func(t *corev1.PodTemplateSpec, n *int32) string { _, h := hash.LegacyJSONHashes(t, n); return h }

	fmt.Println(rollout.PodHash(r, nil))
	// Output:
	// 5f7d6dc49
	// 97c5b565
}

type hashFunc = func(*corev1.PodTemplateSpec, *int32) string

func argo18Hash(t *corev1.PodTemplateSpec, n *int32) string {
	label, _ := hash.LegacyJSONHashes(t, n)
	return label
}

func argo19Hash(t *corev1.PodTemplateSpec, n *int32) string {
	_, label := hash.LegacyJSONHashes(t, n)
	return label
}

// updating returns a rollout whose new set gets all that defeats Argo's comparison of templates.
func updating(hash hashFunc) *rollout.Rollout {
	r := newRollout("web:1.0")
	r.Hash, r.Status.StableRS = hash, "stable"
	r.Strategy.AntiAffinity, r.Strategy.NewMetadata.Labels = &rollout.AntiAffinity{Required: true}, map[string]string{"role": "preview"}
	return r
}

// requireFoundByLabel fails unless every choice of hash finds set, with no help from its template.
func requireFoundByLabel(t *testing.T, set *appsv1.ReplicaSet) {
	t.Helper()
	set = set.DeepCopy()
	set.Spec.Template.Spec.Containers[0].Image = "mutated by admission"
	withoutDigest := set.DeepCopy()
	delete(withoutDigest.Annotations, keys.Digest)
	for _, later := range []hashFunc{nil, argo18Hash, argo19Hash} {
		r, want := updating(later), rollout.ByLegacyHash
		if rollout.PodHash(r, nil) == set.Labels[keys.HashLabel] {
			want = rollout.ByHash
		}
		require.Equal(t, want, find(r, set))
		require.Equal(t, want, find(r, withoutDigest))
		require.Equal(t, set.Labels[keys.HashLabel], rollout.PodHash(r, set))
	}
}

// The labels are those of the case "minimal" in testdata/cases/legacy-hashes.json.
func TestASetUnderArgosHashIsFoundByItsLabel(t *testing.T) {
	for label, hash := range map[string]hashFunc{"5f7d6dc49": argo18Hash, "97c5b565": argo19Hash} {
		set := build(t, updating(hash))
		require.Equal(t, "web-"+label, set.Name)
		for _, labels := range []map[string]string{set.Labels, set.Spec.Selector.MatchLabels, set.Spec.Template.Labels} {
			require.Equal(t, label, labels[keys.HashLabel], "what is injected must not reach the hash")
		}
		requireFoundByLabel(t, set)
	}
}

func TestASetThatAReleaseBuiltIsStillFound(t *testing.T) {
	text, err := os.ReadFile("testdata/released-set.yaml")
	require.NoError(t, err)
	set := new(appsv1.ReplicaSet)
	require.NoError(t, yaml.UnmarshalStrict(text, set))
	requireFoundByLabel(t, set)
	require.True(t, rollout.ReplicaSetTemplateMatchesRollout(updating(argo18Hash), set), "its record still reads")
}
