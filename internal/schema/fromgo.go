package schema

import (
	"encoding"
	"encoding/json"
	"reflect"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// goLeaves names the leaf for Go types whose JSON form is not their structure.
var goLeaves = map[string]string{
	"k8s.io/apimachinery/pkg/api/resource.Quantity":   "quantity",
	"k8s.io/apimachinery/pkg/util/intstr.IntOrString": "intorstring",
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
		return "scalar"
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "bytes"
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Struct, reflect.Map, reflect.Slice, reflect.Array:
		return ""
	default:
		return "scalar"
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

func (r goReader) read(t reflect.Type) *Type {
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
	out := new(Type)
	r.seen[t] = out
	switch t.Kind() {
	case reflect.Pointer:
		out = r.read(t.Elem())
		r.seen[t] = out
	case reflect.Struct:
		r.readStruct(out, t)
	case reflect.Map:
		*out = *container(Map, r.read(t.Elem()))
	default:
		*out = *container(List, r.read(t.Elem()))
	}
	return out
}

func (r goReader) readStruct(out *Type, t reflect.Type) {
	out.Kind, out.Fields = Struct, map[string]*Field{}
	model := r.catalog.structs[gotype.BuiltInName(t)]
	if model != nil {
		out.OneOf, out.Switches = model.OneOf, model.Switches
	}
	for _, declared := range gotype.SortedFields(t) {
		pointer := declared.Type.Kind() == reflect.Pointer
		f := &Field{Key: jsondoc.Escape(declared.Name), Type: r.read(declared.Type), Whole: pointer}
		dropsZero := declared.OmitZero || declared.OmitEmpty && (declared.Type.Kind() != reflect.Struct || gotype.IsBuiltIn(declared.Owner))
		f.ZeroIsUnset = !pointer && (r.builtIn || dropsZero && !r.zerosVisible)
		if zero, ok := sentZeros[declared.Type.Kind()]; ok && !dropsZero && !r.zerosVisible && !r.builtIn {
			f.Default = constant(zero)
		}
		f.setPatchTags(declared.Tag.Get("patchStrategy"), declared.Tag.Get("patchMergeKey"))
		if f.Type.Keyed() {
			f.Type.Ordered = !f.Type.Set
		}
		if owner := r.catalog.structs[gotype.BuiltInName(declared.Owner)]; owner != nil {
			f.borrow(owner.Field(f.Key))
		} else if model != nil {
			f.borrow(model.Field(f.Key))
		}
		out.Fields[f.Key] = f
	}
}

// borrow gives a field of a built-in struct inside a custom resource its list
// keys. The server's defaults and rewrites do not reach there.
func (f *Field) borrow(model *Field) {
	if model.Type.Keyed() && f.Type.Kind == List {
		f.Type = f.Type.clone()
		f.Type.ListRules = model.Type.ListRules
	}
	if f.Key == "protocol" { // a key, which generated CRDs default too
		f.Default = model.Default
	}
}
