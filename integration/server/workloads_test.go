package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	appsinformers "k8s.io/client-go/informers/apps/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/kubernetes/pkg/controller/deployment"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/integration/revisions"
	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/matcher/revision"
	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

// The real workload controllers are the oracles of these tests.

func pointers[T any](items []T) (all []*T) {
	for i := range items {
		all = append(all, &items[i])
	}
	return all
}

func (c *cluster) mergePatch(t *testing.T, obj client.Object, subresource, format string, args ...any) {
	t.Helper()
	body := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
	require.NoError(t, client.IgnoreNotFound(c.SubResource(subresource).Patch(ctx, obj.DeepCopyObject().(client.Object), body)))
}

// gatedDeployment is a Deployment whose controller can be kept from writing ReplicaSets.
type gatedDeployment struct {
	*cluster
	*randobj.Source
	t      *testing.T
	object client.Object
	// cached is the controller's view, and held counts its writes that wait at the gate.
	cached appsinformers.Interface
	held   *atomic.Int32
	// marker is a paused Deployment. The controller has one worker, so what was queued before an edit of it comes first.
	marker client.Object
}

func versionsOf[T client.Object](objects ...T) (versions []string) {
	for _, obj := range objects {
		versions = append(versions, obj.GetResourceVersion())
	}
	slices.Sort(versions)
	return versions
}

func (g *gatedDeployment) versions() []string {
	d, sets := g.state()
	return append(versionsOf(d), versionsOf(sets...)...)
}

func (g *gatedDeployment) cachedVersions() []string {
	deployments, _ := g.cached.Deployments().Lister().Deployments(g.object.GetNamespace()).List(labels.Everything())
	sets, _ := g.cached.ReplicaSets().Lister().ReplicaSets(g.object.GetNamespace()).List(labels.Everything())
	return append(versionsOf(deployments...), versionsOf(sets...)...)
}

// catchUp waits until the controller has looked at the latest state and left it alone, or is held at the gate.
func (g *gatedDeployment) catchUp() {
	eventually(g.t, "the controller to catch up", func() bool {
		before := g.versions()
		if !slices.Equal(before, g.cachedVersions()) {
			return false
		}
		g.mergePatch(g.t, g.marker, "", `{"spec":{"revisionHistoryLimit":%d}}`, names.Add(1))
		eventually(g.t, "the marker", func() bool {
			marker := g.read(g.t, g.marker)
			return g.held.Load() > 0 || at(marker, "/status/observedGeneration") == marker.GetGeneration()
		})
		return g.held.Load() > 0 || slices.Equal(before, g.versions())
	})
}

func (g *gatedDeployment) state() (*appsv1.Deployment, []*appsv1.ReplicaSet) {
	var sets appsv1.ReplicaSetList
	require.NoError(g.t, g.List(ctx, &sets, client.InNamespace(g.object.GetNamespace())))
	return g.read(g.t, g.object).(*appsv1.Deployment), pointers(sets.Items)
}

func (g *gatedDeployment) setAvailable(set *appsv1.ReplicaSet, pods int32) {
	g.mergePatch(g.t, set, "status", `{"status":{"observedGeneration":%d,"replicas":%d,"readyReplicas":%d,"availableReplicas":%[3]d}}`, set.Generation, *set.Spec.Replicas, pods)
}

// settle plays the ReplicaSet controller until the Deployment controller has nothing more to do.
func (g *gatedDeployment) settle() {
	eventually(g.t, "the controller", func() bool {
		g.catchUp()
		d, sets := g.state()
		settled := d.Status.ObservedGeneration == d.Generation
		for _, set := range sets {
			if set.Status.ObservedGeneration != set.Generation {
				g.setAvailable(set, min(set.Status.AvailableReplicas, *set.Spec.Replicas))
				settled = false
			}
		}
		return settled
	})
}

func (g *gatedDeployment) edit() {
	d, sets := g.state()
	running := slices.DeleteFunc(sets, func(set *appsv1.ReplicaSet) bool { return *set.Spec.Replicas == 0 })
	if g.IntN(5) < 3 && len(running) > 0 {
		set := randobj.Pick(g.Source, running...)
		g.setAvailable(set, randobj.Pick(g.Source, *set.Spec.Replicas, *set.Spec.Replicas, g.Int32N(*set.Spec.Replicas)))
		return
	}
	template := fmt.Sprintf(`"template":{"spec":{"containers":[{"name":"app","image":"app:%d","resources":{"limits":{"memory":%q}}}]}}`,
		g.IntN(4), randobj.Pick(g.Source, "1Gi", "1073741824"))
	g.mergePatch(g.t, g.object, "", `{"spec":{%s}}`, randobj.Pick(g.Source, template, template, template, template,
		fmt.Sprintf(`"paused":%t`, !d.Spec.Paused && g.IntN(2) == 0), `"paused":false`,
		fmt.Sprintf(`"revisionHistoryLimit":%d`, g.IntN(3)), fmt.Sprintf(`"replicas":%d`, 2+g.IntN(6)),
		`"strategy":{"type":"Recreate","rollingUpdate":null}`,
		fmt.Sprintf(`"strategy":{"type":"RollingUpdate","rollingUpdate":{"maxSurge":%d,"maxUnavailable":%d}}`, 1+g.IntN(3), g.IntN(3))))
}

