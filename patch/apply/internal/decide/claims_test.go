package decide

import (
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

func claimsOf(t *testing.T, more string) Claims {
	set := new(appsv1.StatefulSet)
	require.NoError(t, yaml.UnmarshalStrict([]byte(`{metadata: {name: db}, spec: {`+more+` selector: {matchLabels: {app: db}}, volumeClaimTemplates: [{
		metadata: {name: data, labels: {app: other, tier: gold}, annotations: {volume.beta.kubernetes.io/storage-class: new, backup: daily}},
		spec: {volumeAttributesClassName: fast, resources: {requests: {storage: 10Gi}}}}]}}`), set))
	return Claims{Set: set, Manager: us}
}

func TestWhatAClaimNeeds(t *testing.T) {
	const current = `{apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Bound, capacity: {storage: 1Gi}},
		metadata: {name: data-db-0, labels: {app: db, tier: gold}, annotations: {backup: daily}},
		spec: {accessModes: [ReadWriteOnce], volumeAttributesClassName: fast, resources: {requests: {storage: 10Gi}}}}`
	made := func(edit string) step {
		return func(w *world) { require.NoError(w, w.store("controller", w.edited(w.desired, edit))) }
	}
	needs := func(want ...string) step {
		return func(w *world) {
			claim := new(corev1.PersistentVolumeClaim)
			require.NoError(w, runtime.DefaultUnstructuredConverter.FromUnstructured(w.stored.Object, claim))
			plan := claimsOf(w.T, "").Plan(claim)
			var got []string
			for _, s := range slices.Concat(plan.Size, plan.Others) {
				got = append(got, s.Keys[len(s.Keys)-1]+"="+s.New)
			}
			if plan.NeedsOwners {
				got = append(got, "owners")
			}
			require.Equal(w, want, got)
			require.Equal(w, want == nil, plan.IsEmpty())
		}
	}
	request := func(size string) string { return "spec: {resources: {requests: {storage: " + size + "}}}" }
	small, typo, silver := request("1Gi"), request("10Pi"), "metadata: {labels: {tier: silver}}"
	stripped := func(w *world) { w.stored.SetManagedFields(nil) }
	play(t, current,
		story("the selector's labels and the class's annotation are skipped", made("{}"), needs()),
		story("a small claim grows, whoever wrote its size", made("{}"), writes("admin", small), needs("storage=10Gi")),
		story("also one that a scale-down left", made("metadata: {name: data-db-17}\n"+small), needs("storage=10Gi")),
		story("a name that only starts alike", made("metadata: {name: data-db-2-0}\n"+small), needs()),
		story("an ordinal that no controller writes", made("metadata: {name: data-db-01}\n"+small), needs()),
		story("another set's labels", made("metadata: {labels: {app: db-2}}\n"+small), needs()),
		story("another set's reference", made("metadata: {ownerReferences: [{kind: StatefulSet, name: b}]}\n"+small), needs()),
		story("our own typo is taken back", made("{}"), writes(us, typo), needs("storage=10Gi")),
		story("unless the volume has reached it", made("status: {capacity: {storage: 10Pi}}"), writes(us, typo), needs()),
		story("an admin's expansion stays", made("{}"), writes("admin", typo), needs()),
		story("so does the size that it was made with", made(typo), needs()),
		story("what is missing is added", made("metadata: {labels: null, annotations: null}\nspec: {volumeAttributesClassName: null}"),
			needs("backup=daily", "tier=gold", "volumeAttributesClassName=fast")),
		story("an unbound claim takes no attributes", made("status: {phase: Pending}\nspec: {volumeAttributesClassName: null}"), needs()),
		story("an earlier template's value is replaced", made(silver), needs("tier=gold")),
		story("so is our own", made("{}"), writes(us, silver), needs("tier=gold")),
		story("an admin's tuning stays", made("{}"), writes("admin", silver+"\nspec: {volumeAttributesClassName: slow}"), needs()),
		story("a cache may have stripped who wrote it", made(silver), stripped, needs("tier=gold", "owners")),
		story("or a large request", made(typo), stripped, needs("owners")),
		story("which does not matter to a claim that is current", made("{}"), stripped, needs()),
	)
}

func TestWhenACacheMayHideAClaim(t *testing.T) {
	found := map[string]string{"data-db-0": "1", "data-db-1": "1"}
	for spec, want := range map[string]bool{"": false, "replicas: 2,": false, "replicas: 3,": true, "replicas: 2, ordinals: {start: 1},": true, "replicas: 2000000000,": true} {
		require.Equal(t, want, claimsOf(t, spec).LacksAny(found), spec)
	}
	require.True(t, claimsOf(t, "").LacksAny(nil), "a set that gives no number has a first replica")
}

func TestHowLongAnIdlePassIsRemembered(t *testing.T) {
	now, forbidden := time.Unix(1e9, 0), apierrors.NewForbidden(corev1.Resource("a"), "a", io.EOF)
	inputs := claimsOf(t, "").Inputs(map[string]string{"data-db-0": "1"})
	for want, problems := range map[time.Duration][]error{5 * time.Minute: nil, 30 * time.Second: {forbidden}, 0: {forbidden, io.EOF}} {
		pass := NewClaimPass(inputs, problems, now)
		require.Equal(t, want > 0, pass.Answers(inputs, now.Add(want-1)), problems)
		require.False(t, pass.Answers(inputs, now.Add(want)), problems)
		require.False(t, pass.Answers(claimsOf(t, "").Inputs(map[string]string{"data-db-0": "2"}), now), "a claim has changed")
		require.False(t, pass.Answers(claimsOf(t, "replicas: 2,").Inputs(map[string]string{"data-db-0": "1"}), now), "so have the replicas")
	}
}
