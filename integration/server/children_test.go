package server

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/pkg/controller/deployment"
	"k8s.io/kubernetes/pkg/controller/job"
	"k8s.io/kubernetes/pkg/controller/replicaset"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// family is a Site in a namespace of its own, and an operator for it that names whatever a test says.
type family struct {
	*cluster
	t        *testing.T
	owner    *operator.Site
	children apply.Children
}

const farList = "example.com/children"

func (c *cluster) newFamily(t *testing.T) *family {
	_, owner := c.newSite(t)
	applier, err := apply.New(c.Client)
	require.NoError(t, err)
	return &family{c, t, owner, apply.Children{Applier: applier, Domain: "example.com", Kinds: []client.Object{
		&corev1.ConfigMap{}, &corev1.Secret{}, &corev1.Service{}, &appsv1.Deployment{}, &appsv1.StatefulSet{}, &batchv1.Job{},
		&rbacv1.Role{}, &rbacv1.ClusterRole{},
	}}}
}

// run makes a pass with the owner as the server holds it.
func (f *family) run(name func(*apply.Pass) (bool, error)) (apply.Report, error) {
	f.owner = f.read(f.t, f.owner).(*operator.Site)
	return f.children.Reconcile(ctx, f.owner, name)
}

func naming(all ...client.Object) func(*apply.Pass) (bool, error) {
	return func(pass *apply.Pass) (bool, error) {
		for _, desired := range all {
			pass.Apply(ctx, desired)
		}
		return true, nil
	}
}

// until makes passes, none of which may fail, until the reason of one is as wanted. It returns that one's message.
func (f *family) until(reason string, name func(*apply.Pass) (bool, error)) (message string) {
	f.t.Helper()
	eventually(f.t, reason, func() bool {
		report, err := f.run(name)
		require.NoError(f.t, err)
		message = report.Ready.Message
		return report.Ready.Reason == reason
	})
	return message
}

// finalize makes passes until the deleted owner is gone.
func (f *family) finalize() {
	eventually(f.t, "the owner to go", func() bool {
		owner := new(operator.Site)
		if apierrors.IsNotFound(f.Get(ctx, client.ObjectKeyFromObject(f.owner), owner)) {
			return true
		}
		report, err := f.children.Reconcile(ctx, owner, func(*apply.Pass) (bool, error) { panic("the owner is being deleted") })
		require.NoError(f.t, err)
		require.Equal(f.t, "Deleting", report.Ready.Reason)
		return false
	})
}

func (f *family) near(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: name}
}

func (f *family) settings(name string) client.Object {
	return &corev1.ConfigMap{ObjectMeta: f.near(name)}
}

func (f *family) clusterRole(name string) client.Object {
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: f.owner.Namespace + "-" + name}}
}

func (f *family) requireExist(want bool, objects ...client.Object) {
	f.t.Helper()
	for _, obj := range objects {
		require.Equal(f.t, want, f.exists(f.t, obj) && f.read(f.t, obj).GetDeletionTimestamp() == nil, "%T %s", obj, obj.GetName())
	}
}

func TestChildren(t *testing.T) {
	c := start(t)
	c.setUp(t, object(t, operator.CRD))
	operator.AddToScheme(c.Scheme())
	c.runStatefulCluster(t)
	runControllers(t, c.config, func(clientset kubernetes.Interface, factory informers.SharedInformerFactory) []func(context.Context) {
		apps, pods := factory.Apps().V1(), factory.Core().V1().Pods()
		deployments, err := deployment.NewDeploymentController(t.Context(), apps.Deployments(), apps.ReplicaSets(), pods, clientset)
		require.NoError(t, err)
		jobs, err := job.NewController(t.Context(), clientset, pods, factory.Batch().V1().Jobs(), nil, nil)
		require.NoError(t, err)
		sets := replicaset.NewReplicaSetController(t.Context(), apps.ReplicaSets(), pods, clientset, replicaset.BurstReplicas)
		return []func(context.Context){
			func(ctx context.Context) { deployments.Run(ctx, 1) },
			func(ctx context.Context) { jobs.Run(ctx, 1) },
			func(ctx context.Context) { sets.Run(ctx, 1) },
		}
	})
	for name, test := range map[string]func(*family){
		"old configuration outlasts the old pods": (*family).testRollout,
		"a set outlasts the Job before it":        (*family).testJob,
		"whose an object is":                      (*family).testOwnership,
		"moving from Apply":                       (*family).testMoving,
		"orphans are not taken back":              (*family).testOrphans,
		"an outdated owner deletes nothing":       (*family).testOutdated,
		"the list of far children":                (*family).testFarList,
		"an old object that lingers":              (*family).testPending,
		"a kind that comes and goes":              (*family).testUnserved,
		"a confined operator":                     (*family).testConfined,
		"a cache that hides children":             (*family).testFilteredCache,
		"any request may fail":                    (*family).testFailures,
	} {
		t.Run(name, func(t *testing.T) { test(c.newFamily(t)) })
	}
	for _, policy := range []metav1.DeletionPropagation{"Background", "Foreground", "Orphan"} {
		t.Run("the owner is deleted: "+string(policy), func(t *testing.T) { c.newFamily(t).testDeletion(policy) })
	}
}

