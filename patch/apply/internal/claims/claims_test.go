package claims

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"sigs.k8s.io/yaml"
)

const us = "us"

func claimsOf(t *testing.T, more string) Claims {
	set := new(appsv1.StatefulSet)
	require.NoError(t, yaml.UnmarshalStrict([]byte(`{metadata: {name: db}, spec: {`+more+` selector: {matchLabels: {app: db}}, volumeClaimTemplates: [{
		metadata: {name: data, labels: {app: other, tier: gold}, annotations: {volume.beta.kubernetes.io/storage-class: new, backup: daily}},
		spec: {volumeAttributesClassName: fast, resources: {requests: {storage: 10Gi}}}}]}}`), set))
	return Claims{Set: set, Manager: us}
}

// write is one manager's merge patch, in YAML.
type write struct{ manager, edit string }

// written returns a claim after some writes, with the managedFields that the server's own code gives it.
func written(t *testing.T, base string, writes ...write) *corev1.PersistentVolumeClaim {
	kind := corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	tracker := managedfieldstest.NewFakeFieldManager(managedfields.NewDeducedTypeConverter(), kind)
	stored := new(unstructured.Unstructured)
	stored.SetGroupVersionKind(kind)
	text, err := yaml.YAMLToJSON([]byte(base))
	require.NoError(t, err)
	for _, w := range writes {
		edit, err := yaml.YAMLToJSON([]byte(w.edit))
		require.NoError(t, err)
		text, err = jsonpatch.MergePatch(text, edit)
		require.NoError(t, err)
		next := new(unstructured.Unstructured)
		require.NoError(t, next.UnmarshalJSON(text))
		tracked, err := tracker.Update(stored, next, w.manager)
		require.NoError(t, err)
		stored = tracked.(*unstructured.Unstructured)
	}
	claim := new(corev1.PersistentVolumeClaim)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, claim))
	return claim
}

func TestWhatAClaimNeeds(t *testing.T) {
	const current = `{apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Bound, capacity: {storage: 1Gi}},
		metadata: {name: data-db-0, labels: {app: db, tier: gold}, annotations: {backup: daily}},
		spec: {accessModes: [ReadWriteOnce], volumeAttributesClassName: fast, resources: {requests: {storage: 10Gi}}}}`
	made := func(edit string, later ...write) *corev1.PersistentVolumeClaim {
		return written(t, current, append([]write{{"controller", edit}}, later...)...)
	}
	stripped := func(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
		claim.ManagedFields = nil
		return claim
	}
	request := func(size string) string { return "spec: {resources: {requests: {storage: " + size + "}}}" }
	small, typo, silver := request("1Gi"), request("10Pi"), "metadata: {labels: {tier: silver}}"
	for _, test := range []struct {
		reason string
		claim  *corev1.PersistentVolumeClaim
		needs  string
	}{
		{"the selector's labels and the class's annotation are skipped", made("{}"), ""},
		{"a small claim grows, whoever wrote its size", made("{}", write{"admin", small}), "storage=10Gi"},
		{"unless its volume is large enough", made("status: {capacity: {storage: 10Gi}}\n" + small), ""},
		{"one that a scale-down left grows", made("metadata: {name: data-db-17}\n" + small), "storage=10Gi"},
		{"a name that only starts alike", made("metadata: {name: data-db-2-0}\n" + small), ""},
		{"an ordinal that no controller writes", made("metadata: {name: data-db-01}\n" + small), ""},
		{"another set's labels", made("metadata: {labels: {app: db-2}}\n" + small), ""},
		{"another set's reference", made("metadata: {ownerReferences: [{kind: StatefulSet, name: b}]}\n" + small), ""},
		{"our own typo is taken back", made("{}", write{us, typo}), "storage=10Gi"},
		{"unless the volume has reached it", made("status: {capacity: {storage: 10Pi}}", write{us, typo}), ""},
		{"an admin's expansion stays", made("{}", write{"admin", typo}), ""},
		{"so does the size that it was made with", made(typo), ""},
		{"what is missing is added", made("metadata: {labels: null, annotations: null}\nspec: {volumeAttributesClassName: null}"), "backup=daily tier=gold volumeAttributesClassName=fast"},
		{"an unbound claim takes no attributes", made("status: {phase: Pending}\nspec: {volumeAttributesClassName: null}"), ""},
		{"an earlier template's value is replaced", made(silver), "tier=gold"},
		{"so is our own", made("{}", write{us, silver}), "tier=gold"},
		{"an admin's tuning stays", made("{}", write{"admin", silver + "\nspec: {volumeAttributesClassName: slow}"}), ""},
		{"a cache may have stripped who wrote it", stripped(made(silver)), "tier=gold owners"},
		{"or a large request", stripped(made(typo)), "owners"},
		{"which does not matter to a claim that is current", stripped(made("{}")), ""},
	} {
		plan := claimsOf(t, "").WritesFor(test.claim)
		var needs []string
		for _, s := range slices.Concat(plan.Size, plan.Others) {
			needs = append(needs, s.Keys[len(s.Keys)-1]+"="+s.New)
		}
		if plan.NeedsManagedFields {
			needs = append(needs, "owners")
		}
		require.Equal(t, test.needs, strings.Join(needs, " "), test.reason)
		require.Equal(t, test.needs == "", plan.IsEmpty(), test.reason)
	}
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
		idle := NewIdleCall(inputs, problems, now)
		require.Equal(t, want > 0, idle.Answers(inputs, now.Add(want-1)), problems)
		require.False(t, idle.Answers(inputs, now.Add(want)), problems)
		require.False(t, idle.Answers(claimsOf(t, "").Inputs(map[string]string{"data-db-0": "2"}), now), "a claim has changed")
		require.False(t, idle.Answers(claimsOf(t, "replicas: 2,").Inputs(map[string]string{"data-db-0": "1"}), now), "so have the replicas")
	}
}
