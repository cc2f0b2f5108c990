package schema

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// ErrKindMismatch is the error for two objects that cannot be compared.
var ErrKindMismatch = errors.New("objects are of different kinds")

// Resolver finds the Root for objects. The zero value knows the built-in kinds and
// any Go type. Once configured, it is safe for concurrent use.
type Resolver struct {
	// Schemes give Go types to unstructured kinds, and kinds to Go types.
	Schemes []*runtime.Scheme

	crds    []crdVersion
	goKinds sync.Map // reflect.Type to *Identity
	roots   sync.Map // Identity to *Root
}

// Identity is all that a Root depends on.
type Identity struct {
	TypeMeta
	goType    reflect.Type // nil when unstructured
	liveTyped bool
	// builtIn is the Root of a built-in kind's own Go type, which settles everything.
	builtIn *Root
}

// AddCRD teaches r a CustomResourceDefinition. It keeps the node.
func (r *Resolver) AddCRD(crd jsondoc.Node) error {
	versions, err := readCRD(crd)
	r.crds = append(versions, r.crds...)
	return err
}

// AddOpenAPI teaches r the custom kinds in an OpenAPI v3 document. It keeps the node.
// A CRD outranks a document, since it says more.
func (r *Resolver) AddOpenAPI(document jsondoc.Node) error {
	versions, err := readOpenAPI(document)
	r.crds = append(r.crds, versions...)
	return err
}

// Clone returns a Resolver that can be taught more than r.
func (r *Resolver) Clone() *Resolver {
	return &Resolver{Schemes: slices.Clip(r.Schemes), crds: slices.Clip(r.crds)}
}

// Resolve returns the Root that a live object, a, shares with a desired one, b.
func (r *Resolver) Resolve(a, b Identity) (*Root, error) {
	if differ(a.goType, b.goType) || differ(a.Kind, b.Kind) || differ(a.APIVersion, b.APIVersion) {
		return nil, fmt.Errorf("%w: %s and %s", ErrKindMismatch, a, b)
	}
	if a.builtIn != nil || b.builtIn != nil {
		return cmp.Or(a.builtIn, b.builtIn), nil
	}
	id := Identity{
		TypeMeta:  TypeMeta{cmp.Or(a.APIVersion, b.APIVersion), cmp.Or(a.Kind, b.Kind)},
		goType:    cmp.Or(a.goType, b.goType),
		liveTyped: a.goType != nil,
	}
	known := builtins()
	mayBeBuiltIn := id.goType == nil || isBuiltInKind(id.goType)
	if root := known.byKind[id.TypeMeta]; root != nil && mayBeBuiltIn {
		return root, nil
	}
	if root, ok := r.roots.Load(id); ok {
		return root.(*Root), nil
	}
	root, learned := r.build(known, id)
	if learned { // so the cache grows with Go types and CRDs, not with the input
		r.roots.Store(id, root)
	}
	return root, nil
}

// RootOf returns the Root of one non-nil object.
func (r *Resolver) RootOf(obj runtime.Object) *Root {
	id := r.Identify(obj)
	root, _ := r.Resolve(id, id) // an object agrees with itself
	return root
}

func differ[T comparable](a, b T) bool {
	var missing T
	return a != b && a != missing && b != missing
}

func (id Identity) String() string {
	if id.goType != nil && id.APIVersion == "" {
		return id.goType.String()
	}
	return id.TypeMeta.String()
}

// Typed reports whether the object has a Go type of its own.
func (id Identity) Typed() bool { return id.goType != nil }

// GoName returns the name of the object's Go type, which by convention is its kind, or "" if it has none.
func (id Identity) GoName() string {
	if id.goType == nil {
		return ""
	}
	return id.goType.Name()
}

func isBuiltInKind(t reflect.Type) bool {
	return gotype.IsBuiltIn(t) && !strings.HasPrefix(t.PkgPath(), "k8s.io/apimachinery/")
}

// Identify tells what a non-nil object says about its kind.
func (r *Resolver) Identify(obj runtime.Object) Identity {
	if u, ok := obj.(runtime.Unstructured); ok {
		content := u.UnstructuredContent()
		apiVersion, _ := content["apiVersion"].(string)
		kind, _ := content["kind"].(string)
		return Identity{TypeMeta: TypeMeta{apiVersion, kind}}
	}
	t := gotype.Indirect(reflect.TypeOf(obj))
	cached, ok := r.goKinds.Load(t)
	if !ok {
		cached, _ = r.goKinds.LoadOrStore(t, r.identityOf(t, obj))
	}
	id := *cached.(*Identity)
	if id.APIVersion == "" {
		if gvk := obj.GetObjectKind().GroupVersionKind(); gvk.Kind != "" {
			id.APIVersion, id.Kind = gvk.ToAPIVersionAndKind()
		}
	}
	return id
}

