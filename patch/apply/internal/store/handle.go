package store

import (
	"errors"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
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
	name, goType := Name{kind, client.ObjectKeyFromObject(like)}, gotype.Indirect(reflect.TypeOf(like))
	return &Handle{Name: name, DryRun: s.IsDryRun, store: s, goType: goType}, nil
}

// Blank returns an object that holds only its kind and name.
func (h *Handle) Blank() client.Object { return Blank(h.goType, h.Name) }

// Blank returns an object of a struct type that holds only its kind and name.
func Blank(goType reflect.Type, name Name) client.Object {
	obj := reflect.New(goType).Interface().(client.Object)
	obj.GetObjectKind().SetGroupVersionKind(name.Kind)
	obj.SetNamespace(name.Key.Namespace)
	obj.SetName(name.Key.Name)
	return obj
}

var untypedType = reflect.TypeFor[unstructured.Unstructured]()

func blankUntyped(kind schema.GroupVersionKind, key client.ObjectKey) *unstructured.Unstructured {
	return Blank(untypedType, Name{kind, key}).(*unstructured.Unstructured)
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
	return &Handle{Name: h.Name, store: h.store, goType: untypedType}
}

// Named returns a handle of another object of the same kind and Go type.
func (h *Handle) Named(key client.ObjectKey) *Handle {
	return &Handle{Name: Name{h.Name.Kind, key}, store: h.store, goType: h.goType}
}

// InGoType returns an object that is untyped, or in h's Go type already, in that type.
func (h *Handle) InGoType(obj client.Object) (client.Object, error) {
	untyped, ok := obj.(*unstructured.Unstructured)
	if !ok || h.goType == untypedType {
		return obj, nil
	}
	text, err := encode.Append(nil, untyped, encode.Object)
	if err != nil {
		return nil, err
	}
	return h.Decode(jsondoc.MustParse(text))
}
