package schema

import (
	"encoding"
	"encoding/json"
	"reflect"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// goLeaves names the leaf for Go types whose JSON form is not their structure.
var goLeaves = map[string]string{
	"k8s.io/apimachinery/pkg/api/resource.Quantity":   "quantity",
	"k8s.io/apimachinery/pkg/util/intstr.IntOrString": "intorstring",
	"k8s.io/apimachinery/pkg/apis/meta/v1.Duration":   "duration",
	"k8s.io/apimachinery/pkg/apis/meta/v1.Time":       "time",
	"k8s.io/apimachinery/pkg/apis/meta/v1.MicroTime":  "microtime",
}

// sentZeros is what a typed live object shows for a missing field that is not
// tagged optional, which is as good as a default.
var sentZeros = map[reflect.Kind]jsondoc.Node{
	reflect.String: literal(`""`), reflect.Bool: literal(`false`), reflect.Struct: literal(`{}`),
	reflect.Int: literal(`0`), reflect.Int32: literal(`0`), reflect.Int64: literal(`0`),
}

// LeafName returns builtin.txt's name for a Go type without members, or "" for
// pointers, structs, maps and lists.
func LeafName(t reflect.Type) string {
	methods := reflect.PointerTo(t)
	switch name, known := goLeaves[t.PkgPath()+"."+t.Name()]; {
	case known:
		return name
	case t.Kind() == reflect.Interface, methods.Implements(reflect.TypeFor[json.Marshaler]()):
		return "opaque"
	case methods.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return "string"
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "bytes"
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Struct, reflect.Map, reflect.Slice, reflect.Array:
		return ""
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "bool"
	case reflect.Float32, reflect.Float64:
		return "float"
	default:
		return "int"
	}
}

// goReader derives types from Go types.
type goReader struct {
	catalog *catalog
	// builtIn is set for a built-in kind that the catalog lacks, such as a beta one.
	builtIn bool
	// zerosVisible is set when the live object is unstructured, and so shows the
	// zeros that a custom resource stores.
	zerosVisible bool
	seen         map[reflect.Type]*Type
}

// Linked describes a Go type as it is compiled in, with no field added from the tables.
func Linked(t reflect.Type) *Type {
	return goReader{catalog: builtins(), seen: map[reflect.Type]*Type{}}.read(t)
}

// WithDefaults describes a Go type whose built-in structs are as a server has them, defaults included.
func WithDefaults(t reflect.Type) *Type {
	return goReader{catalog: builtins(), builtIn: true, seen: map[reflect.Type]*Type{}}.read(t)
}

func (r goReader) read(t reflect.Type) *Type {
	t = gotype.Indirect(t)
	if known := r.seen[t]; known != nil {
		return known
	}
	if known := r.catalog.structs[gotype.BuiltInName(t)]; known != nil && r.builtIn {
		return known
	}
	switch name := LeafName(t); {
	case name == "opaque" && !r.builtIn:
		return Any
	case name != "":
		return leaves[name]
	}
	// The type is registered before its parts are read, since they may refer back to it.
	out := new(Type)
	r.seen[t] = out
	null := NullMayStay
	if r.builtIn {
		null = NullIsZero
	}
	switch t.Kind() {
	case reflect.Pointer: // to a pointer, which no API type has
	case reflect.Struct:
		r.readStruct(out, t)
	case reflect.Map:
		*out = *container(Map, Any, null)
		out.Elem.Type = r.read(t.Elem())
	default:
		// A field's patch tags copy its list type, possibly before the items are read.
		// The copy shares Elem, so it gets them too.
		*out = *container(List, Any, null)
		out.Elem.Type = r.read(t.Elem())
	}
	return out
}

func (r goReader) readStruct(out *Type, t reflect.Type) {
	out.Kind, out.Zero, out.Fields = Struct, jsondoc.EmptyObject, map[string]*Field{}
	model := r.catalog.structs[gotype.BuiltInName(t)]
	out.Indivisible = r.builtIn
	if model != nil {
		out.OneOf, out.Switches, out.Indivisible = model.OneOf, model.Switches, model.Indivisible
	}
	for _, declared := range gotype.SortedFields(t) {
		f := r.readField(declared)
		if owner := r.catalog.structs[gotype.BuiltInName(declared.Owner)]; owner != nil {
			f.borrow(owner.Field(f.Key))
		} else if model != nil {
			f.borrow(model.Field(f.Key))
		}
		out.Fields[f.Key] = f
	}
}

func (r goReader) readField(declared gotype.Field) *Field {
	kind := declared.Type.Kind()
	pointer := kind == reflect.Pointer
	f := &Field{Key: jsondoc.Escape(declared.Name), Type: r.read(declared.Type), Whole: pointer}
	f.setPatchTags(declared.Tag.Get("patchStrategy"), declared.Tag.Get("patchMergeKey"))
	if f.Type.Keyed() {
		f.Type.Ordered = !f.Type.Set
	}
	if r.builtIn {
		f.ZeroIsUnset = !pointer
		return f
	}
	optional := declared.OmitZero || declared.OmitEmpty
	// To encoding/json no struct is empty. Our encoder leaves out those of built-in types all the same.
	canBeEmpty := kind != reflect.Struct || gotype.IsBuiltIn(declared.Owner)
	omitsEmpty := declared.OmitEmpty && canBeEmpty
	dropsZero := declared.OmitZero || omitsEmpty
	f.Required = !optional // as CRD generators read the tag
	f.ZeroMayVanish = !pointer && dropsZero
	f.ZeroIsUnset = f.ZeroMayVanish && !r.zerosVisible
	if zero, ok := sentZeros[kind]; ok && !dropsZero && !r.zerosVisible {
		f.Default = constant(zero)
	}
	if optional && r.zerosVisible {
		f.Null = NullMayStay // the Go type never writes this null, so someone meant it
	}
	canBeNil := pointer || kind == reflect.Map || kind == reflect.Slice
	f.sendsNil = !optional && !r.zerosVisible && canBeNil
	return f
}

// borrow gives a field of a built-in struct inside a custom resource its list
// keys. The server's defaults and rewrites do not reach there.
func (f *Field) borrow(model *Field) {
	if model.Type.Keyed() && f.Type.Kind == List {
		f.Type = f.Type.clone()
		f.Type.ListRules = model.Type.ListRules
	}
	if f.Key == fieldpath.Protocol { // a key, which generated CRDs default too
		f.Default = model.Default
	}
}