// identityOf tells the kind from the Go type alone, since typed clients clear TypeMeta.
func (r *Resolver) identityOf(t reflect.Type, obj runtime.Object) *Identity {
	if root := builtins().byName[gotype.BuiltInName(t)]; root != nil {
		return &Identity{TypeMeta: root.TypeMeta, goType: t, builtIn: linkedRoot(root, t)}
	}
	return &Identity{TypeMeta: r.kindOf(t, obj), goType: t}
}

func (r *Resolver) kindOf(t reflect.Type, obj runtime.Object) TypeMeta {
	for _, scheme := range r.Schemes {
		if kinds, _, err := scheme.ObjectKinds(obj); err == nil && len(kinds) == 1 && !gotype.IsBuiltIn(t) {
			return TypeMeta{kinds[0].GroupVersion().String(), kinds[0].Kind}
		}
	}
	if isBuiltInKind(t) {
		return TypeMeta{Kind: t.Name()}
	}
	if t.Kind() == reflect.Struct {
		// A wrapper around a Secret must be as careful with its values.
		if f, ok := t.FieldByName("Secret"); ok && f.Anonymous && gotype.IsBuiltIn(gotype.Indirect(f.Type)) {
			return TypeMeta{"v1", "Secret"}
		}
	}
	return TypeMeta{}
}

func (r *Resolver) build(known *catalog, id Identity) (root *Root, learned bool) {
	goType := id.goType
	for _, scheme := range r.Schemes {
		t := scheme.AllKnownTypes()[id.GroupVersionKind()]
		if goType == nil && t != nil && !reflect.PointerTo(t).Implements(reflect.TypeFor[runtime.Unstructured]()) {
			goType = t
		}
	}
	root = &Root{TypeMeta: id.TypeMeta, Type: Any}
	if goType != nil {
		root.BuiltIn = isBuiltInKind(goType)
		root.Type = goReader{known, root.BuiltIn, !id.liveTyped, map[reflect.Type]*Type{}}.read(goType)
	} else if stable := known.byGroup[id.unversioned()]; stable != nil {
		root.Type, root.BuiltIn = stable.Type, true
	}
	root.LacksConditions = lacksConditions(root.Type, func(t *Type) bool { return t.Kind == Struct })
	crd := r.crdFor(id)
	if crd != nil && !root.BuiltIn {
		root.TypeMeta, root.FromCRD, root.KnowsDefaults = crd.TypeMeta, true, true
		root.Type = fromOpenAPI(crd.schema, r.storedSchema(crd), root.Type)
		root.StatusRules = statusRulesOf(crd.schema)
		hiddenByGoType := root.LacksConditions && id.liveTyped
		root.LacksConditions = hiddenByGoType || lacksConditions(root.Type, func(t *Type) bool { return t.Closed })
	}
	learned = goType != nil || root.FromCRD
	if learned {
		root.Type = known.asRoot(root.Type, root.FromCRD && crd.comparesStatus)
	} else if !root.BuiltIn {
		root.Type = known.schemaless
	}
	if root.BuiltIn && id.liveTyped { // it may hold structs of the table, such as a pod template
		root.Type = root.Type.patchedAs(Linked(goType))
	}
	return root, learned
}

// storedSchema returns the schema of the version in which v's objects are stored, whose
// defaults the server fills in on every read. An OpenAPI document does not say which
// that is, so there another version stands in for it.
func (r *Resolver) storedSchema(v *crdVersion) (schema jsondoc.Node) {
	for _, other := range r.crds {
		if other.unversioned() != v.unversioned() {
			continue
		}
		if other.storage {
			return other.schema
		}
		if other.TypeMeta != v.TypeMeta {
			schema = schema.Or(other.schema)
		}
	}
	return schema
}

// crdFor finds the CRD version of a kind. A Go type whose kind nothing states is
// looked up by its name, in the version its package is named for or else the
// stored one, provided that only one group has such a kind.
func (r *Resolver) crdFor(id Identity) *crdVersion {
	if i := slices.IndexFunc(r.crds, func(v crdVersion) bool { return v.TypeMeta == id.TypeMeta }); i >= 0 {
		return &r.crds[i]
	}
	if id.APIVersion != "" || id.goType == nil {
		return nil
	}
	var stored, named, previous *crdVersion
	for i := range r.crds {
		v := &r.crds[i]
		if v.Kind != id.goType.Name() {
			continue
		}
		if previous != nil && previous.unversioned() != v.unversioned() {
			return nil
		}
		previous = v
		if path.Base(v.APIVersion) == path.Base(id.goType.PkgPath()) {
			named = cmp.Or(named, v)
		} else if v.storage {
			stored = cmp.Or(stored, v)
		}
	}
	return cmp.Or(named, stored)
}
