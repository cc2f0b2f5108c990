package store

import (
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
)

// This file knows which kinds the cluster serves, in which versions, and whether they have namespaces.

// IsUnserved reports whether a request has found, within the last minute, that the cluster does not serve a kind.
func (s *Store) IsUnserved(kind schema.GroupVersionKind) bool {
	_, unserved := s.unserved.Get(kind)
	return unserved
}

// noteUnserved remembers for a minute that a kind is not served, since finding that out costs requests. It also looks
// up the kind's other versions. An error means that objects of the kind may exist in a version that we do not know.
func (s *Store) noteUnserved(kind schema.GroupVersionKind) error {
	mappings, err := s.currentMappings(kind.GroupKind())
	if err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("looking for a version that is served: %w", err)
	}
	var others []schema.GroupVersionKind
	for _, mapping := range mappings {
		others = append(others, mapping.GroupVersionKind)
	}
	s.unserved.Set(kind, others, time.Minute)
	return nil
}

// currentMappings also finds a version that was added after the program started. controller-runtime's
// mapper asks the server again only for a group that it does not know, and then learns about all groups.
func (s *Store) currentMappings(kind schema.GroupKind) ([]*meta.RESTMapping, error) {
	mapper := s.client.RESTMapper()
	if _, err := mapper.RESTMappings(kind); err != nil {
		return nil, err
	}
	if _, err := mapper.RESTMappings(unknownKind); err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	return mapper.RESTMappings(kind)
}

var unknownKind = schema.GroupKind{Group: "objectmatcher.invalid", Kind: "Unknown"}

// inServedVersion calls read with like. If the cluster does not serve that version of the kind, it tries
// the others, or the objects of the kind would never be found again. Read must call noteUnserved if it finds
// that its version is not served.
func (s *Store) inServedVersion(like client.Object, read func(schema.GroupVersionKind, client.Object) error) error {
	given, err := s.client.GroupVersionKindFor(like)
	if err != nil {
		return err
	}
	if !s.IsUnserved(given) {
		err := read(given, like)
		if !s.IsUnserved(given) {
			return err
		}
	}
	known, _ := s.unserved.Get(given)
	others, _ := known.([]schema.GroupVersionKind)
	for _, kind := range others {
		if s.IsUnserved(kind) {
			continue
		}
		err := read(kind, s.blankOf(kind))
		if !s.IsUnserved(kind) {
			return err
		}
	}
	return nil
}

// blankOf prefers a Go type of the client's, since a client caches those by default.
func (s *Store) blankOf(kind schema.GroupVersionKind) client.Object {
	typed, _ := s.client.Scheme().New(kind)
	if obj, ok := typed.(client.Object); ok {
		obj.GetObjectKind().SetGroupVersionKind(kind)
		return obj
	}
	return blankUntyped(kind, client.ObjectKey{})
}

// NoteServed forgets that a kind was not served.
func (s *Store) NoteServed(kind schema.GroupVersionKind) {
	if s.IsUnserved(kind) {
		s.unserved.Delete(kind)
	}
}

// SaysUnserved reports whether a request failed because the cluster does not serve its kind in that version.
func SaysUnserved(err error) bool {
	// The mapper never forgets a CRD that was removed. A missing object or namespace, unlike a missing kind, is named.
	return meta.IsNoMatchError(err) || (apierrors.IsNotFound(err) && !refusal.NamesObject(err))
}

// AssumeNamespaced is the answer that most callers of IsNamespaced want for an unknown kind.
const AssumeNamespaced = true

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
