package store

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// List returns copies of the objects of like's kind that match. It lists them in like's Go type, so that they come
// from the cache that the caller's own reads fill. Matches must neither change nor keep what it is given.
// A kind that the cluster does not serve has no objects, and is looked for again after a minute.
func (s *Store) List(ctx context.Context, like client.Object, matches func(client.Object) bool, opts ...client.ListOption) ([]client.Object, error) {
	kind, err := s.client.GroupVersionKindFor(like)
	if _, unserved := s.unserved.Get(kind); unserved || err != nil {
		return nil, err
	}
	list, err := s.listOf(kind, like)
	if err != nil {
		return nil, err
	}
	// Most of a namespace is other owners'. Copying it all would cost more than the rest of a reconcile.
	err = s.client.List(ctx, list, append([]client.ListOption{client.UnsafeDisableDeepCopy}, opts...)...)
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		s.unserved.Set(kind, nil, time.Minute) // finding that out costs requests
		return nil, nil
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
		if list, err = s.client.Scheme().New(listKind); err != nil {
			return nil, err
		}
	}
	list.GetObjectKind().SetGroupVersionKind(listKind)
	return list.(client.ObjectList), nil
}

func copyMatches(list client.ObjectList, kind schema.GroupVersionKind, matches func(client.Object) bool) (objects []client.Object, err error) {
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
