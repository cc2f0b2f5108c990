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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	"k8s.io/kubernetes/pkg/controller/replication"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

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
	events   *record.FakeRecorder
}

const (
	farList  = "example.com/children"
	childOf  = "example.com/child-of"
	keepMark = "objectmatcher/keep"
)

func (c *cluster) newFamily(t *testing.T) *family {
	_, owner := c.newSite(t)
	f := &family{cluster: c, t: t, owner: owner, events: record.NewFakeRecorder(10_000)}
	f.children = apply.Children{Domain: "example.com", Kinds: []client.Object{
		&corev1.ConfigMap{}, &corev1.Secret{}, &corev1.Service{}, &appsv1.Deployment{}, &appsv1.StatefulSet{},
		&batchv1.Job{}, &rbacv1.Role{}, &rbacv1.ClusterRole{},
	}}
	f.restart(c.Client)
	return f
}

// restart gives the operator a new Applier, which writes through a client and never waits.
func (f *family) restart(through client.Client) {
	schemas := discovery.NewDiscoveryClientForConfigOrDie(f.config).OpenAPIV3()
	applier, err := apply.NewWithConfig(through, apply.Config{OpenAPI: schemas, Recorder: f.events, MaxWait: 1})
	require.NoError(f.t, err)
	f.children.Applier = applier
}

// recorded returns the events since it was last called.
func (f *family) recorded() (events []string) {
	for len(f.events.Events) > 0 {
		events = append(events, <-f.events.Events)
	}
	return events
}

// must makes one pass, which may not fail.
func (f *family) must(name func(*apply.Pass) (bool, error)) apply.Report {
	f.t.Helper()
	report, err := f.run(name)
	require.NoError(f.t, err)
	return report
}

// child builds an object called app in the owner's namespace.
func (f *family) child(kind, body string) *unstructured.Unstructured {
	return named(f.t, kind, f.owner.Namespace, body)
}

func called[T client.Object](name string, obj T) T {
	obj.SetName(name)
	return obj
}

// owned returns a copy of an object with the reference that other code would give it.
func (f *family) owned(obj client.Object) client.Object {
	obj = obj.DeepCopyObject().(client.Object)
	require.NoError(f.t, controllerutil.SetControllerReference(f.owner, obj, f.Scheme()))
	return obj
}

func (f *family) annotate(obj client.Object, key, value string) {
	f.mergePatch(f.t, obj, "", `{"metadata":{"annotations":{%q:%q}}}`, key, value)
}

// field returns a part of the stored object.
func (f *family) field(obj client.Object, pointer string) any { return at(f.read(f.t, obj), pointer) }

// namingWith names one child with options.
func namingWith(desired client.Object, opts ...patch.CalculateOption) func(*apply.Pass) (bool, error) {
	return func(pass *apply.Pass) (bool, error) {
		pass.Apply(ctx, desired, opts...)
		return true, nil
	}
}

func recreating(desired client.Object, opts ...patch.CalculateOption) func(*apply.Pass) (bool, error) {
	return func(pass *apply.Pass) (bool, error) {
		pass.Recreate(ctx, desired, opts...)
		return true, nil
	}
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
		report, err := f.children.Reconcile(ctx, owner, func(*apply.Pass) (bool, error) {
			panic("the owner is being deleted")
		})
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
		lives := f.exists(f.t, obj) && f.read(f.t, obj).GetDeletionTimestamp() == nil
		require.Equal(f.t, want, lives, "%T %s", obj, obj.GetName())
	}
}

func (f *family) createAnnotatedOrFail(obj client.Object) {
	_, err := f.createAnnotated(f.t, obj)
	require.NoError(f.t, err)
}

func TestChildren(t *testing.T) {
	c := start(t)
	c.setUp(t, object(t, operator.CRD))
	operator.AddToScheme(c.Scheme())
	c.runStatefulCluster(t)
	c.runStatelessControllers(t)
	runControllers(t, c.config, func(
		all kubernetes.Interface, from informers.SharedInformerFactory,
	) []func(context.Context) {
		core := from.Core().V1()
		manager := replication.NewReplicationManager(t.Context(), core.Pods(), core.ReplicationControllers(), all, 10)
		return []func(context.Context){func(ctx context.Context) { manager.Run(ctx, 1) }, daemonSetController(t, all, from)}
	})
	c.setUp(t, object(t, `{apiVersion: v1, kind: Node, metadata: {name: only}}`))
	tests := map[string]func(*family){
		"old configuration outlasts the old pods":  (*family).testRollout,
		"a set outlasts the Job before it":         (*family).testJob,
		"a successor that does not work yet":       (*family).testUnreadySuccessors,
		"a lost claim":                             (*family).testLostClaim,
		"the conditions of a custom kind":          (*family).testConditions,
		"a balancer without an address":            (*family).testBalancers,
		"an OnDelete set":                          (*family).testOnDelete,
		"a DaemonSet":                              (*family).testDaemonSet,
		"a running CronJob":                        (*family).testCronJob,
		"what is older than a child on standby":    (*family).testOlderServing,
		"whose an object is":                       (*family).testOwnership,
		"a stranger's object outside a pass":       (*family).testStranger,
		"a backup in another namespace":            (*family).testRestore,
		"two operators on one key":                 (*family).testRival,
		"moving from Apply":                        (*family).testMoving,
		"moving from server-side apply":            (*family).testFromServerSideApply,
		"moving from CreateOrUpdate":               (*family).testFromCreateOrUpdate,
		"keep comes and goes":                      (*family).testKeep,
		"only labelled originals are pruned":       (*family).testUnlabelled,
		"a finished Job stays":                     (*family).testJobMarks,
		"PruneEarly":                               (*family).testPruneEarly,
		"a child that hangs on a finalizer":        (*family).testHanging,
		"orphans are not taken back":               (*family).testOrphans,
		"an outdated owner deletes nothing":        (*family).testOutdated,
		"an orphaning delete during Recreate":      (*family).testOrphanedMidway,
		"the list of far children":                 (*family).testFarList,
		"an old object that lingers":               (*family).testPending,
		"a kind that comes and goes":               (*family).testUnserved,
		"a version that stops being served":        (*family).testVersions,
		"a cache of a removed kind":                (*family).testRemovedKind,
		"a confined operator":                      (*family).testConfined,
		"an operator that may not make a witness":  (*family).testWithoutWitness,
		"a client that reads its own writes":       (*family).testReadYourWrites,
		"a cache that hides children":              (*family).testFilteredCache,
		"any request may fail":                     (*family).testFailures,
		"the results of a pass":                    (*family).testResults,
		"events hold no value":                     (*family).testEvents,
		"a preview":                                (*family).testPassPreview,
		"a preview of children that need others":   (*family).testPreviewedNeeds,
		"claims grow with their set":               (*family).testPassGrowsClaims,
		"claims grow while an eviction waits":      (*family).testGrowthDuringEviction,
		"FromLive loses a race":                    (*family).testFromLiveRace,
		"FromLive behind a cache that strips data": (*family).testFromLiveStripped,
		"FromLive in a resumed Recreate":           (*family).testFromLiveResumed,
	}
	for _, policy := range []metav1.DeletionPropagation{"Background", "Foreground", "Orphan"} {
		for _, first := range []string{"collector", "operator"} {
			name := fmt.Sprintf("the owner is deleted: %s, and the %s is first", policy, first)
			tests[name] = func(f *family) { f.testDeletion(policy, first) }
		}
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(c.newFamily(t))
		})
	}
}
