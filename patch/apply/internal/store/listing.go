package store

import (
	"context"
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
)

// This file holds the requests for an owner's list of children, and for the entries of that list.

// ReadListed returns the object with this key, and with the kind and Go type of like, or nil. A key that does not fit the
// kind's scope names no object. A client would refuse it on every pass, or read another.
func (s *Store) ReadListed(ctx context.Context, like client.Object, key client.ObjectKey, from Source) (client.Object, error) {
	kind, err := s.client.GroupVersionKindFor(like)
	if err != nil {
		return nil, err
	}
	hasNamespace := key.Namespace != ""
	if namespaced, err := s.IsNamespaced(kind, hasNamespace); err != nil || namespaced != hasNamespace {
		return nil, err
	}
	stored := &Object{Name: Name{kind, key}, store: s, goType: gotype.Indirect(reflect.TypeOf(like))}
	live, err := stored.Read(ctx, from)
	return live.Object, err
}

// PatchListing sets the finalizers and one annotation of this very version of the object. An empty value removes the annotation.
func (o *Object) PatchListing(ctx context.Context, version string, finalizers []string, key, value string) (client.Object, error) {
	annotations := map[string]*string{key: nil}
	if value != "" {
		annotations[key] = &value
	}
	body, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"resourceVersion": version, "finalizers": finalizers, "annotations": annotations},
	})
	if err != nil {
		return nil, err
	}
	return o.Patch(ctx, types.MergePatchType, body)
}
