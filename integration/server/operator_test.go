package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// site is a Site with three pods, and what must outlive every step.
type site struct {
	*cluster
	t        *testing.T
	meta     metav1.ObjectMeta
	precious map[string]string
}

func (c *cluster) newSite(t *testing.T) (*site, *operator.Site) {
	s := &site{cluster: c, t: t, meta: metav1.ObjectMeta{Name: "shop", Namespace: c.namespace(t)}}
	resource := &operator.Site{ObjectMeta: s.meta, Spec: operator.SiteSpec{Image: "shop:1", Host: "shop.example.com"}}
	require.NoError(t, c.Create(ctx, resource))
	return s, resource
}

func (s *site) set(field, value string) {
	s.edit(s.t, &operator.Site{ObjectMeta: s.meta}, "add", "/spec/"+field, value)
}

func (s *site) has(obj client.Object) bool {
	err := s.Get(ctx, client.ObjectKey{Namespace: s.meta.Namespace, Name: s.meta.Name}, obj)
	require.True(s.t, err == nil || apierrors.IsNotFound(err), "%v", err)
	return err == nil
}

// scaleTo3 plays the autoscaler.
func (s *site) scaleTo3() {
	eventually(s.t, "the set", func() bool {
		s.finishMigration()
		return s.has(new(appsv1.StatefulSet))
	})
	require.NoError(s.t, s.SubResource("scale").Patch(ctx, object(s.t, "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: shop, namespace: %s}}", s.meta.Namespace),
		client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":3}}`)), client.FieldOwner("autoscaler")))
	s.precious = s.inventory()
}

// inventory waits for the set to be whole, and returns the identities of its pods and claims, and the password.
func (s *site) inventory() map[string]string {
	set, secret := new(appsv1.StatefulSet), new(corev1.Secret)
	eventually(s.t, "three ready pods", func() bool {
		return s.has(set) && set.DeletionTimestamp == nil && set.Status.ObservedGeneration == set.Generation &&
			set.Status.ReadyReplicas == 3 && set.Status.UpdatedReplicas == 3
	})
	require.True(s.t, s.has(secret))
	found := map[string]string{"password": string(secret.Data["PASSWORD"])}
	for i := range 3 {
		for _, obj := range []client.Object{
			&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.meta.Namespace, Name: fmt.Sprint("shop-", i)}},
			&corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: s.meta.Namespace, Name: fmt.Sprint("data-shop-", i)}},
		} {
			stored := s.read(s.t, obj)
			require.Nil(s.t, stored.GetDeletionTimestamp())
			found[obj.GetName()] = string(stored.GetUID())
		}
	}
	return found
}

var errKilled = errors.New("the operator was killed")

// live runs a new operator process until it has nothing left to do, or has made limit writes other than of its status. It returns how many it made.
func (s *site) live(limit int64) int64 {
	var writes atomic.Int64
	config := rest.CopyConfig(s.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if writes.Load() == limit {
				return nil, errKilled
			}
			if r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") && !strings.HasSuffix(r.URL.Path, "/status") {
				writes.Add(1)
			}
			return next.RoundTrip(r)
		})
	})
	mortal, err := client.New(config, client.Options{Scheme: s.Scheme(), Mapper: s.RESTMapper()})
	require.NoError(s.t, err)
	applier, err := apply.NewWithConfig(mortal, apply.Config{MaxWait: patience}, patch.WithTakeover("kubectl-client-side-apply"))
	require.NoError(s.t, err)
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reconciler, request := operator.New(mortal, applier), ctrl.Request{NamespacedName: types.NamespacedName{Namespace: s.meta.Namespace, Name: "shop"}}
	eventually(s.t, "the operator to finish or die", func() bool {
		result, err := reconciler.Reconcile(bounded, request)
		require.True(s.t, err == nil || errors.Is(err, errKilled), "%v", err)
		s.finishMigration()
		return err != nil || result.IsZero()
	})
	return writes.Load()
}

const jobIsComplete = `{"status":{"startTime":"2026-01-01T00:00:00Z","completionTime":"2026-01-01T00:00:00Z",
	"conditions":[{"type":"SuccessCriteriaMet","status":"True"},{"type":"Complete","status":"True"}]}}`

// finishMigration plays the Job controller.
func (s *site) finishMigration() {
	s.mergePatch(s.t, (&operator.Site{ObjectMeta: s.meta}).Migration(), "status", jobIsComplete)
}

// killAfterEachWrite takes a step once for each write in it, kills the operator after that write, and lets a new one finish.
func killAfterEachWrite(t *testing.T, step func(round int64) (s *site, check func())) {
	for limit, killed := int64(1), true; killed; limit++ {
		s, check := step(limit)
		killed = s.live(limit) == limit
		require.True(t, killed || limit > 1, "the step must write")
		s.awaitCollector(t)
		s.live(-1)
		check()
		require.Equal(t, s.precious, s.inventory(), "killed after write %d", limit)
		require.Zero(t, s.live(-1), "it must go idle")
	}
}

// writesOfADelete counts the deletes of a Site's ClusterRole and witness, and a patch of the Site after each.
const writesOfADelete = 4

