package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// Handle reads and writes the object of one name, in one Go type. It is for one call.
type Handle struct {
	Name Name
	// DryRun is true for a dry-run client, or once the client has turned a write into a dry run.
	DryRun bool

	store     *Store
	goType    reflect.Type
	unwatched unwatched
}

// Handle returns the handle of the object with the kind, name and Go type of like, which must not be nil.
func (s *Store) Handle(like client.Object) (*Handle, error) {
	kind, err := s.client.GroupVersionKindFor(like)
	if err != nil {
		return nil, err
	}
	if like.GetName() == "" {
		return nil, errors.New("the object needs a name; with generateName it could not be found again")
	}
	return &Handle{Name: Name{kind, client.ObjectKeyFromObject(like)}, DryRun: s.IsDryRun, store: s, goType: gotype.Indirect(reflect.TypeOf(like))}, nil
}

// Blank returns an object that holds only its kind and name.
func (h *Handle) Blank() client.Object {
	obj := reflect.New(h.goType).Interface().(client.Object)
	obj.GetObjectKind().SetGroupVersionKind(h.Name.Kind)
	obj.SetNamespace(h.Name.Key.Namespace)
	obj.SetName(h.Name.Key.Name)
	return obj
}

// Decode returns a JSON object in h's Go type.
func (h *Handle) Decode(object jsondoc.Node) (client.Object, error) {
	obj := h.Blank()
	err := compare.Decode(obj, object)
	obj.GetObjectKind().SetGroupVersionKind(h.Name.Kind) // which the JSON of a typed object may lack
	return obj, err
}

// Untyped returns a handle of the same object as an Unstructured, which has every field that the server holds.
func (h *Handle) Untyped() *Handle {
	return &Handle{Name: h.Name, store: h.store, goType: reflect.TypeFor[unstructured.Unstructured]()}
}

// Named returns a handle of another object of the same kind and Go type.
func (h *Handle) Named(key client.ObjectKey) *Handle {
	return &Handle{Name: Name{h.Name.Kind, key}, store: h.store, goType: h.goType}
}

// InGoType returns an object that is untyped, or in h's Go type already, in that type.
func (h *Handle) InGoType(obj client.Object) (client.Object, error) {
	untyped, ok := obj.(*unstructured.Unstructured)
	if !ok || h.goType == reflect.TypeFor[unstructured.Unstructured]() {
		return obj, nil
	}
	text, err := encode.Append(nil, untyped, encode.Object)
	if err != nil {
		return nil, err
	}
	return h.Decode(jsondoc.MustParse(text))
}

// Source says where a read goes.
type Source bool

// The values of Source.
const (
	// Cache is the client's cache, if it has one.
	Cache Source = false
	// Server is the API server itself, past any cache.
	Server Source = true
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
		stands, err := h.store.tryCache(ctx, h.Name.Kind, func(ctx context.Context) (err error) {
			cached, err = h.Cached(ctx)
			return err
		})
		if err != nil || (stands && h.Trusts(cached)) {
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

// Trusts reports whether a cached object, or nil for none, shows all our writes.
func (h *Handle) Trusts(cached client.Object) bool {
	if cached != nil && cached.GetDeletionTimestamp() == nil && h.store.HasDeleted(cached) {
		return false
	}
	return h.store.freshness.Get(h.Name).trusts(cached)
}

// MayStillWrite reports whether a write of ours to an object has had no answer, and may land yet.
func (s *Store) MayStillWrite(kind kinds.Kind, key client.ObjectKey) bool {
	f := s.freshness.Get(Name{kind.WithVersion(""), key})
	return f.open > 0 || s.now().Unix() < f.doubtUntil
}

// HasDeleted reports whether the server has accepted a delete of ours for this very object.
func (s *Store) HasDeleted(obj client.Object) bool {
	_, deleted := s.deleted.Get(obj.GetUID())
	return deleted
}

// ReadOwner reads the owner of an object in a namespace past the cache, which may not hold its kind.
func (s *Store) ReadOwner(ctx context.Context, namespace string, ref metav1.OwnerReference) (client.Object, error) {
	// The client leaves out the namespace of a cluster-scoped kind.
	owner := blank(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), client.ObjectKey{Namespace: namespace, Name: ref.Name})
	return owner, s.getFromServer(ctx, owner)
}