func (f *family) testRollout() {
	version := func(name, account string) []client.Object {
		web := object(f.t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, progressDeadlineSeconds: 2,
			selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {serviceAccountName: %s,
			containers: [{name: web, image: web, envFrom: [{configMapRef: {name: %s}}]}]}}}}`, account, name)
		return []client.Object{f.settings(name), &rbacv1.Role{ObjectMeta: f.near(name)}, f.clusterRole(name), web}
	}
	old := version("one", "default")
	f.until("Ready", naming(old...))

	f.until("Ready", func(pass *apply.Pass) (bool, error) {
		pass.Apply(ctx, version("held", "default")[3], patch.IgnorePaths("spec.template"))
		return naming(old[1:3]...)(pass)
	})
	f.requireExist(true, old[0])

	message := f.until("Failed", naming(version("two", "missing")...))
	require.Equal(f.t, fmt.Sprintf("A child has failed. Not ready: Deployment %[1]s/web (ProgressDeadlineExceeded). "+
		"Waiting to be pruned: ConfigMap %[1]s/one.", f.owner.Namespace), message)
	f.requireExist(true, old[0])
	f.requireExist(false, old[1], old[2])

	f.until("Ready", naming(version("two", "default")...))
	f.requireExist(false, old[0])
	var pods corev1.PodList
	require.NoError(f.t, f.List(ctx, &pods, client.InNamespace(f.owner.Namespace)))
	for _, pod := range pods.Items {
		require.Equal(f.t, "two", pod.Spec.Containers[0].EnvFrom[0].ConfigMapRef.Name)
	}
}

func (f *family) testJob() {
	set := named(f.t, setKind, f.owner.Namespace, setWith("data", "1Gi", "replicas: 1"))
	f.until("Ready", naming(set))
	migrating := func(image string) func(*apply.Pass) (bool, error) {
		return func(pass *apply.Pass) (bool, error) {
			migration := named(f.t, jobKind, f.owner.Namespace, "spec: {backoffLimit: 0, "+fmt.Sprintf(podOf, "Never", image)+"}")
			if _, done := pass.Recreate(ctx, migration); done {
				pass.Recreate(ctx, set)
			}
			return true, nil // wrongly, while the Job runs
		}
	}
	endPod := func(image string, phase corev1.PodPhase) {
		eventually(f.t, "the Job's pod", func() bool {
			var pods corev1.PodList
			require.NoError(f.t, f.List(ctx, &pods, client.InNamespace(f.owner.Namespace), client.MatchingFields{"status.phase": "Running"}))
			for _, pod := range pods.Items {
				if pod.Spec.Containers[0].Image == image {
					f.mergePatch(f.t, &pod, "status", `{"status":{"phase":%q}}`, phase)
					return true
				}
			}
			return false
		})
	}
	uid := f.read(f.t, set).GetUID()
	require.Contains(f.t, f.until("Progressing", migrating("broken")), "Waiting to be pruned: StatefulSet")
	endPod("broken", corev1.PodFailed)
	require.Contains(f.t, f.until("Failed", migrating("broken")), "(BackoffLimitExceeded)")
	f.until("Progressing", migrating("fixed"))
	endPod("fixed", corev1.PodSucceeded)
	f.until("Ready", migrating("fixed"))
	require.Equal(f.t, uid, f.read(f.t, set).GetUID())
}

func (f *family) testOwnership() {
	namesake := f.newFamily(f.t) // whose Site has the same name
	users, theirs, theirRole := f.settings("users"), namesake.settings("theirs"), namesake.clusterRole("theirs")
	f.createAnnotatedOrFail(users)
	namesake.until("Ready", naming(theirs, theirRole))
	f.children.Adopt = func(_, live client.Object) bool { return live.GetLabels()["adopt"] == "yes" }
	for _, obj := range []client.Object{users, theirs, theirRole} {
		before := f.read(f.t, obj)
		report, err := f.run(naming(obj))
		require.ErrorIs(f.t, err, apply.ErrOwned)
		require.Contains(f.t, report.Ready.Message, obj.GetName()+" (it belongs to another owner)")
		require.Equal(f.t, before, f.read(f.t, obj))
		require.Empty(f.t, f.read(f.t, f.owner).GetFinalizers())
	}
	f.mergePatch(f.t, users, "", `{"metadata":{"labels":{"adopt":"yes"}}}`)
	f.until("Ready", naming(users))
	require.True(f.t, metav1.IsControlledBy(f.read(f.t, users), f.owner))
}

func (f *family) createAnnotatedOrFail(obj client.Object) {
	_, err := f.createAnnotated(f.t, obj)
	require.NoError(f.t, err)
}

func (f *family) testMoving() {
	set := named(f.t, setKind, f.owner.Namespace, setWith("data", "1Gi", "replicas: 1"))
	plain := f.settings("plain")
	for _, obj := range []client.Object{set, plain} {
		obj.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Site", Name: "shop", UID: f.owner.UID, Controller: new(true)}})
		_, err := f.children.Applier.Apply(ctx, obj)
		require.NoError(f.t, err)
	}
	var actions []apply.Action
	name := func(pass *apply.Pass) (bool, error) {
		result, _ := pass.Recreate(ctx, set)
		actions = append(actions, result.Action)
		return true, nil
	}
	f.until("Ready", name)
	f.until("Ready", name)
	require.Equal(f.t, apply.Patched, actions[0])
	require.NotContains(f.t, actions[1:], apply.Patched)
	require.EqualValues(f.t, 1, f.read(f.t, set).GetGeneration(), "so no pod restarts")
	f.requireExist(true, plain)
}

// everyTie names a child of each sort. Those of the second list outlive their owner.
func (f *family) everyTie() (name func(*apply.Pass) (bool, error), dependents, survivors []client.Object) {
	elsewhere := metav1.ObjectMeta{Namespace: f.namespace(f.t), Name: "far"}
	kept := f.clusterRole("kept")
	kept.SetAnnotations(map[string]string{"objectmatcher/keep": "true"})
	dependents = []client.Object{f.settings("near"), f.clusterRole("far"), &corev1.ConfigMap{ObjectMeta: elsewhere}}
	survivors = []client.Object{
		kept, named(f.t, claimKind, f.owner.Namespace, claimWith("1Gi", "")),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.owner.Namespace + "-more"}},
	}
	passwords := []client.Object{
		&corev1.Secret{ObjectMeta: f.near("password"), StringData: map[string]string{"p": "secret"}},
		&corev1.Secret{ObjectMeta: elsewhere, StringData: map[string]string{"p": "secret"}},
	}
	rest := naming(append(survivors, dependents...)...)
	return func(pass *apply.Pass) (bool, error) {
		for _, password := range passwords {
			pass.Apply(ctx, password, patch.SetOnce("stringData.p"))
		}
		return rest(pass)
	}, append(passwords, dependents...), survivors
}

func (f *family) testDeletion(policy metav1.DeletionPropagation) {
	name, dependents, survivors := f.everyTie()
	f.until("Ready", name)
	f.until("Ready", naming(dependents[2:]...)) // the passwords and the survivors are no longer named
	f.requireExist(true, append(dependents, survivors...)...)
	adminsCopy := f.read(f.t, f.clusterRole("far"))
	adminsCopy.SetName(adminsCopy.GetName() + "-copy")
	adminsCopy.SetResourceVersion("")
	require.NoError(f.t, f.Create(ctx, adminsCopy))

	require.NoError(f.t, f.Delete(ctx, f.owner, client.PropagationPolicy(policy)))
	eventually(f.t, "the collector to be first", func() bool { return len(f.read(f.t, f.owner).GetFinalizers()) == 1 })
	f.finalize()
	if policy != metav1.DeletePropagationOrphan {
		eventually(f.t, "the collector", func() bool { return !f.exists(f.t, dependents[0]) && !f.exists(f.t, f.settings("near")) })
	}
	f.awaitCollector(f.t)
	f.requireExist(policy == metav1.DeletePropagationOrphan, dependents...)
	f.requireExist(true, append(survivors, adminsCopy)...)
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
	list := fmt.Sprintf(`["ClusterRole.rbac.authorization.k8s.io//%s","ClusterRole.rbac.authorization.k8s.io//%s"]`, a.GetName(), b.GetName())
	require.Equal(f.t, map[string]string{farList: list}, f.owner.Annotations)
	require.Equal(f.t, []string{farList}, f.owner.Finalizers)

	report, err := f.children.Reconcile(ctx, behind, naming(f.clusterRole("c")))
	require.NoError(f.t, err)
	require.Equal(f.t, "Progressing", report.Ready.Reason)
	f.requireExist(false, f.clusterRole("c"))

	f.mergePatch(f.t, f.owner, "", `{"metadata":{"annotations":null,"finalizers":null}}`) // as kubectl replace does
	f.until("Ready", naming(a, b))
	require.Equal(f.t, list, f.owner.Annotations[farList])

	f.mergePatch(f.t, f.owner, "", `{"metadata":{"annotations":{%q:%q}}}`, farList, `["ClusterRole.rbac.authorization.k8s.io//admin",`+
		`"ConfigMap//a","Namespace//default","Node//a","nonsense",`+list[1:])
	f.until("Ready", naming(a, b))
	require.Equal(f.t, list, f.owner.Annotations[farList])
	f.requireExist(true, a, b, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "admin"}})

	f.until("Ready", naming())
	f.requireExist(false, a, b)
	require.Empty(f.t, f.read(f.t, f.owner).GetFinalizers())
	require.Empty(f.t, f.read(f.t, f.owner).GetAnnotations())
}

func (f *family) testPending() {
	frozen := func(value string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: f.near("frozen"), Immutable: new(true), Data: map[string]string{"a": value}}
	}
	f.until("Ready", naming(frozen("1"), f.settings("old")))
	f.mergePatch(f.t, frozen(""), "", `{"metadata":{"finalizers":["example.com/slow"]}}`)
	recreating := func(pass *apply.Pass) (bool, error) {
		bounded, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		pass.Recreate(bounded, frozen("2"))
		return true, bounded.Err()
	}
	require.Contains(f.t, f.until("Progressing", recreating), "example.com/slow")
	f.requireExist(true, f.settings("old"))
	f.mergePatch(f.t, frozen(""), "", `{"metadata":{"finalizers":null}}`)
	f.until("Ready", recreating)
	f.requireExist(false, f.settings("old"))
}

func (f *family) testUnserved() {
	crd := object(f.t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: monitors.later.example.com},
		spec: {group: later.example.com, scope: Namespaced, names: {kind: Monitor, plural: monitors}, versions: [{name: v1, served: true,
		storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	monitor := func(namespace, name string) client.Object {
		return object(f.t, `{apiVersion: later.example.com/v1, kind: Monitor, metadata: {namespace: "%s", name: %s}}`, namespace, name)
	}
	f.children.Kinds = append(f.children.Kinds, monitor("", "any"))
	f.until("Ready", naming())
	require.Contains(f.t, f.until("Progressing", naming(monitor("", "a"))), "Monitor a (its kind is not served)")
	require.Empty(f.t, f.owner.Finalizers)

	f.until("Ready", naming(crd))
	f.awaitCRD(f.t, crd)
	far := monitor(f.namespace(f.t), "far")
	f.until("Ready", naming(monitor("", "a"), monitor("", "b"), far))
	f.until("Ready", naming(monitor("", "a"), far))
	f.requireExist(false, monitor(f.owner.Namespace, "b"))

	require.NoError(f.t, f.Delete(ctx, crd))
	eventually(f.t, "the CRD to go", func() bool { return !f.exists(f.t, crd) })
	eventually(f.t, "the server to forget it", func() bool {
		report, err := f.run(naming(monitor("", "a")))
		return err == nil && report.Ready.Reason == "Progressing"
	})
	require.Empty(f.t, f.owner.Finalizers)

	_, err := f.run(naming(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "missing", Name: "a"}}))
	require.True(f.t, apierrors.IsNotFound(err), "a missing namespace is no missing kind: %v", err)
}
