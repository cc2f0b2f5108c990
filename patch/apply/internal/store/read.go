package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
)

// Source says where a read goes.
type Source uint8

// The values of Source.
const (
	// Cache is the client's cache, if it has one.
	Cache Source = iota
	// Server is the API server itself, past any cache.
	Server
)

// Reading is a stored object, or nil for none, and where it came from.
type Reading struct {
	Object     client.Object
	FromServer bool
	// isUnserved is true if there is no object because the server has no such kind.
	isUnserved bool
}

// Read returns the stored object. It goes past the client's cache when asked to, when that cannot
// answer, and while it may not show our own last write. If that fails, so does Read: a
// verdict on the cached object could be "unchanged" while the server holds something else.
func (h *Handle) Read(ctx context.Context, from Source) (Reading, error) {
	if from == Cache {
		var cached client.Object
		answered, err := h.store.tryCache(ctx, h.Name.Kind, func(ctx context.Context) (err error) {
			cached, err = h.Cached(ctx)
			return err
		})
		if err != nil || (answered && h.Trusts(cached)) {
			return Reading{Object: cached}, err
		}
	}
	before, obj := h.store.freshness.Get(h.Name), h.Blank()
	if err := h.store.getFromServer(ctx, obj); apierrors.IsNotFound(err) {
		return Reading{FromServer: true, isUnserved: SaysUnserved(err)}, nil
	} else if err != nil {
		return Reading{}, fmt.Errorf("reading past the cache: %w", err)
	}
	h.store.freshness.Update(h.Name, func(f *freshness) { f.endRead(before, obj, h.store.now()) })
	return Reading{Object: obj, FromServer: true}, nil
}

// Cached returns what the client's own read gives, or nil, however far behind that is.
func (h *Handle) Cached(ctx context.Context) (client.Object, error) {
	obj := h.Blank()
	if err := h.store.client.Get(ctx, h.Name.Key, obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// ReadOwner reads the owner of an object in a namespace past the cache, which may not hold its kind.
func (s *Store) ReadOwner(ctx context.Context, namespace string, ref metav1.OwnerReference) (client.Object, error) {
	// The client leaves out the namespace of a cluster-scoped kind.
	key := client.ObjectKey{Namespace: namespace, Name: ref.Name}
	owner := blankUntyped(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), key)
	return owner, s.getFromServer(ctx, owner)
}

// ReadByKey returns the object with this key, and with the kind and Go type of like, or nil. It reads any
// version that is served. A key that does not fit the kind's scope names no object: a client would refuse it every
// time, or read another object.
func (s *Store) ReadByKey(
	ctx context.Context, like client.Object, key client.ObjectKey, from Source,
) (found client.Object, err error) {
	err = s.inServedVersion(like, func(kind schema.GroupVersionKind, like client.Object) error {
		hasNamespace := key.Namespace != ""
		if namespaced, err := s.IsNamespaced(kind, hasNamespace); err != nil || namespaced != hasNamespace {
			return err
		}
		handle := &Handle{Name: Name{kind, key}, store: s, goType: gotype.Indirect(reflect.TypeOf(like))}
		live, err := handle.Read(ctx, from)
		if live.isUnserved || SaysUnserved(err) {
			return s.noteUnserved(kind)
		}
		found = live.Object
		return err
	})
	return found, err
}

// getFromServer fills an object that holds only its name.
func (s *Store) getFromServer(ctx context.Context, obj client.Object) error {
	if s.reader != nil {
		return s.reader.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	}
	if metadata, ok := obj.(*metav1.PartialObjectMetadata); ok { // for which a client reads no subresource
		whole := blankUntyped(metadata.GroupVersionKind(), client.ObjectKeyFromObject(obj))
		if err := s.getFromServer(ctx, whole); err != nil {
			return err
		}
		return runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, metadata)
	}
	err := s.getAsSubresource(ctx, obj)
	if errors.Is(err, errors.ErrUnsupported) { // a fake client, which has no cache to read past
		return s.client.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	}
	return err
}

// getAsSubresource reads the subresource with no name, which is the object itself.
// Subresources are the only reads of a client.Client that never use its cache.
func (s *Store) getAsSubresource(ctx context.Context, obj client.Object) (err error) {
	// Depending on its version, controller-runtime's fake client panics or says so in words.
	defer func() {
		saysFake := err != nil && strings.Contains(err.Error(), "fakeSubResourceClient")
		if recover() != nil || saysFake {
			err = errors.ErrUnsupported
		}
	}()
	return s.client.SubResource("").Get(ctx, obj.DeepCopyObject().(client.Object), obj)
}
