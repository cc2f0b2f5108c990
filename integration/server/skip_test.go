package server

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	appsv1apply "k8s.io/client-go/applyconfigurations/apps/v1"
	autoscalingv1apply "k8s.io/client-go/applyconfigurations/autoscaling/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	metav1apply "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/discovery"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

var (
	asOperator     = client.FieldOwner("operator")
	skipDeployment = apply.SkipConfig{Kinds: []client.Object{&appsv1.Deployment{}}}
)

func webConfiguration(namespace, image string) *appsv1apply.DeploymentApplyConfiguration {
	labels := map[string]string{"app": "web"}
	return appsv1apply.Deployment("web", namespace).WithSpec(appsv1apply.DeploymentSpec().WithReplicas(2).
		WithSelector(metav1apply.LabelSelector().WithMatchLabels(labels)).
		WithTemplate(corev1apply.PodTemplateSpec().WithLabels(labels).
			WithSpec(corev1apply.PodSpec().WithContainers(corev1apply.Container().WithName("web").WithImage(image)))))
}

func webNamed(namespace string) *appsv1.Deployment {
	d := new(appsv1.Deployment)
	d.Namespace, d.Name = namespace, "web"
	return d
}

func TestSkipping(t *testing.T) {
	c := start(t)
	t.Run("a Deployment's life costs two requests", c.testSkipCost)
	t.Run("a cache behind our write", c.testSkipBehindWrites)
	t.Run("other wrappers", c.testSkipAmongWrappers)
	t.Run("a cache that drops a Secret's data", c.testSkipBehindDroppedData)
	t.Run("under a manager", c.testSkipUnderAManager)
	t.Run("webhooks", c.testSkipUnderWebhooks) // last, as its webhook stays registered
}

// testSkipUnderAManager follows docs/server-side-apply.md, for objects that an earlier process has applied.
func (c *cluster) testSkipUnderAManager(t *testing.T) {
	namespace := c.namespace(t)
	crd := gadgets(t, namespace, skipGadgetSpec)
	c.setUp(t, crd)
	c.schemasOf(t, crd)
	web, custom := object(t, asJSON(webConfiguration(namespace, "web:1"))), gadget(t, namespace, "whole: {a: x}")
	require.NoError(t, c.applyOnce(styles[1], web))
	require.NoError(t, c.applyOnce(styles[1], custom))

	config, seen := c.counted()
	options := ctrl.Options{Metrics: metricsserver.Options{BindAddress: "0"}}
	options.Client.Cache = &client.CacheOptions{Unstructured: true}
	manager, err := ctrl.NewManager(config, options)
	require.NoError(t, err)
	wrapped, err := apply.SkipNoOps(manager.GetClient(), apply.SkipConfig{
		Kinds: []client.Object{&appsv1.Deployment{}, &corev1.Service{}},
	})
	require.NoError(t, err)
	forCustom, err := skipCustomKind(manager, custom.GroupVersionKind())
	require.NoError(t, err)
	runManager(t, manager)
	for _, obj := range []client.Object{webNamed(namespace), custom.DeepCopy()} {
		eventually(t, "the cache", func() bool { return wrapped.Get(ctx, client.ObjectKeyFromObject(obj), obj) == nil })
	}
	require.NoError(t, wrapped.Apply(ctx, webConfiguration(namespace, "web:1"), asOperator))
	require.NoError(t, forCustom.Apply(ctx, client.ApplyConfigurationFromUnstructured(custom), asOperator))
	require.NotEmpty(t, custom.GetUID())
	require.Zero(t, seen.reads.Load()+seen.writes.Load())
}

func skipCustomKind(manager ctrl.Manager, gvk schema.GroupVersionKind) (client.Client, error) {
	kind := new(unstructured.Unstructured)
	kind.SetGroupVersionKind(gvk)
	return apply.SkipNoOps(manager.GetClient(), apply.SkipConfig{
		Kinds:   []client.Object{kind},
		OpenAPI: discovery.NewDiscoveryClientForConfigOrDie(manager.GetConfig()).OpenAPIV3(),
	})
}

// informed returns a client with a real cache of Deployments, and its traffic.
func (c *cluster) informed(t *testing.T) (client.Client, *traffic) {
	config, seen := c.counted()
	informers, err := cache.New(config, cache.Options{Scheme: c.Scheme()})
	require.NoError(t, err)
	running, stop := context.WithCancel(ctx)
	t.Cleanup(stop)
	go func() { _ = informers.Start(running) }() // a cache that fails to start fails the wait below
	require.True(t, informers.WaitForCacheSync(ctx))
	cached, err := client.New(config, client.Options{Scheme: c.Scheme(), Cache: &client.CacheOptions{Reader: informers}})
	require.NoError(t, err)
	return cached, seen
}

