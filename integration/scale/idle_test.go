package scale

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// BenchmarkIdlePass compares an idle reconcile of the example operator among 20,000 owners in one namespace with one among 200.
func BenchmarkIdlePass(b *testing.B) {
	operator.AddToScheme(scheme.Scheme)
	few, many := newNamespace(b, 200), newNamespace(b, 20_000)
	for name, passes := range map[string]int{"indexed": 1000, "unindexed": 2} {
		var times, ratios []float64
		for range 15 {
			small, large := few.cpuPerPass(b, name, max(passes, 200)), many.cpuPerPass(b, name, passes)
			times, ratios = append(times, small), append(ratios, large/small)
		}
		b.ReportMetric(median(times)*1e6, name+"-µs/200")
		b.ReportMetric(median(ratios), name+"-20000/200")
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// namespace is a client on controller-runtime's real cache. No server is behind it: what is created goes straight into the cache.
type namespace struct {
	client.Client
	stores      map[reflect.Type]toolscache.Store
	reconcilers map[string]*operator.Reconciler
	sites, next int
}

func newNamespace(b *testing.B, sites int) *namespace {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { b.Errorf("a request for %s", r.URL) }))
	b.Cleanup(server.Close)
	n := &namespace{stores: map[reflect.Type]toolscache.Store{}, reconcilers: map[string]*operator.Reconciler{}, sites: sites}
	config, mapper := &rest.Config{Host: server.URL}, testrestmapper.TestOnlyStaticRESTMapper(scheme.Scheme)
	informers, err := cache.New(config, cache.Options{Mapper: mapper, NewInformer: n.newInformer})
	require.NoError(b, err)
	n.Client, err = client.New(config, client.Options{Mapper: mapper, Cache: &client.CacheOptions{Reader: informers}})
	require.NoError(b, err)
	for _, name := range []string{"indexed", "unindexed"} {
		applier, err := apply.NewWithConfig(n, apply.Config{Reader: informers})
		require.NoError(b, err)
		n.reconcilers[name] = operator.New(n, applier)
	}
	children := n.reconcilers["indexed"].Children
	require.NoError(b, children.Applier.IndexCache(b.Context(), informers, append(children.Kinds, &corev1.PersistentVolumeClaim{}, &operator.Site{})...))
	go func() { _ = informers.Start(b.Context()) }() // which fails only if it is called twice
	require.True(b, informers.WaitForCacheSync(b.Context()))

	for i := range sites {
		site := &operator.Site{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("site-", i), Finalizers: []string{"sites.example.com/children"}}}
		site.Annotations = map[string]string{site.Finalizers[0]: `["ClusterRole.rbac.authorization.k8s.io//` + site.ClusterRole().Name + `"]`}
		meta.SetStatusCondition(&site.Status.Conditions, metav1.Condition{Type: "Ready", Status: "True", Reason: "Ready", Message: "All children are ready."})
		require.NoError(b, n.Create(b.Context(), site))
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "data-" + site.Name + "-0"}}
		claim.Spec = site.Servers("").Spec.VolumeClaimTemplates[0].Spec
		require.NoError(b, n.Create(b.Context(), claim))
	}
	n.cpuPerPass(b, "indexed", 2*sites) // the first round creates the children
	return n
}

// cpuPerPass reconciles the Sites in turn, and returns the mean CPU time in seconds.
func (n *namespace) cpuPerPass(b *testing.B, reconciler string, passes int) float64 {
	before := cpuTime(b)
	for range passes {
		n.next = (n.next + 1) % n.sites
		request := ctrl.Request{NamespacedName: client.ObjectKey{Namespace: "shop", Name: fmt.Sprint("site-", n.next)}}
		if result, err := n.reconcilers[reconciler].Reconcile(b.Context(), request); err != nil || !result.IsZero() {
			b.Fatal(result, err)
		}
	}
	return (cpuTime(b) - before).Seconds() / float64(passes)
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Create also plays the controllers, so that every child is ready at once.
func (n *namespace) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	obj.SetUID(uuid.NewUUID())
	switch workload := obj.(type) {
	case *operator.Site:
		workload.Annotations["sites.example.com/witness"] = string(obj.GetUID())
	case *batchv1.Job:
		workload.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobComplete, Status: corev1.ConditionTrue}}
	case *appsv1.StatefulSet:
		workload.Status = appsv1.StatefulSetStatus{Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}
	}
	obj.SetResourceVersion("1")
	return n.stores[reflect.TypeOf(obj)].Add(obj.DeepCopyObject())
}

func (n *namespace) newInformer(source toolscache.ListerWatcher, like runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	informer := toolscache.NewSharedIndexInformer(source, like, resync, indexers)
	n.stores[reflect.TypeOf(like)] = informer.GetStore()
	return unconnected{informer}
}

// unconnected is an informer that never lists or watches.
type unconnected struct{ toolscache.SharedIndexInformer }

func (unconnected) RunWithContext(context.Context) {}
func (unconnected) HasSynced() bool                { return true }
