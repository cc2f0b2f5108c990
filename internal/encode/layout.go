package encode

import (
	"encoding"
	"encoding/json"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// op says how values of a type are written.
type op uint8

const (
	opUnsupported op = iota
	opString
	opBool
	opInt32
	opInt64
	opOtherNumber
	opNumberText
	opBytes
	opPointer
	opInterface
	opStruct
	opSlice
	opArray
	opStringMap
	opQuantityMap
	opMap
	opQuantity
	opIntOrString
	opTime
	opUnstructured
	opJSONMarshaler
	opTextMarshaler
)

// layout is what has been learned from one Go type.
type layout struct {
	op        op
	kind      reflect.Kind
	typ       reflect.Type
	size      uintptr
	elem      *layout
	fields    []field // in key order
	hasIsZero bool
	// besideIsZero are the fields that an IsZero which comes from an embedded type cannot see.
	besideIsZero []field
}

type field struct {
	// Fields whose first word tells emptiness skip the general test.
	quick     quickTest
	omit      [modes]omission
	mayOmit   [modes]bool // false where the quick test has settled it
	offset    uintptr
	embedded  []uintptr // offsets of embedded pointers to follow first
	layout    *layout
	name, key string // key is `,"name":`
	quoted    bool
	managed   bool // ObjectMeta.ManagedFields
}

var (
	quantityType  = reflect.TypeFor[resource.Quantity]()
	jsonMarshaler = reflect.TypeFor[json.Marshaler]()
	textMarshaler = reflect.TypeFor[encoding.TextMarshaler]()

	knownTypes = map[reflect.Type]op{
		quantityType:                                 opQuantity,
		reflect.TypeFor[intstr.IntOrString]():        opIntOrString,
		reflect.TypeFor[metav1.Time]():               opTime,
		reflect.TypeFor[unstructured.Unstructured](): opUnstructured,
		reflect.TypeFor[json.Number]():               opNumberText,
	}

	layouts sync.Map // reflect.Type to *layout
)

func layoutOf(t reflect.Type) *layout {
	if l, ok := layouts.Load(t); ok {
		return l.(*layout)
	}
	l, _ := layouts.LoadOrStore(t, layoutBuilder{}.layout(t))
	return l.(*layout)
}

// layoutBuilder holds unfinished layouts, which recursive types refer back to.
type layoutBuilder map[reflect.Type]*layout

func (made layoutBuilder) layout(t reflect.Type) *layout {
	if l := made[t]; l != nil {
		return l
	}
	l := &layout{op: opFor(t), kind: t.Kind(), typ: t, size: t.Size(), hasIsZero: implements(t, isZeroerType)}
	made[t] = l
	switch l.op {
	case opPointer, opSlice, opArray, opMap:
		l.elem = made.layout(t.Elem())
	case opStruct:
		for _, f := range gotype.SortedFields(t) {
			l.fields = append(l.fields, made.field(t, f))
		}
	}
	if l.hasIsZero {
		for _, f := range fieldsBesideIsZero(t) {
			l.besideIsZero = append(l.besideIsZero, made.field(t, f))
		}
	}
	return l
}

func (made layoutBuilder) field(parent reflect.Type, f gotype.Field) field {
	out := field{
		layout:  made.layout(f.Type),
		omit:    omissions(f),
		name:    f.Name,
		key:     `,"` + jsondoc.Escape(f.Name) + `":`,
		quoted:  f.Quoted && !marshalsItself(gotype.Indirect(f.Type)),
		managed: f.Name == managedFields && f.Owner == reflect.TypeFor[metav1.ObjectMeta](),
	}
	for _, i := range f.Index {
		if parent.Kind() == reflect.Pointer {
			out.embedded, out.offset, parent = append(out.embedded, out.offset), 0, parent.Elem()
		}
		out.offset += parent.Field(i).Offset
		parent = parent.Field(i).Type
	}
	out.quick = quickTestFor(&out)
	settled := out.quick != noQuickTest && !out.layout.hasIsZero && out.layout.kind != reflect.Map
	for mode, when := range out.omit {
		out.mayOmit[mode] = when != 0 && (!settled || when&whenJSONZero != 0)
	}
	return out
}

// implements looks at both receivers. Pointers and interfaces are judged by what they hold.
func implements(t, iface reflect.Type) bool { return reflect.PointerTo(t).Implements(iface) }

func marshalsItself(t reflect.Type) bool {
	return implements(t, jsonMarshaler) || implements(t, textMarshaler)
}

func opFor(t reflect.Type) op {
	switch known, ok := knownTypes[t]; {
	case ok:
		return known
	case implements(t, jsonMarshaler):
		return opJSONMarshaler
	case implements(t, textMarshaler):
		return opTextMarshaler
	}
	switch t.Kind() {
	case reflect.String:
		return opString
	case reflect.Bool:
		return opBool
	case reflect.Int32:
		return opInt32
	case reflect.Int64:
		return opInt64
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Float32, reflect.Float64,
		reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		return opOtherNumber
	case reflect.Pointer:
		return opPointer
	case reflect.Interface:
		return opInterface
	case reflect.Struct:
		return opStruct
	case reflect.Array:
		return opArray
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 && !marshalsItself(t.Elem()) {
			return opBytes
		}
		return opSlice
	case reflect.Map:
		return opForMap(t)
	default:
		return opUnsupported
	}
}

func opForMap(t reflect.Type) op {
	key := reflect.Zero(t.Key())
	switch {
	case key.Kind() == reflect.String && t.Elem() == reflect.TypeFor[string]():
		return opStringMap
	case key.Kind() == reflect.String && t.Elem() == quantityType:
		return opQuantityMap
	case key.Kind() == reflect.String, key.CanInt(), key.CanUint(), t.Key().Implements(textMarshaler):
		return opMap
	default:
		return opUnsupported
	}
}
