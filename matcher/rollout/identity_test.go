package rollout_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

func build(t *testing.T, r *rollout.Rollout, sets ...*appsv1.ReplicaSet) *appsv1.ReplicaSet {
	t.Helper()
	set, err := rollout.NewReplicaSet(r, sets)
	require.NoError(t, err)
	return set
}

func find(r *rollout.Rollout, sets ...*appsv1.ReplicaSet) rollout.MatchedBy {
	return rollout.FindNewReplicaSet(r, sets).By
}

func TestLabelsOfEveryKnownAlgorithmMatch(t *testing.T) {
	r := newRollout("web:1")
	r.Status.CollisionCount = ptr.To[int32](2)
	ours, deployment := hash.ComputePodTemplateHash(r.Template, r.Status.CollisionCount), hash.DeploymentHash(r.Template, r.Status.CollisionCount)
	before, after := hash.LegacyJSONHashes(r.Template, r.Status.CollisionCount)
	for label, want := range map[string]rollout.MatchedBy{
		ours: rollout.ByHash, deployment: rollout.ByLegacyHash, before: rollout.ByLegacyHash, after: rollout.ByLegacyHash, "other": rollout.ByNone,
	} {
		require.Equal(t, want, find(r, nil, oldSet(label, "mutated by admission", 1)), label)
	}
	r.Hash = hash.DeploymentHash
	require.Equal(t, rollout.ByHash, find(r, oldSet(deployment, "mutated", 1)))
	require.Equal(t, rollout.ByLegacyHash, find(r, oldSet(ours, "mutated", 1)))
	require.Equal(t, "web-"+deployment, build(t, r).Name)

	elsewhere := oldSet(deployment, "web:1", 1)
	elsewhere.Namespace = "other"
	require.Equal(t, rollout.ByNone, find(r, elsewhere))
}

func TestTheDigestTellsCollisions(t *testing.T) {
	r := newRollout("web:1")
	own := build(t, r)
	own.Spec.Template.Spec.Containers[0].Image = "mutated by admission"
	require.False(t, rollout.IsHashCollision(r, own))
	r.Status.CollisionCount = ptr.To[int32](1)
	require.Equal(t, rollout.ByHash, find(r, own), "the digest outlives a collision count")

	r.Status.CollisionCount = nil
	own.Annotations[keys.Digest] = "of another template"
	require.Equal(t, rollout.ByNone, find(r, own))
	require.True(t, rollout.IsHashCollision(r, own), "the label is the same, and proves nothing")
	own.Spec.Template.Spec.Containers[0].Image = "web:1"
	require.Equal(t, rollout.ByTemplate, find(r, own), "the digest never vetoes a template")
	require.False(t, rollout.IsHashCollision(r, own))
	own.OwnerReferences[0].UID = "someone else"
	require.True(t, rollout.IsHashCollision(r, own))
}

func TestStoredLabelsDecideDownstream(t *testing.T) {
	r, adopted := newRollout("web:1"), oldSet("old", "web:1", 1)
	require.False(t, rollout.CheckPodSpecChange(r, nil), "nothing is recorded yet")
	r.Status.CurrentPodHash = "old"
	require.False(t, rollout.CheckPodSpecChange(r, adopted))
	require.True(t, rollout.CheckPodSpecChange(r, nil))
	require.Equal(t, "old", rollout.PodHash(r, adopted))
	require.Equal(t, hash.ComputePodTemplateHash(r.Template, nil), rollout.PodHash(r, nil))
}

func TestNewReplicaSet(t *testing.T) {
	r := newRollout("web:2")
	r.Name, r.Keys.HashLabel = strings.Repeat("a", 241)+".b", "example.com/hash"
	set, label := build(t, r, oldSet("x", "web:1", 9), oldSet("y", "web:0", 10)), hash.ComputePodTemplateHash(r.Template, nil)
	require.Empty(t, validation.IsDNS1123Subdomain(set.Name))
	require.Equal(t, "11", set.Annotations[keys.Revision])
	digest, err := hash.Sum(r.Template)
	require.NoError(t, err)
	require.Equal(t, digest, set.Annotations[keys.Digest])
	for _, labels := range []map[string]string{set.Labels, set.Spec.Selector.MatchLabels, set.Spec.Template.Labels} {
		require.Equal(t, map[string]string{"app": "web", "example.com/hash": label}, labels)
	}
	require.True(t, rollout.ReplicaSetTemplateMatchesRollout(r, set))
	require.Equal(t, newRollout("web:2").Template, r.Template)

	r.Selector = nil
	_, err = rollout.NewReplicaSet(r, nil)
	require.ErrorContains(t, err, "selector")
}

