package server

import (
	"fmt"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// These parts of TestChildren are about an owner that is out of date, replaced or deleted.

// everyTie names a child of each sort. Those of the second list outlive their owner.
func (f *family) everyTie() (name func(*apply.Pass) (bool, error), dependents, survivors []client.Object) {
	elsewhere := metav1.ObjectMeta{Namespace: f.namespace(f.t), Name: "far"}
	kept := f.clusterRole("kept")
	kept.SetAnnotations(map[string]string{keepMark: "true"})
	dependents = []client.Object{f.settings("near"), f.clusterRole("far"), &corev1.ConfigMap{ObjectMeta: elsewhere}}
	survivors = []client.Object{
		kept, named(f.t, claimKind, f.owner.Namespace, claimWith("1Gi", "")),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.owner.Namespace + "-more"}},
	}
	passwords := []client.Object{
		&corev1.Secret{ObjectMeta: f.near("password"), StringData: map[string]string{"p": "secret"}},
		&corev1.Secret{ObjectMeta: elsewhere, StringData: map[string]string{"p": "secret"}},
	}
	others := naming(append(survivors, dependents...)...)
	return func(pass *apply.Pass) (bool, error) {
		for _, password := range passwords {
			pass.Apply(ctx, password, patch.SetOnce("stringData.p"))
		}
		return others(pass)
	}, dependents, append(passwords, survivors...)
}

func (f *family) witnesses() []appsv1.ControllerRevision {
	var list appsv1.ControllerRevisionList
	require.NoError(f.t, f.List(ctx, &list, client.InNamespace(f.owner.Namespace)))
	return list.Items
}

func (f *family) testDeletion(policy metav1.DeletionPropagation, first string) {
	name, dependents, survivors := f.everyTie()
	f.until("Ready", name)
	f.until("Ready", naming(dependents...))
	far := f.clusterRole("far")
	survivors = append(survivors, f.copied(far, "", far.GetName()+"-copy"))

	require.NoError(f.t, f.Delete(ctx, f.owner, client.PropagationPolicy(policy)))
	if first == "collector" {
		eventually(f.t, "the collector", func() bool { return len(f.read(f.t, f.owner).GetFinalizers()) == 1 })
	}
	f.finalize()
	if policy != metav1.DeletePropagationOrphan {
		eventually(f.t, "the collector", func() bool { return !f.exists(f.t, dependents[0]) })
	}
	f.awaitCollector(f.t)
	f.requireExist(policy == metav1.DeletePropagationOrphan, dependents...)
	f.requireExist(true, survivors...)
	require.Empty(f.t, f.witnesses())
}

