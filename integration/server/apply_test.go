package server

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// reconciler is an Applier whose requests are counted.
type reconciler struct {
	*apply.Applier
	*traffic
}

// reconciler reads through reader, or from the server if that is nil.
func (c *cluster) reconciler(t *testing.T, reader client.Reader, opts ...patch.Option) reconciler {
	config, seen := c.counted()
	counted, err := client.New(config, client.Options{Scheme: c.Scheme(), Cache: &client.CacheOptions{Reader: reader, Unstructured: true}})
	require.NoError(t, err)
	applier, err := apply.NewWithConfig(counted, apply.Config{MaxWait: patience}, opts...)
	require.NoError(t, err)
	return reconciler{applier, seen}
}

// settle reconciles 20 times, requires the first action and one write unless that is Unchanged, and returns the first result.
func (r reconciler) settle(t *testing.T, desired client.Object, want apply.Action) apply.Result {
	t.Helper()
	untouched, before := desired.DeepCopyObject(), r.writes.Load()
	first, err := r.Apply(ctx, desired)
	require.NoError(t, err)
	require.Equal(t, want, first.Action, "%v", first.Changes)
	for range 19 {
		result, err := r.Apply(ctx, desired)
		require.NoError(t, err)
		require.Equal(t, apply.Unchanged, result.Action, "%v", result.Changes)
		require.Equal(t, first.Overridden, result.Overridden)
	}
	require.Equal(t, want != apply.Unchanged, r.writes.Load() == before+1)
	require.Equal(t, untouched, desired)
	return first
}

func changed(changes []patch.Change) (paths []string) {
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}

// edit is another writer's JSON patch.
func (c *cluster) edit(t *testing.T, obj client.Object, op, pointer, value string) {
	t.Helper()
	body := fmt.Sprintf(`[{"op":%q,"path":%q,"value":%s}]`, op, pointer, value)
	require.NoError(t, c.Patch(ctx, obj.DeepCopyObject().(client.Object), client.RawPatch(types.JSONPatchType, []byte(body)), client.FieldOwner("other")))
}

const (
	imagePointer = "/spec/template/spec/containers/0/image"
	imagePath    = "spec.template.spec.containers[name=app].image"
)

