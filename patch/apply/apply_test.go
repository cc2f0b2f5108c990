package apply_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// These tests are about the Applier's own bookkeeping. What a server does is tested in integration/.

func configMap(name, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Data: map[string]string{"key": value}}
}

// forgetful is a server that stores nothing, and answers each create with onCreate.
type forgetful struct {
	client.Client
	onCreate func(client.Object) error
}

func (forgetful) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return apierrors.NewNotFound(schema.GroupResource{}, "")
}

func (f forgetful) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	return f.onCreate(obj)
}

func applierFor(t *testing.T, onCreate func(client.Object) error) *apply.Applier {
	var c client.Client = fake.NewClientBuilder().Build()
	if onCreate != nil {
		c = forgetful{c, onCreate}
	}
	applier, err := apply.New(c)
	require.NoError(t, err)
	return applier
}

func TestMemoryStaysBoundedUnderConcurrentUse(t *testing.T) {
	applier := applierFor(t, func(obj client.Object) error {
		obj.SetUID(types.UID(obj.GetName()))
		obj.(*corev1.ConfigMap).Data["key"] = "overridden"
		return nil
	})
	heapAfter := func(first, last int) int64 {
		var group sync.WaitGroup
		for worker := range 4 {
			group.Add(1)
			go func() {
				defer group.Done()
				for i := first + worker; i < last; i += 4 {
					result, err := applier.Apply(t.Context(), configMap(fmt.Sprintf("%036d", i), "sent"))
					assert.True(t, err == nil && len(result.Overridden) == 1, err)
				}
			}()
		}
		group.Wait()
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	start, half, end := heapAfter(0, 1), heapAfter(1, 50_000), heapAfter(50_000, 100_000)
	t.Logf("%d KiB after 50,000 objects, %d KiB after 100,000", (half-start)>>10, (end-start)>>10)
	require.Less(t, end-start, int64(16<<20))
	require.Less(t, end-half, (half-start)/3)
	runtime.KeepAlive(applier)
}

func TestRetriesEnd(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	creates := 0
	applier := applierFor(t, func(client.Object) error {
		if creates++; creates == 12 {
			cancel()
		}
		return apierrors.NewAlreadyExists(schema.GroupResource{}, "a")
	})
	_, err := applier.Apply(ctx, configMap("a", "b"))
	require.True(t, apierrors.IsAlreadyExists(err))
	for range 2 { // cancelled on the way, then from the start
		_, err = applier.Apply(ctx, configMap("a", "b"))
		require.ErrorIs(t, err, context.Canceled)
		require.Equal(t, 12, creates)
	}
}

func TestACreateThatMayHaveLandedIsAnError(t *testing.T) {
	quota := apierrors.NewForbidden(corev1.Resource("configmaps"), "a", errors.New("exceeded quota"))
	for answer, isError := range map[error]bool{io.EOF: true, apierrors.NewInternalError(io.EOF): true, quota: false} {
		applier, err := apply.New(fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
			Create: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
				return cmp.Or(c.Create(ctx, obj, opts...), answer) // after a refusal, it stands for one that a cache hid
			},
		}).Build())
		require.NoError(t, err)
		_, err = applier.Apply(t.Context(), configMap("a", "b"))
		require.Equal(t, isError, err != nil, answer)
	}
}

func TestBadInputWritesNothing(t *testing.T) {
	applier := applierFor(t, func(client.Object) error { panic("a write") })
	_, err := applier.Apply(t.Context(), (*corev1.ConfigMap)(nil))
	require.ErrorIs(t, err, patch.ErrNilObject)
	_, err = applier.Apply(t.Context(), configMap("", "b"))
	require.ErrorContains(t, err, "needs a name")
	_, err = applier.Apply(t.Context(), configMap("a", "b"), patch.IgnorePaths("["))
	require.ErrorContains(t, err, "apply ConfigMap shop/a")
	_, err = applier.Apply(t.Context(), configMap("a", "b"), patch.SetOnce("data.typo"))
	require.ErrorContains(t, err, "selects nothing")
	_, err = applier.Apply(t.Context(), new(unstructured.Unstructured))
	require.ErrorContains(t, err, "Kind")
	_, err = apply.New(nil)
	require.Error(t, err)
}

func TestErrorsNeverQuoteASecret(t *testing.T) {
	applier := applierFor(t, func(client.Object) error {
		return apierrors.NewInvalid(schema.GroupKind{Kind: "Secret"}, "a", field.ErrorList{field.Invalid(field.NewPath("data"), "hunter2", "too weak")})
	})
	_, err := applier.Apply(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "a"}})
	require.True(t, apierrors.IsInvalid(err))
	require.ErrorContains(t, err, "422 Invalid data")
	require.NotContains(t, err.Error(), "hunter2")
}

func TestItWorksWithTheFakeClientOfUsersTests(t *testing.T) {
	c := fake.NewClientBuilder().Build()
	applier, err := apply.New(c)
	require.NoError(t, err)
	for range 2 {
		// Hand-built content has Go types that Unstructured.DeepCopy panics on.
		result, err := applier.Apply(t.Context(), &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "a", "namespace": "shop"}, "data": map[string]string{"a": "b"},
		}})
		require.NoError(t, err)
		require.Equal(t, apply.Created, result.Action)
		require.NoError(t, c.Delete(t.Context(), result.Object))
	}
}

func TestAnOverrideOfAMaskedValueEndsWhenDesiredChanges(t *testing.T) {
	applier, err := apply.New(fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			obj.GetAnnotations()["settings"] = `{"a":1,"injected":true}`
			return c.Create(ctx, obj, opts...)
		},
	}).Build())
	require.NoError(t, err)
	for i, want := range []apply.Action{apply.Created, apply.Unchanged, apply.Patched} {
		secret := login("a")
		secret.Annotations = map[string]string{"settings": fmt.Sprintf(`{"a":%d}`, max(1, i))}
		result, err := applier.Apply(t.Context(), secret)
		require.NoError(t, err)
		require.Equal(t, want, result.Action)
	}
}
