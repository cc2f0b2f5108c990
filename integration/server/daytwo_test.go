package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

const (
	podOf    = "template: {metadata: {labels: {a: a, b: b}}, spec: {restartPolicy: %s, containers: [{name: app, image: %s}]}}"
	claimsOf = "volumeClaimTemplates: [{metadata: {name: %s}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: '%s'}}}}]"
)

func jobWith(image string) string { return "spec: {" + fmt.Sprintf(podOf, "Never", image) + "}" }

// setWith is the body of a StatefulSet with these further members of spec.
func setWith(claim, size, more string) string {
	return fmt.Sprintf("spec: {selector: {matchLabels: {a: a}}, %s, %s, %s}", fmt.Sprintf(podOf, "Always", "app"), fmt.Sprintf(claimsOf, claim, size), more)
}

func claimWith(size, more string) string {
	return "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: '" + size + "'}}, " + more + "}"
}

// named builds an object called app. Kind is as in "v1, kind: Pod".
func named(t *testing.T, kind, namespace, body string) *unstructured.Unstructured {
	return object(t, "{apiVersion: %s, metadata: {name: app, namespace: %s}, %s}", kind, namespace, body)
}

const (
	jobKind     = "batch/v1, kind: Job"
	setKind     = "apps/v1, kind: StatefulSet"
	serviceKind = "v1, kind: Service"
	claimKind   = "v1, kind: PersistentVolumeClaim"
	secretKind  = "v1, kind: Secret"
	mapKind     = "v1, kind: ConfigMap"
)

// newOwner makes an object to own others.
func (c *cluster) newOwner(t *testing.T, namespace, name string) *corev1.ConfigMap {
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	require.NoError(t, c.Create(ctx, owner))
	return owner
}

func controlledBy[T client.Object](owner client.Object, obj T) T {
	obj.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))})
	return obj
}

func (c *cluster) exists(t *testing.T, obj client.Object) bool {
	err := c.Get(ctx, client.ObjectKeyFromObject(obj), blank(obj))
	require.True(t, err == nil || apierrors.IsNotFound(err), "%v", err)
	return err == nil
}

func TestDayTwo(t *testing.T) {
	c := start(t)
	c.runStatefulCluster(t)
	t.Run("pruning", c.testPrune)
	t.Run("Recreate", c.testRecreate)
	t.Run("what Recreate never deletes", c.testRecreateRefuses)
	t.Run("what Recreate carries over", c.testWhatIsCarried)
	t.Run("an object that lingers", c.testRecreateLingers)
	t.Run("a held canary", c.testHeldCanary)
	t.Run("a custom resource", c.testRecreateCustom)
	t.Run("GrowClaims", c.testGrowClaims)
	t.Run("whose claims grow", c.testWhoseClaims)
	t.Run("RecreateOnlyFor", c.testRecreateOnlyFor)
	t.Run("what GrowClaims takes back and carries", c.testClaimSettings)
	t.Run("SetOnce", c.testSetOnce)
	t.Run("a preview", c.testPreview)
}

// staleList is a cache that lists what it was given.
type staleList struct {
	client.Reader
	services corev1.ServiceList
}

func (s *staleList) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	s.services.DeepCopyInto(into.(*corev1.ServiceList))
	return nil
}

// passOver runs a pass for an owner that wants these children. It must not fail.
func passOver(t *testing.T, applier *apply.Applier, owner client.Object, kinds []client.Object, wanted ...client.Object) {
	t.Helper()
	children := apply.Children{Applier: applier, Domain: "example.com", Kinds: kinds}
	_, err := children.Reconcile(ctx, owner, naming(wanted...))
	require.NoError(t, err)
}

