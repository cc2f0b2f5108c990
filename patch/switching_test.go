package patch_test

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/objectmatcher/objectmatcher/patch"
)

// appliedByOlderLibrary returns a copy of last with the annotation that k8s-objectmatcher gives it.
func appliedByOlderLibrary(t *testing.T, last *appsv1.Deployment) *appsv1.Deployment {
	text, _, err := patch.DeleteNullInJson([]byte(toJSON(t, last)))
	require.NoError(t, err)
	var archive bytes.Buffer
	zipper := zip.NewWriter(&archive)
	entry, err := zipper.Create("original")
	require.NoError(t, err)
	require.NoError(t, errorOf(entry.Write(text)))
	require.NoError(t, zipper.Close())
	live := last.DeepCopy()
	live.Annotations = map[string]string{patch.LastAppliedConfig: base64.StdEncoding.EncodeToString(archive.Bytes())}
	return live
}

func calculateAsOlderCode(t *testing.T, current, modified runtime.Object, opts ...patch.CalculateOption) *patch.PatchResult {
	t.Helper()
	result, err := patch.DefaultPatchMaker.Calculate(current, modified, opts...)
	require.NoError(t, err)
	require.Equal(t, result.IsEmpty(), len(result.Changes()) == 0)
	return result
}

type edit = func(*appsv1.Deployment)

func edited(d *appsv1.Deployment, edits ...edit) *appsv1.Deployment {
	d = d.DeepCopy()
	for _, change := range edits {
		if change != nil {
			change(d)
		}
	}
	return d
}

func selecting(pool string) edit {
	return func(d *appsv1.Deployment) { d.Spec.Template.Spec.NodeSelector = map[string]string{"pool": pool} }
}

func scaled(d *appsv1.Deployment) { *d.Spec.Replicas++ }

func TestWhatTheOlderLibraryNeverSawIsNoReasonToWrite(t *testing.T) {
	const pool = "spec.template.spec.nodeSelector.pool"
	for _, row := range []struct {
		reason              string
		last, live, desired edit
		opts                []patch.CalculateOption
		want                []string
	}{
		{reason: "an empty string in a map", desired: selecting("")},
		{reason: "an empty string behind a pointer", desired: func(d *appsv1.Deployment) { d.Spec.Template.Spec.RuntimeClassName = new(string) }},
		{reason: "an IntOrString of 0", desired: func(d *appsv1.Deployment) {
			d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.IntOrString)}
		}},
		{reason: "another writer has filled it in", live: selecting("theirs"), desired: selecting("")},
		{reason: "it is in live, where that library did not see it either", last: selecting("a"), live: selecting("")},
		{reason: "the real change is hidden", live: scaled, desired: selecting(""), opts: []patch.CalculateOption{patch.IgnorePaths("spec.replicas")}},
		{reason: "it goes along with a real change", live: scaled, desired: selecting(""), want: []string{"spec.replicas", pool}},
		{reason: "emptying what we set is a real change", last: selecting("a"), desired: selecting(""), want: []string{pool}},
	} {
		base := deployment("web:1", 1)
		live, desired := edited(appliedByOlderLibrary(t, edited(base, row.last)), row.live), edited(base, row.desired)
		result := calculateAsOlderCode(t, live, desired, row.opts...)
		require.Equal(t, row.want, paths(result), row.reason)
		require.Equal(t, row.want != nil, result.AnnotationStale, "%s: a fresh annotation would end the wait", row.reason)
		require.False(t, calculate(t, live, desired, row.opts...).IsEmpty(), "%s: CalculatePatch has no such rule", row.reason)
	}
}

func TestAnEmptyStringCountsUnderAnyOtherAnnotation(t *testing.T) {
	base, desired := deployment("web:1", 1), edited(deployment("web:1", 1), selecting(""))
	require.False(t, calculateAsOlderCode(t, applied(t, base, base), desired).IsEmpty(), "ours")

	const key = corev1.LastAppliedConfigAnnotation
	base.Annotations = map[string]string{key: toJSON(t, base) + "\n"}
	result, err := patch.NewPatchMaker(patch.NewAnnotator(key), nil, nil).Calculate(base, desired)
	require.NoError(t, err)
	require.False(t, result.IsEmpty(), "kubectl's")
}

