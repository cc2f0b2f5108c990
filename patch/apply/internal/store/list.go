package store

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Matcher picks from a list. It must neither change nor hold on to what it is given, which may be the cache's own.
type Matcher = func(client.Object) bool

// ListFromServer lists past the cache. Without a Reader it misses what the cache lacks, but what it returns is fresh.
func (s *Store) ListFromServer(
	ctx context.Context, like client.Object, matches Matcher, opts ...client.ListOption,
) ([]client.Object, error) {
	kind, err := s.client.GroupVersionKindFor(like)
	if err != nil {
		return nil, err
	}
	if s.reader != nil {
		return s.list(ctx, s.reader, kind, like, matches, opts)
	}
	cached, err := s.list(ctx, s.client, kind, like, matches, opts)
	var fresh []client.Object
	for _, obj := range cached {
		handle, _ := s.Handle(obj) // which has a kind and a name
		live, err := handle.Read(ctx, Server)
		if err != nil {
			return nil, err
		}
		if live.Object != nil && matches(live.Object) {
			fresh = append(fresh, live.Object)
		}
	}
	return fresh, err
}

// list returns copies of the objects of a kind that match. It lists them in like's Go type, so that they come from
// the cache that the caller's own reads fill. A kind that the cluster does not serve has no objects.
func (s *Store) list(
	ctx context.Context, from client.Reader, kind schema.GroupVersionKind, like client.Object,
	matches Matcher, opts []client.ListOption,
) ([]client.Object, error) {
	list, err := s.listOf(kind, like)
	if err != nil {
		return nil, err
	}
	// Most of a namespace is other owners'. Copying it all would cost more than the rest of a reconcile.
	err = from.List(ctx, list, append([]client.ListOption{client.UnsafeDisableDeepCopy}, opts...)...)
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil, s.noteUnserved(kind)
	} else if err != nil {
		return nil, err
	}
	return copyMatches(list, kind, matches)
}

func (s *Store) listOf(kind schema.GroupVersionKind, like client.Object) (_ client.ObjectList, err error) {
	listKind := kind.GroupVersion().WithKind(kind.Kind + "List")
	var list runtime.Object
	switch like.(type) {
	case runtime.Unstructured:
		list = new(unstructured.UnstructuredList)
	case *metav1.PartialObjectMetadata:
		list = new(metav1.PartialObjectMetadataList)
	default:
		list, err = s.client.Scheme().New(listKind)
		if err != nil {
			return nil, err
		}
	}
	list.GetObjectKind().SetGroupVersionKind(listKind)
	return list.(client.ObjectList), nil
}

func copyMatches(
	list client.ObjectList, kind schema.GroupVersionKind, matches Matcher,
) (objects []client.Object, err error) {
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if matches(item.(client.Object)) {
			item = item.DeepCopyObject()
			item.GetObjectKind().SetGroupVersionKind(kind)
			objects = append(objects, item.(client.Object))
		}
		return nil
	})
	return objects, err
}