func (c *cluster) testSkipCost(t *testing.T) {
	for _, s := range styles {
		namespace, requests := c.namespace(t), int64(0)
		var skipping client.Client
		var seen *traffic
		restart := func() {
			cached, counted := c.informed(t)
			wrapped, err := apply.SkipNoOps(cached, skipDeployment)
			require.NoError(t, err)
			skipping, seen = wrapped, counted
		}
		// A controller reconciles when its cache has seen an event.
		reconcile := func(image string) {
			eventually(t, "the cache", func() bool {
				stored, cached := webNamed(namespace), webNamed(namespace)
				_, _ = c.Get(ctx, client.ObjectKeyFromObject(stored), stored), skipping.Get(ctx, client.ObjectKeyFromObject(cached), cached)
				return stored.ResourceVersion == cached.ResourceVersion // both are empty before the create
			})
			before := seen.reads.Load() + seen.writes.Load()
			_, err := c.applyAs(skipping, s, object(t, asJSON(webConfiguration(namespace, image))), client.ApplyOptions{FieldManager: "operator"})
			require.NoError(t, err)
			requests += seen.reads.Load() + seen.writes.Load() - before
		}
		restart()
		for _, image := range []string{"web:1", "web:1", "web:2", "web:2"} {
			reconcile(image)
		}
		restart()
		for i := range 30 {
			reconcile("web:2")
			stored := c.read(t, webNamed(namespace)).(*appsv1.Deployment)
			stored.Status.Replicas = int32(i + 1)
			require.NoError(t, c.Status().Update(ctx, stored))
		}
		reconcile("web:2")
		require.EqualValues(t, 2, requests, s)
	}
}

// stuck is a client whose cache holds one Deployment and never moves.
type stuck struct {
	client.Client
	cached *appsv1.Deployment
}

func (f stuck) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	f.cached.DeepCopyInto(into.(*appsv1.Deployment))
	return nil
}

func (c *cluster) testSkipBehindWrites(t *testing.T) {
	five := func(d *appsv1.Deployment) runtime.ApplyConfiguration {
		configuration := webConfiguration(d.Namespace, "web:1")
		configuration.Spec.WithReplicas(5)
		return configuration
	}
	for name, write := range map[string]func(client.Client, *appsv1.Deployment) error{
		"apply":  func(w client.Client, d *appsv1.Deployment) error { return w.Apply(ctx, five(d), asOperator) },
		"delete": func(w client.Client, d *appsv1.Deployment) error { return w.Delete(ctx, d) },
		"delete all": func(w client.Client, d *appsv1.Deployment) error {
			return w.DeleteAllOf(ctx, d, client.InNamespace(d.Namespace))
		},
		"update": func(w client.Client, d *appsv1.Deployment) error {
			d.Spec.Replicas = new(int32(5))
			return w.Update(ctx, d)
		},
		"scale update": func(w client.Client, d *appsv1.Deployment) error {
			return w.SubResource("scale").Update(ctx, d, client.WithSubResourceBody(&autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: 5}}))
		},
		"scale apply": func(w client.Client, d *appsv1.Deployment) error {
			scale := autoscalingv1apply.Scale().WithSpec(autoscalingv1apply.ScaleSpec().WithReplicas(5))
			return w.SubResource("scale").Apply(ctx, appsv1apply.Deployment(d.Name, d.Namespace),
				&client.SubResourceApplyOptions{SubResourceBody: scale}, asOperator, client.ForceOwnership)
		},
	} {
		for _, wrap := range []func(client.Client) (client.Client, error){
			func(inner client.Client) (client.Client, error) { return apply.SkipNoOps(inner, skipDeployment) },
			func(inner client.Client) (client.Client, error) { return apply.SkipNoOpPatches(inner, skipDeployment) },
		} {
			namespace := c.namespace(t)
			desired := object(t, asJSON(webConfiguration(namespace, "web:1")))
			require.NoError(t, c.applyOnce(styles[1], desired))
			cached := c.read(t, webNamed(namespace)).(*appsv1.Deployment)
			wrapped, err := wrap(stuck{c.Client, cached})
			require.NoError(t, err)
			require.NoError(t, wrapped.Patch(ctx, desired.DeepCopy(), applyPatch{}, asOperator), name)
			require.NoError(t, write(wrapped, cached.DeepCopy()), name)
			require.NoError(t, wrapped.Patch(ctx, desired, applyPatch{}, asOperator, client.ForceOwnership), name)
			require.EqualValues(t, 2, at(c.read(t, cached), "/spec/replicas"), name)
		}
	}
}

