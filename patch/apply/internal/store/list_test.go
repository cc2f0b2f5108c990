package store

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func anyObject(client.Object) bool { return true }

func TestAKindThatIsNotServedIsListedOnceAMinute(t *testing.T) {
	kind, lists := corev1.SchemeGroupVersion.WithKind("ConfigMap"), 0
	s := New(fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
		lists++
		return new(meta.NoKindMatchError)
	}}).Build(), nil, "us", time.Now)
	for _, want := range []int{1, 2} {
		for range 3 {
			found, err := s.ChildrenOf(t.Context(), new(corev1.Secret), new(corev1.ConfigMap), nil, anyObject)
			require.True(t, err == nil && found == nil, err)
		}
		require.Equal(t, want, lists)
		s.NoteServed(kind)
	}
}

func TestWhatSaysThatAKindIsNotServed(t *testing.T) {
	require.True(t, SaysUnserved(new(meta.NoKindMatchError)))
	require.True(t, SaysUnserved(apierrors.NewNotFound(corev1.Resource("gadgets"), "")), "its CRD was removed")
	require.False(t, SaysUnserved(apierrors.NewNotFound(corev1.Resource("namespaces"), "shop")))
	require.False(t, SaysUnserved(io.EOF))
}

func TestTheScopeOfAnUnknownKindIsAsAssumed(t *testing.T) {
	node, mapper := corev1.SchemeGroupVersion.WithKind("Node"), meta.NewDefaultRESTMapper(nil)
	mapper.Add(node, meta.RESTScopeRoot)
	s := New(fake.NewClientBuilder().WithRESTMapper(mapper).Build(), nil, "us", time.Now)
	for range 2 { // the second answer is from memory
		for kind, want := range map[schema.GroupVersionKind]bool{node: false, {Version: "v1", Kind: "Unknown"}: true} {
			namespaced, err := s.IsNamespaced(kind, true)
			require.NoError(t, err)
			require.Equal(t, want, namespaced, kind)
		}
	}
}

func TestAListPastTheCacheIsFreshWithoutAReader(t *testing.T) {
	stored, gone := settings("shop", "7"), settings("other", "1")
	s := New(fake.NewClientBuilder().WithObjects(stored).WithInterceptorFuncs(interceptor.Funcs{
		List: func(_ context.Context, _ client.WithWatch, list client.ObjectList, _ ...client.ListOption) error {
			list.(*corev1.ConfigMapList).Items = []corev1.ConfigMap{*settings("shop", "6"), *gone}
			return nil
		},
	}).Build(), nil, "us", time.Now)
	found, err := s.ListFromServer(t.Context(), new(corev1.ConfigMap), anyObject)
	require.NoError(t, err)
	require.Len(t, found, 1)
	require.Equal(t, "7", found[0].GetResourceVersion())
}

func TestAListSharesNothingWithTheCache(t *testing.T) {
	cached := settings("shop", "1")
	cached.Annotations = map[string]string{"a": "b"}
	s := New(fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		List: func(_ context.Context, _ client.WithWatch, list client.ObjectList, _ ...client.ListOption) error {
			list.(*corev1.ConfigMapList).Items = []corev1.ConfigMap{*cached} // as a cache does when it is told not to copy
			return nil
		},
	}).Build(), nil, "us", time.Now)
	found, err := s.ChildrenOf(t.Context(), new(corev1.Secret), new(corev1.ConfigMap), nil, anyObject)
	require.NoError(t, err)
	clear(found[0].GetAnnotations())
	require.Equal(t, map[string]string{"a": "b"}, cached.Annotations)
}

func TestAVersionThatIsNotServedGivesWayToOneThatIs(t *testing.T) {
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{corev1.SchemeGroupVersion})
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	older := blankUntyped(schema.GroupVersionKind{Version: "v0", Kind: "ConfigMap"}, client.ObjectKey{})
	for _, answer := range []error{new(meta.NoKindMatchError), apierrors.NewNotFound(corev1.Resource("configmaps"), "")} {
		c := fake.NewClientBuilder().WithRESTMapper(mapper).WithObjects(settings("shop", "1")).WithInterceptorFuncs(interceptor.Funcs{
			Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
				if _, isOlder := obj.(*unstructured.Unstructured); isOlder {
					return answer
				}
				return c.Get(ctx, key, obj)
			},
			List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
				if _, isOlder := list.(*unstructured.UnstructuredList); isOlder {
					return answer
				}
				return c.List(ctx, list, opts...)
			},
		}).Build()
		near, err := New(c, c, "us", time.Now).ChildrenOf(t.Context(), settings("shop", ""), older, nil, anyObject)
		require.NoError(t, err)
		require.Len(t, near, 1)
		far, err := New(c, c, "us", time.Now).ReadByKey(t.Context(), older, client.ObjectKeyFromObject(near[0]), Server)
		require.NoError(t, err)
		require.NotNil(t, far)
	}
}

// lateMapper learns of v1 only when it is asked about a group that it does not know, as controller-runtime's does.
type lateMapper struct {
	*meta.DefaultRESTMapper
	discoveryErr error
}

func (m lateMapper) RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	if kind.Group != "" && m.discoveryErr != nil {
		return nil, m.discoveryErr
	}
	if kind.Group != "" {
		m.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	}
	return m.DefaultRESTMapper.RESTMappings(kind, versions...)
}

func TestAVersionThatCameAfterTheStartIsFoundToo(t *testing.T) {
	older := blankUntyped(schema.GroupVersionKind{Version: "v0", Kind: "ConfigMap"}, client.ObjectKey{})
	stored := settings("shop", "1")
	onlyV1 := interceptor.Funcs{Get: func(
		ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption,
	) error {
		if _, isOlder := obj.(*unstructured.Unstructured); isOlder {
			return apierrors.NewNotFound(corev1.Resource("configmaps"), "")
		}
		return c.Get(ctx, key, obj)
	}}
	for _, discoveryErr := range []error{nil, io.EOF} {
		versions := []schema.GroupVersion{{Version: "v0"}, {Version: "v1"}}
		mapper := lateMapper{meta.NewDefaultRESTMapper(versions), discoveryErr}
		mapper.Add(older.GroupVersionKind(), meta.RESTScopeNamespace)
		c := fake.NewClientBuilder().WithRESTMapper(mapper).WithObjects(stored).WithInterceptorFuncs(onlyV1).Build()
		found, err := New(c, c, "us", time.Now).ReadByKey(t.Context(), older, client.ObjectKeyFromObject(stored), Server)
		require.ErrorIs(t, err, discoveryErr, "a failure must not pass for an object that is gone")
		require.Equal(t, discoveryErr == nil, found != nil)
	}
}