func TestAgainstTheDeploymentController(t *testing.T) {
	c := start(t)
	var gate sync.RWMutex
	var held atomic.Int32
	var apps appsinformers.Interface
	marker := workload(t, c.namespace(t), "app", "")
	marker.Object["spec"].(map[string]any)["paused"] = true
	c.setUp(t, marker)
	config := rest.CopyConfig(c.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/replicasets") {
				if !gate.TryRLock() {
					held.Add(1)
					gate.RLock()
					held.Add(-1)
				}
				defer gate.RUnlock()
			}
			return next.RoundTrip(r)
		})
	})
	runControllers(t, config, func(clientset kubernetes.Interface, factory informers.SharedInformerFactory) []func(context.Context) {
		apps = factory.Apps().V1()
		controller, err := deployment.NewDeploymentController(t.Context(), apps.Deployments(), apps.ReplicaSets(), factory.Core().V1().Pods(), clientset)
		require.NoError(t, err)
		return []func(context.Context){func(ctx context.Context) { controller.Run(ctx, 1) }}
	})
	source, verbs := randobj.New(1), map[rollout.Verb]int{}
	for range 5 {
		g := &gatedDeployment{c, source, t, inForm(t, "typed", workload(t, c.namespace(t), "app:0", "")), apps, &held, marker}
		g.object.(*appsv1.Deployment).Spec.Replicas, g.object.(*appsv1.Deployment).Spec.RevisionHistoryLimit = new(int32(5)), new(int32(1))
		require.NoError(t, c.Create(ctx, g.object.DeepCopyObject().(client.Object)))
		g.settle()
		for range 50 {
			// The plan is made for the state that the controller is about to act on.
			d, sets := func() (*appsv1.Deployment, []*appsv1.ReplicaSet) {
				gate.Lock()
				defer gate.Unlock()
				g.edit()
				g.catchUp()
				return g.state()
			}()
			r := rollout.FromDeployment(d, sets)
			require.Equal(t, deploymentutil.FindNewReplicaSet(d, slices.Clone(sets)), rollout.FindNewReplicaSet(r, sets).ReplicaSet)
			plan, err := rollout.PlanScaleDown(r, sets, time.Now())
			require.NoError(t, err)
			for _, action := range plan.Actions {
				verbs[action.Verb]++
				eventually(t, fmt.Sprintf("the controller to %s %s to %d too, in %v", action.Verb, action.ReplicaSet.Name, action.Replicas, d.Spec.Strategy), func() bool {
					_, now := g.state()
					at := slices.IndexFunc(now, func(set *appsv1.ReplicaSet) bool { return set.UID == action.ReplicaSet.UID })
					return at < 0 || (action.Verb == rollout.Scale && *now[at].Spec.Replicas <= action.Replicas)
				})
			}
			eventually(t, "the held write to go on", func() bool { return held.Load() == 0 })
			g.settle()
		}
	}
	t.Logf("250 states: %v", verbs)
	require.True(t, verbs[rollout.Scale] > 25 && verbs[rollout.Delete] > 0, "%v", verbs)
}

type withTemplate struct {
	Template corev1.PodTemplateSpec `json:"template"`
}

func TestAgainstTheControllersThatKeepRevisions(t *testing.T) {
	c := start(t)
	var apps appsinformers.Interface
	runControllers(t, c.config, func(clientset kubernetes.Interface, factory informers.SharedInformerFactory) []func(context.Context) {
		apps = factory.Apps().V1()
		return []func(context.Context){statefulSetController(t, clientset, factory), daemonSetController(t, clientset, factory)}
	})
	listed := func(namespace string) []*appsv1.ControllerRevision {
		var list appsv1.ControllerRevisionList
		require.NoError(t, c.List(ctx, &list, client.InNamespace(namespace)))
		return pointers(list.Items)
	}
	source := randobj.New(1)
	for _, kind := range []string{"StatefulSet", "DaemonSet"} {
		namespace, applier, found := c.namespace(t), c.reconciler(t, nil), 0
		for range 25 {
			desired := workload(t, namespace, randobj.Pick(source, "app:1", "app:2", "app"), randobj.Pick(source, "", "ports: [{containerPort: 80}]"))
			desired.SetKind(kind)
			// The spec is as its author wrote it, and the revisions hold it with the server's defaults.
			spec := new(withTemplate)
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(desired.Object["spec"].(map[string]any), spec))
			var before []*appsv1.ControllerRevision
			eventually(t, "the controller's cache, from which it numbers the next revision", func() bool {
				before = listed(namespace)
				cached, _ := apps.ControllerRevisions().Lister().ControllerRevisions(namespace).List(labels.Everything())
				return slices.Equal(versionsOf(before...), versionsOf(cached...))
			})
			result, err := applier.Apply(ctx, desired)
			require.NoError(t, err)
			h := revision.History{Owner: result.Object}
			predicted, err := revision.Find(h, spec, before)
			require.NoError(t, err)
			eventually(t, "the controller", func() bool {
				return at(c.read(t, desired), "/status/observedGeneration") == result.Object.GetGeneration()
			})
			after := listed(namespace)
			picked := slices.MaxFunc(after, func(a, b *appsv1.ControllerRevision) int { return int(a.Revision - b.Revision) })
			require.Equal(t, predicted == nil, len(after) > len(before))
			if predicted != nil {
				require.Equal(t, picked.Name, predicted.Name)
				found++
			}
		}
		require.Greater(t, found, 10)
	}
	t.Run("the example controller", func(t *testing.T) {
		owner := c.newOwner(t, c.namespace(t), "owner")
		h := revision.History{Owner: owner, Kind: corev1.SchemeGroupVersion.WithKind("ConfigMap")}
		for i, size := range []string{"a", "b", "a", "c"} {
			current, err := revisions.Current(ctx, c.Client, h, &map[string]string{"size": size}, 1)
			require.NoError(t, err)
			require.EqualValues(t, i+1, current.Revision)
			require.Len(t, listed(owner.Namespace), min(i+1, 2))
		}
	})
}