// Nobody takes stringData over by editing data, so from the second edit on not even the owners change.
func (c *cluster) testSkipBehindDroppedData(t *testing.T) {
	cached, err := client.New(c.config, client.Options{Cache: &client.CacheOptions{Reader: withoutSecretData{c.Client}}})
	require.NoError(t, err)
	secret, counter := new(corev1.Secret), &gate{Client: cached}
	secret.Namespace, secret.Name = c.namespace(t), "db"
	wrapped, err := apply.SkipNoOps(client.Client(counter), apply.SkipConfig{Kinds: []client.Object{&corev1.Secret{}}})
	require.NoError(t, err)
	reconcile := func() {
		desired := corev1apply.Secret(secret.Name, secret.Namespace).WithStringData(map[string]string{"password": "ours"})
		require.NoError(t, wrapped.Apply(ctx, desired, asOperator))
	}
	reconcile()
	for range 3 {
		reconcile()
		settled := counter.applies
		reconcile()
		require.Equal(t, settled, counter.applies, "an apply is left out while nobody writes")

		c.edit(t, secret, "replace", "/data/password", `"dGhlaXJz"`)
		reconcile()
		require.Equal(t, "ours", string(c.read(t, secret).(*corev1.Secret).Data["password"]))
	}
}

func (c *cluster) testSkipAmongWrappers(t *testing.T) {
	type wrapper = func(inner client.Client, namespace string) client.Client
	skips := func(inner client.Client, _ string) client.Client {
		wrapped, err := apply.SkipNoOps(inner, skipDeployment)
		require.NoError(t, err)
		return wrapped
	}
	owns := func(inner client.Client, _ string) client.Client { return client.WithFieldOwner(inner, "operator") }
	dry := func(inner client.Client, _ string) client.Client { return client.NewDryRunClient(inner) }
	for _, row := range []struct {
		reason      string
		insideOut   []wrapper
		images      []string
		applies     int
		storedImage string
	}{
		{"a manager outside is known at once", []wrapper{skips, owns, client.NewNamespacedClient}, []string{"1", "1"}, 0, "1"},
		{"one inside takes a request to learn", []wrapper{owns, client.NewNamespacedClient, skips}, []string{"1", "1", "2", "2"}, 2, "2"},
		{"a dry run outside is always sent", []wrapper{skips, dry, owns, client.NewNamespacedClient}, []string{"1", "2", "2"}, 3, "1"},
		{"a dry run inside teaches nothing", []wrapper{dry, client.NewNamespacedClient, skips, owns}, []string{"2", "2", "1"}, 3, "1"},
	} {
		namespace, counter := c.namespace(t), &gate{Client: c.Client}
		require.NoError(t, c.Apply(ctx, webConfiguration(namespace, "1"), asOperator))
		var wrapped client.Client = counter
		for _, wrap := range row.insideOut {
			wrapped = wrap(wrapped, namespace)
		}
		for _, image := range row.images {
			configuration := webConfiguration("", image)
			require.NoError(t, wrapped.Apply(ctx, configuration), row.reason)
			require.Equal(t, []string{namespace, image}, []string{*configuration.Namespace, *configuration.Spec.Template.Spec.Containers[0].Image})
		}
		require.Equal(t, row.applies, counter.applies, row.reason)
		require.Equal(t, row.storedImage, at(c.read(t, webNamed(namespace)), "/spec/template/spec/containers/0/image"), row.reason)
	}
}

func (c *cluster) testSkipUnderWebhooks(t *testing.T) {
	hook := c.startWebhook(t)
	for behaviour, image := range map[string]string{"mirror": "mirror.web:1", "create-mirror": "web:1"} {
		namespace, counter := c.namespace(t), &gate{Client: c.Client}
		hook.set(namespace, behaviour)
		wrapped, err := apply.SkipNoOps(client.Client(counter), skipDeployment)
		require.NoError(t, err)
		for i := range 5 {
			if i == 1 || i == 2 {
				// The server sorts managedFields by whole seconds. In a new second our entry moves behind that of the
				// status, so the object gets a new resourceVersion although no value and no owner has changed.
				time.Sleep(time.Second)
			}
			require.NoError(t, wrapped.Apply(ctx, webConfiguration(namespace, "web:1"), asOperator))
			status := appsv1apply.Deployment("web", namespace).WithStatus(appsv1apply.DeploymentStatus().WithReplicas(int32(i)))
			require.NoError(t, wrapped.Status().Apply(ctx, status, asOperator))
		}
		require.Equal(t, 2, counter.applies, behaviour)
		require.Equal(t, image, at(c.read(t, webNamed(namespace)), "/spec/template/spec/containers/0/image"), behaviour)

		c.edit(t, webNamed(namespace), "replace", "/spec/replicas", "7")
		err = wrapped.Apply(ctx, webConfiguration(namespace, "web:1"), asOperator)
		require.True(t, apierrors.IsConflict(err), "a conflict must still be heard of: %v", err)
	}
}
