package server

import (
	"fmt"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// These parts of TestChildren are about what a pass deletes, and what it keeps, while the owner lives.

func (f *family) isTied(child client.Object) bool {
	stored := f.read(f.t, child)
	isControlled := metav1.IsControlledBy(stored, f.owner)
	require.Equal(f.t, isControlled, stored.GetLabels()[childOf] != "", "the label goes with the reference")
	return isControlled
}

func (f *family) testKeep() {
	wanted, dropped := f.settings("wanted"), f.settings("dropped")
	f.must(naming(wanted, dropped))
	f.annotate(wanted, keepMark, "true")
	f.annotate(dropped, keepMark, "true")
	f.must(naming(wanted))
	require.False(f.t, f.isTied(wanted) || f.isTied(dropped))
	f.mergePatch(f.t, wanted, "", `{"metadata":{"annotations":{%q:null}}}`, keepMark)
	f.must(naming(wanted))
	require.True(f.t, f.isTied(wanted))

	claim, password := f.child(claimKind, claimWith("1Gi", "")), f.child(secretKind, "stringData: {p: a}")
	older := f.owned(claim)
	uid := f.read(f.t, dropped).GetUID()
	admins := metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: "dropped", UID: uid}
	older.SetOwnerReferences(append(older.GetOwnerReferences(), admins))
	require.NoError(f.t, f.Create(ctx, older))
	both := func(pass *apply.Pass) (bool, error) {
		pass.Apply(ctx, password, patch.SetOnce("stringData.p"))
		return naming(claim)(pass)
	}
	f.must(both)
	require.False(f.t, f.isTied(claim) || f.isTied(password))
	require.Equal(f.t, []metav1.OwnerReference{admins}, f.read(f.t, claim).GetOwnerReferences())

	claim.SetAnnotations(map[string]string{keepMark: "false"})
	password.SetAnnotations(claim.GetAnnotations())
	f.must(both)
	require.True(f.t, f.isTied(claim) && f.isTied(password))
	f.must(naming())
	f.requireExist(true, claim)
	f.requireExist(false, password)
}

func (f *family) testUnlabelled() {
	original, older := f.settings("original"), f.owned(f.settings("older"))
	require.NoError(f.t, f.Create(ctx, older))
	f.must(naming(original))
	backup := f.copied(original, f.owner.Namespace, "backup")
	f.must(naming())
	f.requireExist(true, older, backup)
	f.mergePatch(f.t, older, "", `{"metadata":{"labels":{%q:%q}}}`, childOf, f.owner.UID)
	f.must(naming())
	f.requireExist(false, older, original)
}

func (f *family) testJobMarks() {
	migration := f.child(jobKind, "spec: {ttlSecondsAfterFinished: 5, "+fmt.Sprintf(podOf, "Never", "app")+"}")
	for _, form := range forms {
		fresh := inForm(f.t, form, called("fresh-"+form, migration.DeepCopy()))
		older := inForm(f.t, form, called("older-"+form, migration.DeepCopy()))
		_, err := f.children.Applier.Apply(ctx, f.owned(older))
		require.NoError(f.t, err)
		f.must(naming(fresh, older))
		for _, job := range []client.Object{fresh, older} {
			require.Nil(f.t, f.field(job, "/spec/ttlSecondsAfterFinished"))
			require.Equal(f.t, "b", f.field(job, "/metadata/labels/b"))
		}
	}
}

func (f *family) testPruneEarly() {
	wanted, revoked := f.settings("wanted"), f.settings("revoked")
	f.must(naming(wanted, revoked))
	_, err := f.run(func(pass *apply.Pass) (bool, error) {
		pass.PruneEarly(wanted)
		return naming(wanted)(pass)
	})
	require.ErrorContains(f.t, err, "after PruneEarly")
	f.requireExist(true, wanted, revoked)
	f.must(func(pass *apply.Pass) (bool, error) {
		pass.Apply(ctx, wanted)
		pass.PruneEarly(wanted)
		return false, apply.Waiting("for the database")
	})
	f.requireExist(false, revoked)
}

func (f *family) testHanging() {
	hanging := []client.Object{f.settings("a"), f.clusterRole("a")}
	others := []client.Object{f.settings("b"), f.clusterRole("b")}
	f.must(naming(append(hanging, others...)...))
	for _, obj := range hanging {
		f.mergePatch(f.t, obj, "", `{"metadata":{"finalizers":["example.com/slow"]}}`)
	}
	first := f.must(naming()).Ready
	require.Contains(f.t, first.Message,
		fmt.Sprintf("Being deleted: ClusterRole %s-a, ConfigMap %[1]s/a.", f.owner.Namespace))
	f.requireExist(false, others...)
	require.Equal(f.t, first, f.must(naming()).Ready)
	for _, obj := range hanging {
		f.mergePatch(f.t, obj, "", `{"metadata":{"finalizers":null}}`)
	}
	require.Equal(f.t, "All children are ready.", f.must(naming()).Ready.Message)
	require.Empty(f.t, f.owner.Finalizers)
}

func (f *family) testPending() {
	frozen := func(value string) *corev1.ConfigMap {
		data := map[string]string{"a": value}
		return &corev1.ConfigMap{ObjectMeta: f.near("frozen"), Immutable: new(true), Data: data}
	}
	f.until("Ready", naming(frozen("1"), f.settings("old")))
	f.mergePatch(f.t, frozen(""), "", `{"metadata":{"finalizers":["example.com/slow"]}}`)
	require.Contains(f.t, f.until("Progressing", recreating(frozen("2"))), "example.com/slow")
	f.requireExist(true, f.settings("old"))
	f.mergePatch(f.t, frozen(""), "", `{"metadata":{"finalizers":null}}`)
	f.until("Ready", recreating(frozen("2")))
	f.requireExist(false, f.settings("old"))
}
