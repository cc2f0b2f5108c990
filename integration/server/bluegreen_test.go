package server

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/pkg/controller/replicaset"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/integration/bluegreen"
	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

var setKeys = rollout.Keys{}.WithDefaults()

// fleet is one rollout in its own namespace, and the test's clock.
type fleet struct {
	*cluster
	t      *testing.T
	object *unstructured.Unstructured
	now    time.Time
}

func (c *cluster) fleet(t *testing.T, blueGreen string) *fleet {
	f := &fleet{c, t, object(t, `{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web, namespace: %s}, spec: {
		replicas: 2, selector: {matchLabels: {app: web}}, strategy: {blueGreen: {%s}}, template: {metadata: {labels: {app: web}},
		spec: {containers: [{name: web, image: "web:1", resources: {limits: {cpu: 2000m, memory: 1Gi}}}]}}}}`, c.namespace(t), blueGreen), time.Now()}
	require.NoError(t, c.Create(ctx, f.object))
	return f
}

func (f *fleet) set(pointer, value string) { f.edit(f.t, f.object, "add", pointer, value) }

func (f *fleet) reload() *rollout.Rollout {
	f.object = f.read(f.t, f.object).(*unstructured.Unstructured)
	r, err := rollout.FromArgo(f.object, nil)
	require.NoError(f.t, err)
	return r
}

func (f *fleet) sets() []appsv1.ReplicaSet {
	var list appsv1.ReplicaSetList
	require.NoError(f.t, f.List(ctx, &list, client.InNamespace(f.object.GetNamespace())))
	return list.Items
}

// pods plays the kubelet, and returns the UIDs of the pods by their hash label.
func (f *fleet) pods() map[string][]types.UID {
	var list corev1.PodList
	require.NoError(f.t, f.List(ctx, &list, client.InNamespace(f.object.GetNamespace())))
	uids := map[string][]types.UID{}
	for _, pod := range list.Items {
		label := pod.Labels[setKeys.HashLabel]
		uids[label] = append(uids[label], pod.UID)
		if pod.Status.Phase != corev1.PodRunning {
			const ready = `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`
			require.NoError(f.t, client.IgnoreNotFound(f.Status().Patch(ctx, &pod, client.RawPatch(types.MergePatchType, []byte(ready)))))
		}
	}
	return uids
}

func (f *fleet) setsAreWhole() bool {
	f.pods()
	return !slices.ContainsFunc(f.sets(), func(s appsv1.ReplicaSet) bool {
		return s.Status.ObservedGeneration != s.Generation || s.Status.Replicas != *s.Spec.Replicas || s.Status.AvailableReplicas != *s.Spec.Replicas
	})
}

// settle runs the controller until it writes nothing more, moving the clock to each deadline.
// It returns the number of writes.
func (f *fleet) settle() int {
	config, seen := f.counted()
	counted, err := client.New(config, client.Options{Scheme: f.Scheme()})
	require.NoError(f.t, err)
	eventually(f.t, "the rollout", func() bool {
		whole, writes := f.setsAreWhole(), seen.writes.Load()
		f.reload()
		next, err := bluegreen.Reconcile(ctx, counted, f.object, f.now)
		require.True(f.t, err == nil || apierrors.IsConflict(err), "%v", err)
		if !next.IsZero() {
			f.now = next
		}
		return whole && next.IsZero() && seen.writes.Load() == writes
	})
	return int(seen.writes.Load())
}

// inherit makes a set as an earlier controller would have: under any label, and without a digest.
func (f *fleet) inherit(label string, revision, replicas int32, mutate func(*corev1.PodSpec)) {
	r := f.reload()
	r.Hash = func(*corev1.PodTemplateSpec, *int32) string { return label }
	set, err := rollout.NewReplicaSet(r, nil)
	require.NoError(f.t, err)
	set.Annotations, set.Spec.Replicas = map[string]string{setKeys.Revision: fmt.Sprint(revision)}, &replicas
	if mutate != nil {
		mutate(&set.Spec.Template.Spec)
	}
	require.NoError(f.t, f.Create(ctx, set))
}

// blind is a client whose cache has seen no ReplicaSet yet.
type blind struct{ client.Client }

