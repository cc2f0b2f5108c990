package store

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// IsUnserved reports whether a list has found, within the last minute, that the cluster does not serve a kind.
func (s *Store) IsUnserved(kind schema.GroupVersionKind) bool {
	_, unserved := s.unserved.Get(kind)
	return unserved
}

// NoteServed ends that minute.
func (s *Store) NoteServed(kind schema.GroupVersionKind) {
	if s.IsUnserved(kind) {
		s.unserved.Delete(kind)
	}
}

// SaysUnserved reports whether a request failed because the cluster does not serve its kind.
func SaysUnserved(err error) bool {
	var answer apierrors.APIStatus
	if errors.As(err, &answer) && apierrors.IsNotFound(err) {
		// The mapper never forgets a CRD that was removed. A missing namespace, unlike a missing kind, is named.
		details := answer.Status().Details
		return details == nil || details.Name == ""
	}
	return meta.IsNoMatchError(err)
}

// IsNamespaced gives the scope of a kind, or assumed if the mapper does not know the kind, as on a fake client.
func (s *Store) IsNamespaced(kind schema.GroupVersionKind, assumed bool) (bool, error) {
	if known, found := s.namespaced.Load(kind); found { // the mapper's search costs more than comparing a small object
		return known.(bool), nil
	}
	mapping, err := s.client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		return assumed, nil
	} else if err != nil {
		return false, err
	}
	namespaced := mapping.Scope.Name() == meta.RESTScopeNameNamespace
	s.namespaced.Store(kind, namespaced)
	return namespaced, nil
}
