// Package skip wraps a client so that it leaves out the server-side applies that would change nothing.
// Package noop judges a request, and package store says whether the cache may be believed.
package skip

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/openapi"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// Skipper holds what one wrapped client knows. It is safe for concurrent use.
type Skipper struct {
	inner client.Client
	kinds map[runtimeschema.GroupVersionKind]*kind
	// sweeps counts the calls of DeleteAllOf for each of kinds, in any version.
	sweeps   map[runtimeschema.GroupKind]*atomic.Uint64
	store    *store.Store
	schemas  *store.Schemas
	verdicts *store.Memories[verdict]
	habits   habits
	now      func() time.Time
}

// kind is one kind whose applies may be left out.
type kind struct {
	gvk runtimeschema.GroupVersionKind
	// goType is the struct that the cache holds it in, and linked describes that.
	goType reflect.Type
	linked func() *schema.Type
}

// New returns a Skipper for these kinds. Documents may be nil.
func New(inner client.Client, kinds []client.Object, documents openapi.Client) (*Skipper, error) {
	s := &Skipper{
		inner: inner, kinds: map[runtimeschema.GroupVersionKind]*kind{},
		sweeps: map[runtimeschema.GroupKind]*atomic.Uint64{},
		store:  store.New(inner, nil, "", time.Now), verdicts: store.NewMemories[verdict](), now: time.Now,
		// This resolver is given no scheme, so that no schema comes from a Go type.
		schemas: store.NewSchemas(documents, &compare.Comparer{Kinds: new(schema.Resolver)}, time.Now),
	}
	for i, obj := range kinds {
		k, err := newKind(inner, obj)
		if err != nil {
			return nil, fmt.Errorf("SkipConfig.Kinds[%d]: %w", i, err)
		}
		s.kinds[k.gvk], s.sweeps[k.gvk.GroupKind()] = k, new(atomic.Uint64)
	}
	return s, nil
}

func newKind(c client.Client, obj client.Object) (*kind, error) {
	if _, partial := obj.(*metav1.PartialObjectMetadata); partial || gotype.IsNil(obj) {
		const need = "a whole object such as &appsv1.Deployment{}, neither nil nor metadata alone"
		return nil, fmt.Errorf("got %T, but need %s", obj, need)
	}
	gvk, err := c.GroupVersionKindFor(obj)
	k := &kind{gvk: gvk, goType: gotype.Indirect(reflect.TypeOf(obj))}
	k.linked = sync.OnceValue(func() *schema.Type { return schema.Linked(k.goType) })
	if _, isUnstructured := obj.(runtime.Unstructured); isUnstructured {
		k.goType, k.linked = reflect.TypeFor[unstructured.Unstructured](), func() *schema.Type { return schema.Any }
	}
	return k, err
}

// named returns an object of the cache's Go type that holds only a name.
func (k *kind) named(key client.ObjectKey) client.Object {
	return store.Blank(k.goType, store.Name{Kind: k.gvk, Key: key})
}

// rootOf returns what is known of a kind. It fetches a custom kind's schema only where that can be used.
func (s *Skipper) rootOf(ctx context.Context, k *kind) *schema.Root {
	like, resolver := new(unstructured.Unstructured), new(schema.Resolver)
	like.SetGroupVersionKind(k.gvk)
	if k.linked() == schema.Any {
		resolver = s.schemas.For(ctx, k.gvk, like).Comparer.Kinds
	}
	return resolver.RootOf(like)
}