func (c *cluster) testPrune(t *testing.T) {
	namespace, r := c.namespace(t), c.reconciler(t, nil)
	owner, stranger := c.newOwner(t, namespace, "owner"), c.newOwner(t, namespace, "stranger")
	service := func(name string) *corev1.Service {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: corev1.ServiceSpec{ClusterIP: "None"}}
	}
	job, unserved := named(t, jobKind, namespace, jobWith("a")), named(t, "missing.example.com/v1, kind: Monitor", "", "")
	services := []client.Object{&corev1.Service{}}
	kinds := []client.Object{&corev1.Service{}, unserved, job}
	passOver(t, r.Applier, owner, kinds, service("wanted"), service("unwanted"), job)
	passOver(t, r.Applier, stranger, kinds, service("theirs"))
	require.NoError(t, c.Create(ctx, controlledBy(owner, service("unlabelled"))))
	pod := inForm(t, "typed", named(t, "v1, kind: Pod", namespace, "spec: {containers: [{name: a, image: a}]}"))
	pod.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(c.read(t, job), job.GroupVersionKind())})
	require.NoError(t, c.Create(ctx, pod))

	passOver(t, r.Applier, owner, kinds, service("wanted"))
	require.False(t, c.exists(t, service("unwanted")))
	eventually(t, "the Job's pod to go", func() bool { return !c.exists(t, pod) })
	passOver(t, r.Applier, owner, []client.Object{unserved}) // in case that wait has outlasted the memory
	requests := r.all.Load()
	passOver(t, r.Applier, owner, []client.Object{unserved})
	require.Equal(t, requests, r.all.Load(), "that the kind is not served is remembered")

	// The cache shows two unwanted objects. Since then one was marked to be kept, and one made anew by someone else.
	passOver(t, r.Applier, owner, services, service("wanted"), service("now-marked"), service("now-theirs"))
	cache := &staleList{Reader: c.Client}
	for _, name := range []string{"now-marked", "now-theirs"} {
		cache.services.Items = append(cache.services.Items, *c.read(t, service(name)).(*corev1.Service))
	}
	c.edit(t, service("now-marked"), "add", "/metadata/annotations/objectmatcher~1keep", `"true"`)
	require.NoError(t, c.Delete(ctx, service("now-theirs")))
	require.NoError(t, c.Create(ctx, controlledBy(stranger, service("now-theirs"))))
	passOver(t, c.reconciler(t, cache).Applier, owner, services)
	for _, name := range []string{"wanted", "theirs", "unlabelled", "now-marked", "now-theirs"} {
		require.True(t, c.exists(t, service(name)), name)
	}
}