func TestOnlyOlderCodeHoldsAnEmptyStringBackWithoutAnAnnotation(t *testing.T) {
	live, desired := deployment("web:1", 1), edited(deployment("web:1", 1), selecting(""))
	newer, err := patch.New()
	require.NoError(t, err)
	for _, row := range []struct {
		reason    string
		calculate func(current, modified runtime.Object, opts ...patch.CalculateOption) (*patch.PatchResult, error)
		holdsBack bool
	}{
		{"DefaultPatchMaker", patch.DefaultPatchMaker.Calculate, true},
		{"NewPatchMaker", patch.NewPatchMaker(patch.NewAnnotator("example.com/applied"), nil, nil).Calculate, true},
		{"New, which may take the object over", newer.Calculate, false},
		{"the zero PatchMaker", new(patch.PatchMaker).Calculate, false},
		{"CalculatePatch", patch.CalculatePatch, false},
	} {
		result, err := row.calculate(live, desired)
		require.NoError(t, err)
		require.Equal(t, row.holdsBack, result.IsEmpty(), row.reason)
		require.True(t, result.AnnotationStale, row.reason)

		result, err = row.calculate(live, edited(desired, scaled))
		require.NoError(t, err)
		require.Len(t, result.Changes(), 2, "%s: it goes along with a real change", row.reason)
	}
}

func storedDeployment(t *testing.T) *appsv1.Deployment {
	d := applied(t, deployment("web:1", 1), deployment("web:1", 1))
	d.UID, d.CreationTimestamp, d.ResourceVersion, d.Generation = "u", metav1.Unix(1e9, 0), "10", 1
	d.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "operator"}}
	d.Spec.MinReadySeconds, d.Status.Replicas, d.Status.ReadyReplicas = 5, 1, 1
	return d
}

func TestCalculateServesAWatchPredicate(t *testing.T) {
	var (
		unready   = func(d *appsv1.Deployment) { d.Status.ReadyReplicas = 0 }
		surged    = func(d *appsv1.Deployment) { d.Status.Replicas++ }
		noStatus  = func(d *appsv1.Deployment) { d.Status = appsv1.DeploymentStatus{} }
		removed   = func(d *appsv1.Deployment) { d.Spec.MinReadySeconds = 0 }
		advanced  = func(d *appsv1.Deployment) { d.Generation++ }
		rewritten = func(d *appsv1.Deployment) { d.ManagedFields[0].Manager = "admin" }
		version   = func(v string) edit { return func(d *appsv1.Deployment) { d.ResourceVersion = v } }
		deleted   = func(d *appsv1.Deployment) {
			d.DeletionTimestamp, d.DeletionGracePeriodSeconds = &d.CreationTimestamp, new(int64)
		}
	)
	const ready, minReady = "status.readyReplicas", "spec.minReadySeconds"
	for _, row := range []struct {
		reason  string
		edits   []edit
		ignored string
		want    []string
	}{
		{reason: "a resync"},
		{reason: "a status change", edits: []edit{unready}, want: []string{ready}},
		{reason: "a deletion", edits: []edit{deleted}, want: []string{"metadata.deletionGracePeriodSeconds", "metadata.deletionTimestamp"}},
		{reason: "generation shows a write", edits: []edit{removed, advanced}, want: []string{"metadata.generation", minReady}},
		{reason: "managedFields show a write", edits: []edit{removed, rewritten}, want: []string{minReady}},
		{reason: "resourceVersion shows a write, and is a number", edits: []edit{removed, version("100")}, want: []string{minReady}},
		{reason: "a write that changed nothing else", edits: []edit{rewritten, version("11"), func(d *appsv1.Deployment) { d.Kind = "Deployment" }}},
		{reason: "the merge's changes stay", edits: []edit{unready, scaled}, want: []string{"spec.replicas", ready}},

		{reason: "an option hides status", edits: []edit{unready, rewritten}, ignored: "status"},
		{reason: "or a part of it", edits: []edit{unready, surged, rewritten}, ignored: ready, want: []string{"status.replicas"}},
		{reason: "or generation", edits: []edit{removed, advanced}, ignored: "metadata.generation", want: []string{minReady}},
		{reason: "or what was removed", edits: []edit{removed, rewritten}, ignored: minReady},

		{reason: "a copy with a fresh spec would be written for ever", edits: []edit{removed}},
		{reason: "also if its managedFields are cleared", edits: []edit{removed, func(d *appsv1.Deployment) { d.ManagedFields = nil }}},
		{reason: "and so would a desired object with live's metadata", edits: []edit{removed, noStatus}},
		{reason: "an earlier reply is a desired object", edits: []edit{unready, version("9")}},
		{reason: "so is one without a resourceVersion", edits: []edit{unready, version("")}},
		{reason: "and another object", edits: []edit{unready, func(d *appsv1.Deployment) { d.UID = "v" }}},
		{reason: "and one that has only the UID", edits: []edit{unready, func(d *appsv1.Deployment) { d.CreationTimestamp = metav1.Time{} }}},
	} {
		var opts []patch.CalculateOption
		if row.ignored != "" {
			opts = append(opts, patch.IgnorePaths(row.ignored))
		}
		before := storedDeployment(t)
		after := edited(before, row.edits...)
		result, plain := calculateAsOlderCode(t, before, after, opts...), calculate(t, before, after, opts...)
		require.Equal(t, row.want, paths(result), row.reason)
		require.Subset(t, []string{"spec.replicas"}, paths(plain), "%s: CalculatePatch has no such rule", row.reason)

		request, err := result.Request()
		require.NoError(t, err)
		plainRequest, err := plain.Request()
		require.NoError(t, err)
		require.Equal(t, string(plainRequest), string(request), "%s: none of it is sent", row.reason)
		require.NoError(t, result.Into(after))
		require.Equal(t, []any{before.Status, before.Generation, before.DeletionTimestamp}, []any{after.Status, after.Generation, after.DeletionTimestamp})
	}
}

