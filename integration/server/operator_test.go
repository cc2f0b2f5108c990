package server

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/objectmatcher/objectmatcher/integration/operator"
)

func reconciles(t *testing.T) (total float64) {
	families, err := metrics.Registry.Gather()
	require.NoError(t, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == "controller_runtime_reconcile_total" {
				total += metric.GetCounter().GetValue()
			}
		}
	}
	return total
}

func TestExampleOperator(t *testing.T) {
	c := start(t)
	c.setUp(t, object(t, operator.CRD))
	operator.AddToScheme(c.Scheme())
	var log sync.Map
	logged := func(parts ...string) (found bool) {
		for line := range log.Range {
			all := true
			for _, part := range parts {
				all = all && strings.Contains(line.(string), part)
			}
			found = found || all
		}
		return found
	}
	counted, seen := c.counted()
	manager, err := ctrl.NewManager(counted, ctrl.Options{
		Scheme: c.Scheme(), Metrics: metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
		Logger:     funcr.New(func(_, line string) { log.Store(line, true) }, funcr.Options{}),
	})
	require.NoError(t, err)
	require.NoError(t, operator.Setup(manager))
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, manager.Start(t.Context())) })
	t.Cleanup(running.Wait)

	idleAfter := func(writes int64, reason ...string) {
		t.Helper()
		eventually(t, strings.Join(reason, " "), func() bool { return logged(reason...) })
		eventually(t, "no more reconciles", func() bool {
			before := reconciles(t)
			time.Sleep(300 * time.Millisecond)
			return reconciles(t) == before
		})
		require.Equal(t, writes, seen.writes.Load())
	}
	meta := metav1.ObjectMeta{Name: "shop", Namespace: c.namespace(t)}
	site := &operator.Site{ObjectMeta: meta, Spec: operator.SiteSpec{Image: "shop:1"}}
	require.NoError(t, c.Create(ctx, site))
	idleAfter(6, "created", "StatefulSet")
	require.True(t, metav1.IsControlledBy(c.read(t, &appsv1.Deployment{ObjectMeta: meta}), site))

	c.edit(t, &appsv1.Deployment{ObjectMeta: meta}, "replace", "/spec/replicas", "5")
	idleAfter(6, "created") // an autoscaler's field is no drift
	c.edit(t, site, "replace", "/spec/image", `"shop:2"`)
	idleAfter(7, "patched", "containers[name=main].image", "shop:2")
	require.EqualValues(t, 5, at(c.read(t, &appsv1.Deployment{ObjectMeta: meta}), "/spec/replicas"))

	c.edit(t, &corev1.Secret{ObjectMeta: meta}, "replace", "/data/PASSWORD", `"ZHJpZnQ="`)
	idleAfter(8, "patched", "data.PASSWORD", "redacted")
	require.Equal(t, "example-shop", string(c.read(t, &corev1.Secret{ObjectMeta: meta}).(*corev1.Secret).Data["PASSWORD"]))

	log.Clear()
	require.NoError(t, c.Delete(ctx, &corev1.Service{ObjectMeta: meta}))
	idleAfter(9, "created", "Service")
}