func (c *cluster) testRecreate(t *testing.T) {
	for name, test := range map[string]struct {
		kind, before, after string
		edit                [2]string
		ignore              string
		want                map[string]any
	}{
		"a Job": {kind: jobKind, before: jobWith("a"), after: jobWith("b"), want: map[string]any{imagePointer: "b"}},
		"an ignored path keeps its live value": {
			kind: mapKind, before: "immutable: true, data: {a: '1', b: old}", after: "immutable: true, data: {a: '2', b: new}", ignore: "data.b",
			want: map[string]any{"/data/a": "2", "/data/b": "old"},
		},
		"a Service keeps the node port that it pins": {
			kind: serviceKind, before: "spec: {type: LoadBalancer, loadBalancerClass: a, ports: [{port: 80, nodePort: PORT}]}",
			after: "spec: {type: LoadBalancer, loadBalancerClass: b, ports: [{port: 80, nodePort: PORT}]}", want: map[string]any{"/spec/loadBalancerClass": "b"},
		},
		"a Service is no longer headless": {kind: serviceKind, before: "spec: {clusterIP: None, ports: [{port: 80}]}", after: "spec: {ports: [{port: 80}]}"},
		"a Deployment keeps its size": {
			kind: "apps/v1, kind: Deployment", before: "spec: {selector: {matchLabels: {a: a}}, " + fmt.Sprintf(podOf, "Always", "a") + "}",
			after: "spec: {selector: {matchLabels: {b: b}}, " + fmt.Sprintf(podOf, "Always", "a") + "}",
			edit:  [2]string{"/spec/replicas", "8"}, want: map[string]any{"/spec/replicas": int64(8)},
		},
		"a set keeps a size that is ignored": {
			kind: setKind, before: setWith("data", "1Gi", "replicas: 1"), after: setWith("data", "2Gi", "replicas: 1"),
			edit: [2]string{"/spec/replicas", "2"}, ignore: "spec.replicas", want: map[string]any{"/spec/replicas": int64(2)},
		},
	} {
		for i, form := range forms {
			t.Run(name+"/"+form, func(t *testing.T) {
				namespace, r := c.namespace(t), c.reconciler(t, nil)
				build := func(body string) client.Object {
					return inForm(t, form, named(t, test.kind, namespace, strings.ReplaceAll(body, "PORT", fmt.Sprint(30010+i))))
				}
				var opts []patch.CalculateOption
				if test.ignore != "" {
					opts = append(opts, patch.IgnorePaths(test.ignore))
				}
				old := r.settle(t, build(test.before), apply.Created).Object
				if test.edit[0] != "" {
					c.edit(t, old, "replace", test.edit[0], test.edit[1])
				}
				for _, want := range []apply.Action{apply.Recreated, apply.Unchanged} {
					result, err := r.Recreate(ctx, build(test.after), opts...)
					require.NoError(t, err)
					require.Equal(t, want, result.Action)
					require.NotEqual(t, old.GetUID(), result.Object.GetUID())
					for pointer, value := range test.want {
						require.Equal(t, value, at(result.Object, pointer), pointer)
					}
				}
			})
		}
	}
	t.Run("it waits only until its context ends", func(t *testing.T) {
		namespace, r := c.namespace(t), c.reconciler(t, nil)
		c.edit(t, r.settle(t, named(t, jobKind, namespace, jobWith("a")), apply.Created).Object, "add", "/metadata/finalizers", `["example.com/hold"]`)
		brief, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		_, err := r.Recreate(brief, named(t, jobKind, namespace, jobWith("b")))
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func (c *cluster) testRecreateRefuses(t *testing.T) {
	set := setWith("data", "1Gi", "serviceName: a")
	const volume = "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /%s}}"
	const crd = `spec: {group: example.com, scope: %s, names: {kind: App, plural: apps}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}`
	for want, test := range map[string]struct {
		kind, before, after string
		prepare             func(t *testing.T, stored client.Object)
		opt                 patch.CalculateOption
	}{
		"so would a new object":                   {kind: setKind, before: set, after: setWith("data", "0", "serviceName: a")},
		"data would go with a PersistentVolumeCl": {kind: claimKind, before: claimWith("1Gi", ""), after: claimWith("1Gi", "volumeMode: Block")},
		"data would go with a PersistentVolume:":  {kind: "v1, kind: PersistentVolume", before: fmt.Sprintf(volume, "a"), after: fmt.Sprintf(volume, "b")},
		"data would go with a CustomResourceDef": {
			kind: "apiextensions.k8s.io/v1, kind: CustomResourceDefinition", before: fmt.Sprintf(crd, "Cluster"), after: fmt.Sprintf(crd, "Namespaced"),
			prepare: func(t *testing.T, stored client.Object) { c.awaitConditions(t, stored.(*unstructured.Unstructured)) },
		},
		"another serviceName":     {kind: setKind, before: set, after: setWith("data", "1Gi", "serviceName: b")},
		"other claim templates":   {kind: setKind, before: set, after: setWith("disk", "1Gi", "serviceName: a")},
		"may not select its pods": {kind: setKind, before: set, after: strings.ReplaceAll(set, "a: a", "c: c")},
		"cluster IP 10.0.0.9":     {kind: serviceKind, before: "spec: {clusterIP: 10.0.0.8, ports: [{port: 80}]}", after: "spec: {clusterIP: 10.0.0.9, ports: [{port: 80}]}"},
		"a SetOnce value":         {kind: secretKind, before: "type: a, stringData: {pw: one}", after: "type: b, stringData: {pw: two}", opt: patch.SetOnce("stringData.pw")},
		"objectmatcher/keep": {kind: jobKind, before: jobWith("a"), after: jobWith("b"), prepare: func(t *testing.T, stored client.Object) {
			c.edit(t, stored, "add", "/metadata/annotations/objectmatcher~1keep", `"true"`)
		}},
		"belongs to another owner": {kind: jobKind, before: jobWith("a"), after: jobWith("b"), prepare: func(t *testing.T, stored client.Object) {
			require.NoError(t, c.Update(ctx, controlledBy(c.newOwner(t, stored.GetNamespace(), "owner"), stored)))
		}},
		"exceeded quota": {kind: jobKind, before: jobWith("a"), after: jobWith("b"), prepare: func(t *testing.T, stored client.Object) {
			c.useUpQuota(t, stored.GetNamespace(), "count/jobs.batch", func() client.Object { return named(t, jobKind, stored.GetNamespace(), jobWith("a")) })
		}},
	} {
		t.Run(want, func(t *testing.T) {
			namespace, r := c.namespace(t), c.reconciler(t, nil)
			build := func(body string) client.Object {
				u := named(t, test.kind, namespace, body)
				if u.GetKind() == "CustomResourceDefinition" {
					u.SetName("apps.example.com")
				}
				return u
			}
			created, err := r.Recreate(ctx, build(test.before), test.opt)
			require.NoError(t, err)
			if test.prepare != nil {
				test.prepare(t, created.Object)
			}
			_, err = r.Recreate(ctx, build(test.after), test.opt)
			require.ErrorContains(t, err, want)
			require.Equal(t, want != "so would a new object", errors.Is(err, apply.ErrImmutable))
			stored := c.read(t, created.Object)
			require.True(t, stored.GetUID() == created.Object.GetUID() && stored.GetDeletionTimestamp() == nil)
		})
	}
}

// useUpQuota plays the quota controller, and waits until the server refuses a further object.
func (c *cluster) useUpQuota(t *testing.T, namespace, resource string, further func() client.Object) {
	quota := named(t, "v1, kind: ResourceQuota", namespace, "spec: {hard: {"+resource+": '1'}}")
	require.NoError(t, c.Create(ctx, quota))
	quota.Object["status"] = map[string]any{"hard": map[string]any{resource: "1"}, "used": map[string]any{resource: "1"}}
	require.NoError(t, c.Status().Update(ctx, quota))
	eventually(t, "the quota", func() bool {
		return strings.Contains(fmt.Sprint(c.Create(ctx, further(), client.DryRunAll)), "exceeded quota")
	})
}

func (c *cluster) testSetOnce(t *testing.T) {
	namespace := c.namespace(t)
	// Each round has several callers at once, whose caches show the Secret as it was before the round.
	cache := new(frozen)
	for _, key := range []string{"first", "second"} {
		var group sync.WaitGroup
		var seen sync.Map
		for i := range 6 {
			r := c.reconciler(t, cache)
			group.Go(func() {
				secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "app"}, StringData: map[string]string{key: fmt.Sprint("guess-", i)}}
				if result, err := r.Apply(ctx, secret, patch.SetOnce("stringData[*]")); assert.NoError(t, err) {
					seen.Store(string(result.Object.(*corev1.Secret).Data[key]), true)
				}
			})
		}
		group.Wait()
		cache.object = c.read(t, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "app"}})
		for password := range seen.Range {
			require.Equal(t, string(cache.object.(*corev1.Secret).Data[key]), password)
		}
	}
	require.Len(t, cache.object.(*corev1.Secret).Data, 2, "the key that desired dropped stays")
}

func (c *cluster) testPreview(t *testing.T) {
	namespace, events := c.namespace(t), record.NewFakeRecorder(100)
	stored := c.reconciler(t, nil).settle(t, named(t, jobKind, namespace, jobWith("a")), apply.Created).Object
	c.edit(t, stored, "add", "/metadata/labels/a", `"drift"`)
	preview, err := apply.NewWithConfig(client.NewDryRunClient(c.Client), apply.Config{Recorder: events})
	require.NoError(t, err)
	relabelled, before := named(t, jobKind, namespace, jobWith("a")), c.read(t, stored).GetResourceVersion()
	relabelled.SetLabels(map[string]string{"a": "a"})
	for range 4 {
		for want, desired := range map[apply.Action]client.Object{
			apply.Created: named(t, mapKind, namespace, ""), apply.Patched: relabelled, apply.Recreated: named(t, jobKind, namespace, jobWith("b")),
		} {
			result, err := preview.Recreate(ctx, desired)
			require.NoError(t, err)
			require.Equal(t, want, result.Action)
			require.Empty(t, result.Contested)
		}
	}
	require.Empty(t, events.Events)
	require.Equal(t, before, c.read(t, stored).GetResourceVersion())
}