func TestThePatchOfAnEventHoldsWhatHappened(t *testing.T) {
	before := storedDeployment(t)
	after := edited(before, func(d *appsv1.Deployment) { d.Generation, d.Spec.MinReadySeconds, d.Status.Replicas = 2, 0, 2 })
	const want = `{"metadata":{"generation":2},"spec":{"minReadySeconds":null},"status":{"replicas":2}}`
	require.Equal(t, want, string(calculateAsOlderCode(t, before, after).Patch), "predicates read it, to drop events that are only about status")

	old := &corev1.Secret{ObjectMeta: before.ObjectMeta, Data: map[string][]byte{"password": []byte("hunter2")}}
	old.Annotations = nil
	emptied := &corev1.Secret{ObjectMeta: old.ObjectMeta}
	emptied.ResourceVersion = "11"
	result := calculateAsOlderCode(t, old, emptied)
	require.Equal(t, []string{"data.password"}, paths(result))
	require.NotContains(t, result.String(), base64.StdEncoding.EncodeToString(old.Data["password"]))
}

type recordingMaker struct{ calls int }

func (m *recordingMaker) Calculate(_, _ runtime.Object, _ ...patch.CalculateOption) (*patch.PatchResult, error) {
	m.calls++
	return new(patch.PatchResult), nil
}

func TestCalculatePatchFollowsAReplacedDefaultPatchMaker(t *testing.T) {
	stock, own := patch.DefaultPatchMaker, new(recordingMaker)
	defer func() { patch.DefaultPatchMaker = stock }()
	patch.DefaultPatchMaker = own
	calculate(t, deployment("web:1", 1), deployment("web:1", 1))
	require.Equal(t, 1, own.calls)
}

func TestAStatusThatFallsToZeroIsAnEvent(t *testing.T) {
	gadget := func(ready string) runtime.Object {
		return object(t, "example.com/v1", "Gadget", "{metadata: {uid: u, resourceVersion: '1'}, status: {ready: "+ready+"}}")
	}
	require.Equal(t, `{"status":{"ready":false}}`, string(calculateAsOlderCode(t, gadget("true"), gadget("false")).Patch))
}