func (f *family) testOrphans() {
	near, far := f.settings("near"), f.clusterRole("far")
	f.until("Ready", naming(near, far))
	cached := f.owner
	require.NoError(f.t, f.Delete(ctx, f.read(f.t, cached), client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	eventually(f.t, "the collector", func() bool { return len(f.read(f.t, near).GetOwnerReferences()) == 0 })
	requireStale := func() {
		report, err := f.children.Reconcile(ctx, cached, naming(near))
		require.NoError(f.t, err)
		require.Equal(f.t, "Progressing", report.Ready.Reason)
		require.Empty(f.t, f.read(f.t, near).GetOwnerReferences())
		f.requireExist(true, far)
	}
	requireStale()
	f.finalize()
	requireStale()

	f.owner = &operator.Site{ObjectMeta: f.near("shop"), Spec: cached.Spec}
	require.NoError(f.t, f.Create(ctx, f.owner))
	requireStale()
	f.until("Ready", naming(near, far))
	require.True(f.t, metav1.IsControlledBy(f.read(f.t, near), f.owner), "a restored owner finds its children")
	f.until("Ready", naming())
	f.requireExist(false, near, far)
}

func (f *family) testOutdated() {
	older, newer := f.read(f.t, f.owner), f.settings("newer")
	f.mergePatch(f.t, older.DeepCopyObject().(client.Object), "", `{"metadata":{"labels":{"wants":"more"}}}`)
	f.until("Ready", naming(newer))
	report, err := f.children.Reconcile(ctx, older, naming())
	require.NoError(f.t, err)
	require.Equal(f.t, "Progressing", report.Ready.Reason)
	f.requireExist(true, newer)

	revoked, after := f.clusterRole("revoked"), f.settings("after")
	_, err = f.children.Reconcile(ctx, older, naming(revoked, after))
	require.NoError(f.t, err)
	f.requireExist(false, revoked, after)

	migration := f.child(jobKind, jobWith("new"))
	uid := f.must(naming(migration)).Results[0].Ref.UID
	_, err = f.children.Reconcile(ctx, older, recreating(f.child(jobKind, jobWith("old"))))
	require.NoError(f.t, err)
	require.Equal(f.t, uid, f.read(f.t, migration).GetUID())
	f.requireExist(true, migration)
}

// cutOffRecreate lets a pass delete a child for a Recreate, and end before it has created the successor.
func (f *family) cutOffRecreate(child client.Object, name func(*apply.Pass) (bool, error)) {
	f.mergePatch(f.t, child, "", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	require.ErrorIs(f.t, f.must(name).Results[0].NotReady, apply.ErrPending)
	eventually(f.t, "the collector", func() bool { return len(f.read(f.t, child).GetFinalizers()) == 1 })
	f.mergePatch(f.t, child, "", `{"metadata":{"finalizers":null}}`)
	require.False(f.t, f.exists(f.t, child))
}

func (f *family) testOrphanedMidway() {
	set, larger := f.child(setKind, setWith("data", "1Gi", "")), f.child(setKind, setWith("data", "2Gi", ""))
	f.until("Ready", naming(set))
	f.cutOffRecreate(set, recreating(larger))
	require.NoError(f.t, f.Delete(ctx, f.read(f.t, f.owner), client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	_, err := f.children.Reconcile(ctx, f.owner, recreating(larger))
	require.NoError(f.t, err)
	f.awaitCollector(f.t)
	f.requireExist(false, set)
	f.requireExist(true, &corev1.Pod{ObjectMeta: f.near("app-0")})
}

func (f *family) testFarList() {
	a, b := f.clusterRole("a"), f.clusterRole("b")
	behind := f.read(f.t, f.owner)
	f.owner.Status.Conditions = []metav1.Condition{{Type: "Unsaved"}}
	inNamespace := b.DeepCopyObject().(client.Object)
	inNamespace.SetNamespace(f.owner.Namespace)
	_, err := f.children.Reconcile(ctx, f.owner, naming(inNamespace, a))
	require.NoError(f.t, err)
	require.NoError(f.t, f.Status().Update(ctx, f.owner))
	require.Len(f.t, f.read(f.t, f.owner).(*operator.Site).Status.Conditions, 1)
	list := fmt.Sprintf(`["ClusterRole.rbac.authorization.k8s.io//%s","ClusterRole.rbac.authorization.k8s.io//%s"]`,
		a.GetName(), b.GetName())
	want := map[string]string{farList: list, "example.com/witness": string(f.owner.UID)}
	require.Equal(f.t, want, f.owner.Annotations)
	require.Equal(f.t, []string{farList}, f.owner.Finalizers)

	report, err := f.children.Reconcile(ctx, behind, naming(f.clusterRole("c")))
	require.NoError(f.t, err)
	require.Equal(f.t, "Progressing", report.Ready.Reason)
	f.requireExist(false, f.clusterRole("c"))

	replacement := &operator.Site{ObjectMeta: f.near("shop"), Spec: f.owner.Spec}
	replacement.ResourceVersion = f.owner.ResourceVersion
	require.NoError(f.t, f.Update(ctx, replacement)) // as kubectl replace does
	f.must(func(*apply.Pass) (bool, error) { return false, nil })
	require.Equal(f.t, list, f.owner.Annotations[farList])
	require.Equal(f.t, []string{farList}, f.owner.Finalizers)
	require.Len(f.t, f.witnesses(), 1)

	f.annotate(f.owner, farList, `["ClusterRole.rbac.authorization.k8s.io//admin",`+
		`"ConfigMap//a","Namespace//default","Node//a","nonsense",`+list[1:])
	f.until("Ready", naming(a, b))
	require.Equal(f.t, list, f.owner.Annotations[farList])
	f.requireExist(true, a, b, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "admin"}})

	f.until("Ready", naming())
	f.requireExist(false, a, b)
	require.Empty(f.t, f.read(f.t, f.owner).GetFinalizers())
	require.Empty(f.t, f.read(f.t, f.owner).GetAnnotations())
	require.Empty(f.t, f.witnesses())
}
