package rollout_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

// builtByArgo returns the set that Argo Rollouts 1.9 builds for an image.
func builtByArgo(image string) *appsv1.ReplicaSet {
	return oldSet(argo19Hash(newRollout(image).Template, nil), image, 1)
}

func syncRevision(r *rollout.Rollout, set *appsv1.ReplicaSet) (*appsv1.ReplicaSet, bool) {
	return rollout.SyncRevision(r, set, []*appsv1.ReplicaSet{set})
}

func TestASetWhoseLabelMatchesIsStampedOnce(t *testing.T) {
	for name, test := range map[string]struct {
		hash hashFunc
		want rollout.MatchedBy // once it is stamped
	}{
		"Argo Rollouts 1.8":     {argo18Hash, rollout.ByLegacyHash},
		"Argo Rollouts 1.9":     {argo19Hash, rollout.ByLegacyHash},
		"the Deployment's hash": {hash.DeploymentHash, rollout.ByHash},
		"the default hash":      {hash.ComputePodTemplateHash, rollout.ByHash},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRollout("web:1")
			set := oldSet(test.hash(r.Template, nil), "mutated by admission", 1)
			stamped, changed := syncRevision(r, set)
			require.True(t, changed)
			require.NotContains(t, set.Annotations, keys.Digest)

			want := set.DeepCopy()
			want.Annotations = build(t, r).Annotations
			require.Equal(t, want, stamped, "it gets the annotations of a set that we built, and nothing else")
			require.Equal(t, test.want, find(r, stamped))
			_, changed = syncRevision(r, stamped)
			require.False(t, changed)
		})
	}
}

func TestAStampedSetThatIsEditedInPlaceStillRunsItsRecord(t *testing.T) {
	set, _ := syncRevision(newRollout("web:1"), builtByArgo("web:1"))
	set.Spec.Template.Spec.Containers[0].Image = "web:2"
	require.Equal(t, rollout.ByNone, find(newRollout("web:2"), set))
	require.Equal(t, rollout.ByLegacyHash, find(newRollout("web:1"), set))
}

func TestWhatIsNeverStamped(t *testing.T) {
	for reason, change := range map[string]func(*rollout.Rollout, *appsv1.ReplicaSet){
		"a label of unknown origin": func(_ *rollout.Rollout, set *appsv1.ReplicaSet) {
			set.Labels[keys.HashLabel] = "6b7c8d9f44"
		},
		"a set that was edited in place already": func(r *rollout.Rollout, set *appsv1.ReplicaSet) {
			r.Template = newRollout("web:2").Template
			set.Spec.Template.Spec.Containers[0].Image = "web:2"
		},
		"a set with another stamp": func(_ *rollout.Rollout, set *appsv1.ReplicaSet) {
			set.Annotations[keys.Digest] = "of another template"
		},
		"another owner's set": func(r *rollout.Rollout, _ *appsv1.ReplicaSet) { r.UID = "other" },
		"a Deployment's set": func(r *rollout.Rollout, set *appsv1.ReplicaSet) {
			d := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: *r.Template}}
			d.Namespace, d.UID = r.Namespace, r.UID
			*r = *rollout.FromDeployment(d, nil)
			set.Labels[r.Keys.HashLabel] = hash.DeploymentHash(r.Template, nil)
			set.Annotations[r.Keys.Revision] = "1"
		},
		"a template with fields that the types lack": func(r *rollout.Rollout, set *appsv1.ReplicaSet) {
			text, err := json.Marshal(r.Template)
			require.NoError(t, err)
			withNewField := strings.Replace(string(text), `"spec":{`, `"spec":{"future":1,`, 1)
			r.Raw = &rollout.RawTemplates{Desired: []byte(withNewField)}
			set.Labels[keys.HashLabel] = rollout.PodHash(r, nil)
		},
	} {
		r, set := newRollout("web:1"), builtByArgo("web:1")
		change(r, set)
		synced, changed := syncRevision(r, set)
		require.False(t, changed, reason)
		require.Equal(t, set, synced, reason)
	}
}

func TestAStampLeavesOutARecordThatTheServerWouldRefuse(t *testing.T) {
	image := strings.Repeat("a", 100<<10)
	r, set := newRollout(image), builtByArgo(image)
	set.Annotations["notes"] = strings.Repeat("a", 200<<10)
	stamped, _ := syncRevision(r, set)
	require.NoError(t, apivalidation.ValidateAnnotationsSize(stamped.Annotations))
	require.Contains(t, stamped.Annotations, keys.Digest)
	_, changed := syncRevision(r, stamped)
	require.False(t, changed)
}