func TestExampleOperator(t *testing.T) {
	c := start(t)
	c.setUp(t, object(t, operator.CRD))
	operator.AddToScheme(c.Scheme())
	c.runStatefulCluster(t)
	running := func(t *testing.T) *site {
		s, _ := c.newSite(t)
		s.live(-1)
		s.scaleTo3()
		return s
	}
	t.Run("a new Site", func(t *testing.T) {
		killAfterEachWrite(t, func(int64) (*site, func()) {
			s, _ := c.newSite(t)
			return s, s.scaleTo3
		})
	})
	t.Run("the Ingress is switched off", func(t *testing.T) {
		killAfterEachWrite(t, func(int64) (*site, func()) {
			s := running(t)
			s.set("host", `""`)
			return s, func() { require.False(t, s.has(new(networkingv1.Ingress))) }
		})
	})
	t.Run("an immutable field changes", func(t *testing.T) {
		s := running(t)
		killAfterEachWrite(t, func(round int64) (*site, func()) {
			s.set("parallel", fmt.Sprint(round%2 == 1))
			return s, func() {
				require.Equal(t, round%2 == 1, at(s.read(t, &appsv1.StatefulSet{ObjectMeta: s.meta}), "/spec/podManagementPolicy") == "Parallel")
			}
		})
	})
	t.Run("storage grows", func(t *testing.T) {
		s := running(t)
		killAfterEachWrite(t, func(round int64) (*site, func()) {
			s.set("gibibytes", fmt.Sprint(round+1))
			return s, func() {
				var claims corev1.PersistentVolumeClaimList
				require.NoError(t, c.List(ctx, &claims, client.InNamespace(s.meta.Namespace)))
				for _, claim := range claims.Items {
					require.Equal(t, (round+1)<<30, claim.Spec.Resources.Requests.Storage().Value())
				}
			}
		})
		shrink := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"gibibytes":1}}`))
		require.ErrorContains(t, c.Patch(ctx, &operator.Site{ObjectMeta: s.meta}, shrink), "a disk cannot shrink")
	})
	t.Run("objects made by kubectl are adopted", func(t *testing.T) {
		killAfterEachWrite(t, func(int64) (*site, func()) {
			s, resource := c.newSite(t)
			byKubectl := func(obj client.Object) client.Object {
				obj.SetLabels(map[string]string{"example.com/adopt": "shop"})
				require.NoError(t, c.Create(ctx, obj, client.FieldOwner("kubectl-client-side-apply")))
				return obj
			}
			digest, err := hash.Config(byKubectl(resource.Settings()), byKubectl(resource.Password()))
			require.NoError(t, err)
			for _, obj := range append(resource.Surroundings(), resource.Servers(digest)) {
				byKubectl(obj)
			}
			s.scaleTo3()
			return s, func() {
				set := s.read(t, &appsv1.StatefulSet{ObjectMeta: s.meta})
				require.True(t, metav1.IsControlledBy(set, resource))
				require.Equal(t, map[string]string{"sites.example.com/child-of": string(resource.UID)}, set.GetLabels())
			}
		})
	})
	t.Run("the Site is deleted", func(t *testing.T) {
		for limit := range int64(writesOfADelete) {
			s, resource := c.newSite(t)
			s.live(-1)
			require.NoError(t, c.Delete(ctx, resource))
			s.live(limit)
			s.live(-1)
			require.False(t, s.has(resource) || c.exists(t, resource.ClusterRole()), "killed after write %d", limit)
		}
	})
	t.Run("it does not fight the garbage collector", func(t *testing.T) {
		s, resource := c.newSite(t)
		s.live(-1)
		require.NoError(t, c.Delete(ctx, resource, client.PropagationPolicy(metav1.DeletePropagationForeground)))
		eventually(t, "the collector to take the children", func() bool { return !s.has(new(appsv1.StatefulSet)) })
		eventually(t, "the collector to be done", func() bool { return len(c.read(t, resource).GetFinalizers()) == 1 })
		require.EqualValues(t, writesOfADelete, s.live(-1))
		require.False(t, s.has(resource))
	})
	t.Run("under a manager", c.testManagedOperator)
}

func newManager(t *testing.T, c *cluster, access *rest.Config) ctrl.Manager {
	manager, err := ctrl.NewManager(access, ctrl.Options{
		Scheme: c.Scheme(), Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	require.NoError(t, err)
	return manager
}

func runManager(t *testing.T, manager ctrl.Manager) {
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, manager.Start(t.Context())) })
	t.Cleanup(running.Wait)
	require.True(t, manager.GetCache().WaitForCacheSync(ctx))
}

func (c *cluster) testManagedOperator(t *testing.T) {
	counted, seen := c.counted()
	manager := newManager(t, c, counted)
	reconciler, err := operator.ForManager(ctx, manager)
	require.NoError(t, err)
	require.NoError(t, reconciler.Watch(manager))
	runManager(t, manager)
	s, resource := c.newSite(t)
	s.scaleTo3()
	eventually(t, "the Site to be ready", func() bool {
		return s.has(resource) && meta.IsStatusConditionTrue(resource.Status.Conditions, "Ready")
	})
	eventually(t, "a reconcile that sends no request", func() bool {
		requests := seen.all.Load()
		_, err := reconciler.Reconcile(ctx, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(resource)})
		return err == nil && seen.all.Load() == requests
	})

	s.set("greeting", `"welcome"`)
	eventually(t, "an event on the Site", func() bool {
		var events corev1.EventList
		require.NoError(t, c.List(ctx, &events, client.InNamespace(s.meta.Namespace), client.MatchingFields{"involvedObject.kind": "Site"}))
		return strings.Contains(fmt.Sprint(events.Items), `Patched StatefulSet `+s.meta.Namespace+`/shop: spec.template.metadata.annotations["example.com/config"]`)
	})
	restarted := s.inventory()
	require.NotEqual(t, s.precious["shop-0"], restarted["shop-0"], "a change of configuration restarts pods")
	require.Equal(t, s.precious["password"], restarted["password"])

	require.NoError(t, c.Delete(ctx, resource, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	eventually(t, "the Site to go", func() bool { return !s.has(new(operator.Site)) })
	require.False(t, c.exists(t, resource.ClusterRole()))
	require.Nil(t, c.read(t, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: s.meta.Namespace, Name: "data-shop-0"}}).GetDeletionTimestamp())
}