func TestSyncRevision(t *testing.T) {
	r, sets := newRollout("web:1"), []*appsv1.ReplicaSet{oldSet("a", "web:1", 2), oldSet("b", "web:2", 10)}
	sets[0].Annotations[keys.RevisionHistory] = "1"
	synced, changed := rollout.SyncRevision(r, sets[0], sets)
	require.True(t, changed)
	require.Equal(t, map[string]string{keys.Revision: "11", keys.RevisionHistory: "1,2"}, synced.Annotations)
	require.Equal(t, "2", sets[0].Annotations[keys.Revision])
	_, changed = rollout.SyncRevision(r, synced, sets)
	require.False(t, changed)
}

func TestEphemeralMetadata(t *testing.T) {
	r := newRollout("web:1")
	r.Template.Labels["role"] = "own"
	set := build(t, r)
	sync := func(metadata rollout.PodMetadata, wantChanged bool) {
		t.Helper()
		synced, changed, err := rollout.SyncEphemeralMetadata(r, set, metadata)
		require.NoError(t, err)
		require.Equal(t, wantChanged, changed)
		require.Empty(t, rollout.TemplateChanges(r, synced))
		require.True(t, rollout.ReplicaSetTemplateMatchesRollout(r, synced))
		set = synced
	}
	canary := rollout.PodMetadata{Labels: map[string]string{"role": "canary"}, Annotations: map[string]string{"note": "new"}}
	sync(canary, true)
	sync(canary, false)
	require.Equal(t, "canary", set.Spec.Template.Labels["role"])
	sync(rollout.PodMetadata{Labels: map[string]string{"tier": "stable"}}, true)
	require.Equal(t, "own", set.Spec.Template.Labels["role"])
	sync(rollout.PodMetadata{}, true)
	require.Equal(t, build(t, r), set)

	_, _, err := rollout.SyncEphemeralMetadata(r, set, rollout.PodMetadata{Labels: map[string]string{"app": "other"}})
	require.ErrorContains(t, err, "selects by")
	set.Annotations[keys.EphemeralMetadata] = "{"
	_, _, err = rollout.SyncEphemeralMetadata(r, set, canary)
	require.ErrorContains(t, err, keys.EphemeralMetadata)
}

func TestAntiAffinity(t *testing.T) {
	withoutSelector := &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: "zone"}}}
	for _, setting := range []*rollout.AntiAffinity{{Required: true}, {Weight: 5}} {
		for _, own := range []*corev1.Affinity{nil, {PodAntiAffinity: withoutSelector}, {NodeAffinity: &corev1.NodeAffinity{}}, {}} {
			r := newRollout("web:1")
			r.Template.Spec.Affinity, r.Strategy.AntiAffinity, r.Status.StableRS = own, setting, "stable"
			require.Equal(t, own, rollout.GenerateReplicaSetAffinity(r, "stable"))
			require.False(t, rollout.IfInjectedAntiAffinityRuleNeedsUpdate(r, own, "stable"))
			require.True(t, rollout.IfInjectedAntiAffinityRuleNeedsUpdate(r, own, "new"))

			set := build(t, r)
			injected := set.Spec.Template.Spec.Affinity
			require.Contains(t, injected.String(), "Values:[stable]")
			require.False(t, rollout.IfInjectedAntiAffinityRuleNeedsUpdate(r, injected, "new"))
			r.Status.StableRS = "newer"
			require.True(t, rollout.IfInjectedAntiAffinityRuleNeedsUpdate(r, injected, "new"))

			r.Strategy.AntiAffinity = nil
			require.True(t, rollout.ReplicaSetTemplateMatchesRollout(r, set))
			if own != nil && *own == (corev1.Affinity{}) {
				own = nil
			}
			require.Equal(t, own, rollout.RemoveInjectedAntiAffinityRule(r, injected))
		}
	}
}

func TestNilInputsAreSafe(t *testing.T) {
	set := oldSet("a", "web:1", 1)
	sets := []*appsv1.ReplicaSet{nil, set}
	for _, r := range []*rollout.Rollout{nil, {}} {
		require.Equal(t, rollout.ByNone, find(r, sets...))
		require.Empty(t, rollout.PodHash(r, nil))
		require.Empty(t, rollout.Twins(r, sets))
		require.Empty(t, rollout.TemplateChanges(r, set))
		require.Nil(t, rollout.GenerateReplicaSetAffinity(r, "a"))
		require.Nil(t, rollout.RemoveInjectedAntiAffinityRule(r, nil))
		require.False(t, rollout.CheckPodSpecChange(r, nil) || rollout.IsHashCollision(r, set) ||
			rollout.ReplicaSetTemplateMatchesRollout(r, set) || rollout.IfInjectedAntiAffinityRuleNeedsUpdate(r, nil, "a"))
		_, changed := rollout.SyncRevision(r, set, sets)
		require.False(t, changed)
		_, err := rollout.NewReplicaSet(r, sets)
		require.Error(t, err)
		_, err = rollout.PlanScaleDown(r, sets, noon)
		require.Error(t, err)
	}
}