func (blind) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func (c *cluster) runReplicaSetController(t *testing.T) {
	clients, err := kubernetes.NewForConfig(c.config)
	require.NoError(t, err)
	factory := informers.NewSharedInformerFactory(clients, 0)
	controller := replicaset.NewReplicaSetController(t.Context(), factory.Apps().V1().ReplicaSets(), factory.Core().V1().Pods(), clients, 500)
	factory.Start(t.Context().Done())
	var running sync.WaitGroup
	running.Go(func() { controller.Run(t.Context(), 2) })
	t.Cleanup(running.Wait)
}

func TestBlueGreenController(t *testing.T) {
	c := start(t)
	c.runReplicaSetController(t)
	c.setUp(t, object(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: rollouts.argoproj.io}, spec: {
		group: argoproj.io, scope: Namespaced, names: {kind: Rollout, plural: rollouts}, versions: [{name: v1alpha1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`))
	const injecting = `previewMetadata: {labels: {role: preview}}, activeMetadata: {labels: {role: active}},
		antiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: {weight: 1}}`

	t.Run("three edits during a pause leave active and preview", func(t *testing.T) {
		f := c.fleet(t, injecting)
		f.settle()
		active := f.reload().Status.StableRS
		f.set("/spec/paused", "true")
		for revision := range 3 {
			f.set(imagePointer, fmt.Sprintf(`"web:%d"`, revision+2))
			f.settle()
		}
		preview := f.reload().Status.CurrentPodHash
		require.Len(t, f.sets(), 4)
		require.ElementsMatch(t, []string{active, preview}, slices.Collect(maps.Keys(f.pods())))
		f.set("/spec/paused", "false")
		f.settle()
		require.Equal(t, []string{preview}, slices.Collect(maps.Keys(f.pods())))
	})
	t.Run("a respelling makes no set, and a new image one", func(t *testing.T) {
		f := c.fleet(t, "")
		f.settle()
		f.set("/spec/template/spec/containers/0/resources/limits", `{"cpu":2,"memory":"1073741824"}`)
		f.settle()
		require.Len(t, f.sets(), 1)
		f.set(imagePointer, `"web:2"`)
		f.settle()
		require.Len(t, f.sets(), 2)
	})
	t.Run("takeover", func(t *testing.T) { c.testFleetTakeover(t) })
	t.Run("an inherited set is stamped in one write", func(t *testing.T) { c.testStamp(t) })
	t.Run("AlreadyExists", func(t *testing.T) {
		f := c.fleet(t, injecting)
		f.settle()
		f.set("/spec/paused", "true")
		f.set(imagePointer, `"web:2"`)
		f.settle()
		for range 2 { // with the digest, then on the template alone
			preview := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: f.object.GetNamespace(), Name: "web-" + f.reload().Status.CurrentPodHash}}
			require.Equal(t, "preview", at(f.read(t, preview), "/spec/template/metadata/labels/role"))
			_, err := bluegreen.Reconcile(ctx, blind{c}, f.object, f.now)
			require.NoError(t, err)
			require.Nil(t, f.reload().Status.CollisionCount)
			f.edit(t, preview, "add", "/metadata/annotations/objectmatcher~1template-digest", `""`)
		}

		f.set(imagePointer, `"web:3"`)
		colliding, err := rollout.NewReplicaSet(f.reload(), nil)
		require.NoError(t, err)
		colliding.Spec.Template.Spec.Containers[0].Image, colliding.Annotations[setKeys.Digest] = "other", "of another template"
		require.NoError(t, c.Create(ctx, colliding))
		f.settle()
		r := f.reload()
		require.Equal(t, new(int32(1)), r.Status.CollisionCount)
		require.Len(t, f.pods()[hash.ComputePodTemplateHash(r.Template, r.Status.CollisionCount)], 2)
	})
}

func (c *cluster) testFleetTakeover(t *testing.T) {
	const none = -1
	mirror := func(pod *corev1.PodSpec) { pod.Containers[0].Image = "mirror/web:1" }
	for name, test := range map[string]struct {
		replicas        [2]int32 // of the sets labelled before and after omitzero
		stable, current int
		strategy        string
		mutate          func(*corev1.PodSpec)
	}{
		"labels from before omitzero":    {replicas: [2]int32{2, none}},
		"labels from after omitzero":     {replicas: [2]int32{none, 2}, stable: 1, current: 1},
		"a duplicate still paused":       {replicas: [2]int32{2, 2}, current: 1},
		"a duplicate already promoted":   {replicas: [2]int32{0, 2}, stable: 1, current: 1},
		"a controller rolled back":       {replicas: [2]int32{2, 0}},
		"a template admission mutated":   {replicas: [2]int32{2, none}, mutate: mirror},
		"anti-affinity and an old label": {replicas: [2]int32{2, none}, strategy: "antiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}"},
	} {
		t.Run(name, func(t *testing.T) {
			f := c.fleet(t, test.strategy)
			var labels [2]string
			labels[0], labels[1] = hash.LegacyJSONHashes(f.reload().Template, nil)
			for i, replicas := range test.replicas {
				if replicas != none {
					f.inherit(labels[i], int32(i+1), replicas, test.mutate)
				}
			}
			f.set("/spec/paused", fmt.Sprint(test.current != test.stable))
			f.set("/status", fmt.Sprintf(`{"currentPodHash":%q,"stableRS":%q,"blueGreen":{"activeSelector":%[2]q}}`, labels[test.current], labels[test.stable]))
			eventually(t, "the inherited pods", f.setsAreWhole)
			sets, pods := f.sets(), f.pods()

			f.settle()
			require.Equal(t, pods, f.pods())
			require.Equal(t, labels[test.current], f.reload().Status.CurrentPodHash)
			require.Len(t, f.sets(), len(sets))
			for i, set := range f.sets() {
				require.Equal(t, sets[i].Spec, set.Spec)
				require.Nil(t, set.Spec.Template.Spec.Affinity)
			}
		})
	}
}

// runningFleet returns a rollout that an earlier controller brought to rest, with one set under this label.
func (c *cluster) runningFleet(t *testing.T, labelOf func(*corev1.PodTemplateSpec) string) *fleet {
	f := c.fleet(t, "")
	label := labelOf(f.reload().Template)
	f.inherit(label, 7, 2, nil)
	const status = `{"currentPodHash":%q,"stableRS":%[1]q,"blueGreen":{"activeSelector":%[1]q,"previewSelector":%[1]q}}`
	f.set("/status", fmt.Sprintf(status, label))
	eventually(t, "the inherited pods", f.setsAreWhole)
	return f
}

func (c *cluster) testStamp(t *testing.T) {
	for name, labelOf := range map[string]func(*corev1.PodTemplateSpec) string{
		"Argo's hash": func(template *corev1.PodTemplateSpec) string {
			_, label := hash.LegacyJSONHashes(template, nil)
			return label
		},
		"the Deployment's hash": func(template *corev1.PodTemplateSpec) string { return hash.DeploymentHash(template, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			f := c.runningFleet(t, labelOf)
			before, pods := f.sets()[0], f.pods()

			require.Equal(t, 1, f.settle())
			require.Zero(t, f.settle())
			after := f.sets()[0]
			require.Equal(t, before.Spec, after.Spec)
			require.Equal(t, before.Generation, after.Generation)
			require.Equal(t, before.Labels, after.Labels)
			require.Equal(t, "7", after.Annotations[setKeys.Revision])
			require.ElementsMatch(t, []string{setKeys.Revision, setKeys.Digest, setKeys.Template},
				slices.Collect(maps.Keys(after.Annotations)))
			require.Equal(t, pods, f.pods())

			// The edit of the set replaces no pod, so the same edit of the rollout needs a new set.
			f.edit(t, &after, "add", imagePointer, `"web:2"`)
			f.set(imagePointer, `"web:2"`)
			f.settle()
			current := f.reload().Status.CurrentPodHash
			require.NotEqual(t, before.Labels[setKeys.HashLabel], current)
			require.Equal(t, []string{current}, slices.Collect(maps.Keys(f.pods())))
		})
	}
	t.Run("but not under a label of unknown origin", func(t *testing.T) {
		f := c.runningFleet(t, func(*corev1.PodTemplateSpec) string { return "6b7c8d9f44" })
		require.Zero(t, f.settle())
	})
}