// workload is a Deployment. More is added to its container.
func workload(t *testing.T, namespace, image, more string) *unstructured.Unstructured {
	return object(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: app, namespace: %s}, spec: {selector: {matchLabels: {app: app}},
		template: {metadata: {labels: {app: app}}, spec: {containers: [{name: app, image: "%s", %s}]}}}}`, namespace, image, more)
}

// frozen is a cache that shows one state for good.
type frozen struct {
	client.Reader
	object client.Object
}

func (f *frozen) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if f.object == nil {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(f.object.DeepCopyObject()).Elem())
	return nil
}

func TestApply(t *testing.T) {
	c := start(t)
	for _, form := range forms {
		run := func(name string, test func(*testing.T, func(image string) client.Object)) {
			t.Run(name+"/"+form, func(t *testing.T) {
				namespace := c.namespace(t)
				test(t, func(image string) client.Object {
					return inForm(t, form, workload(t, namespace, image, ""))
				})
			})
		}
		run("one write each, and no request when cached", func(t *testing.T, app func(string) client.Object) {
			informers, err := cache.New(c.config, cache.Options{Scheme: c.Scheme()})
			require.NoError(t, err)
			go func() { _ = informers.Start(t.Context()) }()
			require.True(t, informers.WaitForCacheSync(ctx))
			r, caughtUp := c.reconciler(t, informers), func() bool {
				cached := blank(app(""))
				return informers.Get(ctx, client.ObjectKeyFromObject(app("")), cached) == nil && cached.GetResourceVersion() == c.read(t, cached).GetResourceVersion()
			}
			r.settle(t, app("app:1"), apply.Created)
			require.Equal(t, []string{imagePath}, changed(r.settle(t, app("app:2"), apply.Patched).Changes))
			c.edit(t, app(""), "replace", imagePointer, `"drift"`)
			eventually(t, "the cache", caughtUp)
			require.Equal(t, "app:2", at(r.settle(t, app("app:2"), apply.Patched).Object, imagePointer))
			eventually(t, "the cache", caughtUp)
			reads := r.reads.Load()
			r.settle(t, app("app:2"), apply.Unchanged)
			require.Equal(t, reads, r.reads.Load())
		})
		run("a cache that lags behind our own writes", func(t *testing.T, app func(string) client.Object) {
			stale := new(frozen)
			r := c.reconciler(t, stale)
			stale.object = r.settle(t, app("app:1"), apply.Created).Object
			r.settle(t, app("app:2"), apply.Patched)
			r.settle(t, app("app:1"), apply.Patched) // although the cache shows just that
			stale.object = nil
			require.NoError(t, c.Delete(ctx, app("")))
			r.settle(t, app("app:1"), apply.Created)
		})
		run("races with other writers", func(t *testing.T, app func(string) client.Object) {
			stale := new(frozen)
			try := func(image string, want apply.Action) client.Object {
				result, err := c.reconciler(t, stale).Apply(ctx, app(image))
				require.NoError(t, err)
				require.Equal(t, want, result.Action)
				return result.Object
			}
			try("app:1", apply.Created)
			stale.object = try("app:2", apply.Patched) // after AlreadyExists
			c.edit(t, app(""), "add", "/spec/template/spec/containers/-", `{"name":"sidecar","image":"sidecar:1"}`)
			require.Equal(t, "sidecar", at(try("app:3", apply.Patched), "/spec/template/spec/containers/1/name"), "after Conflict")
			require.NoError(t, c.Delete(ctx, app("")))
			recreated := try("app:4", apply.Created) // after NotFound
			require.Equal(t, recreated.GetUID(), try("app:5", apply.Patched).GetUID(), "the cache still holds the deleted object")
		})
		run("a cancelled context", func(t *testing.T, app func(string) client.Object) {
			cancelled, cancel := context.WithCancel(ctx)
			cancel()
			r := c.reconciler(t, nil)
			_, err := r.Apply(cancelled, app("app:1"))
			require.ErrorIs(t, err, context.Canceled)
			require.Zero(t, r.reads.Load()+r.writes.Load())
		})
		run("concurrent reconcilers", func(t *testing.T, app func(string) client.Object) {
			r, desired := c.reconciler(t, nil), []client.Object{app("app:1"), app("app:2")}
			for _, obj := range desired {
				var group sync.WaitGroup
				for range 8 {
					group.Go(func() {
						_, err := r.Apply(ctx, obj)
						assert.NoError(t, err)
					})
				}
				group.Wait()
			}
			require.EqualValues(t, 2, r.settle(t, desired[1], apply.Unchanged).Object.GetGeneration())
		})
	}
	t.Run("immutable fields", c.testImmutable)
	t.Run("other controllers", c.testOtherControllers)
	t.Run("exclusive paths", c.testExclusivePaths)
	t.Run("takeover from other tools", c.testTakeoverFromOtherTools)
	t.Run("takeover", c.testTakeover)
	t.Run("overrides", c.testOverrides)
	t.Run("revisions", c.testRevisionsCanBePatched)
	t.Run("custom resources", c.testCustomResources)
}

func (c *cluster) testTakeover(t *testing.T) {
	text, err := os.ReadFile("../../testdata/cases/legacy-annotations.json")
	require.NoError(t, err)
	var cases []struct {
		Key     string                     `json:"key"`
		Live    *unstructured.Unstructured `json:"live"`
		Desired *unstructured.Unstructured `json:"desired"`
	}
	require.NoError(t, utiljson.Unmarshal(text, &cases))
	for _, legacy := range cases {
		legacy.Desired.SetNamespace(c.namespace(t))
		old := legacy.Desired.DeepCopy()
		old.SetAnnotations(legacy.Live.GetAnnotations())
		require.NoError(t, c.Create(ctx, old))
		r := c.reconciler(t, nil, patch.WithAnnotator(patch.NewAnnotator(legacy.Key)))
		result := r.settle(t, inForm(t, "typed", legacy.Desired), apply.Patched)
		require.Empty(t, result.Changes)
		require.Equal(t, at(old, "/spec"), at(c.read(t, old), "/spec"), "an unchanged template restarts no pod")
		if secret, ok := result.Object.(*corev1.Secret); ok {
			require.Contains(t, secret.Annotations[legacy.Key], `"data":{"password":"redacted","username":"redacted"}`)
			require.Equal(t, "dummy-value", string(secret.Data["password"]))
		}
	}
}
