package encode

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
)

// omission is the set of conditions under which a struct field is left out.
type omission uint8

const (
	whenZero      omission = 1 << iota // as the canonical format defines zero
	whenJSONEmpty                      // as encoding/json reads omitempty
	whenJSONZero                       // as encoding/json reads omitzero
)

type isZeroer interface{ IsZero() bool }

var isZeroerType = reflect.TypeFor[isZeroer]()

func omissions(f gotype.Field) (omit [modes]omission) {
	omit[ByValue] = whenZero
	if f.OmitEmpty || f.OmitZero {
		omit[Canonical] = whenZero
	}
	if gotype.IsBuiltIn(f.Owner) {
		omit[Object] = omit[Canonical]
		return omit
	}
	if f.OmitEmpty {
		omit[Object] |= whenJSONEmpty
	}
	if f.OmitZero {
		omit[Object] |= whenJSONZero
	}
	return omit
}

// quickTest names the common fields that every mode leaves out on one comparison.
type quickTest uint8

const (
	noQuickTest quickTest = iota
	skipNilWord
	skipEmptyString
	skipEmptySlice
	skipFalse
)

func quickTestFor(f *field) quickTest {
	optional := f.omit[Object]&(whenZero|whenJSONEmpty) != 0
	switch op := f.layout.op; {
	case f.embedded != nil:
		return noQuickTest
	case op == opPointer, op == opStringMap, op == opQuantityMap:
		return skipNilWord
	case optional && op == opString:
		return skipEmptyString
	case optional && op == opSlice:
		return skipEmptySlice
	case optional && op == opBool:
		return skipFalse
	default:
		return noQuickTest
	}
}

// locate returns the field's address in the struct at r, or nil behind a nil embedded pointer.
func (f *field) locate(r ref) ref {
	for _, offset := range f.embedded {
		r = r.at(offset).deref()
		if r.isNil() {
			return r
		}
	}
	return r.at(f.offset)
}

func (l *layout) omitted(r ref, when omission) bool {
	switch {
	case when&whenZero != 0 && l.isZero(r):
		return true
	case when&whenJSONEmpty != 0 && isJSONEmpty(r.pointer(l.typ).Elem()):
		return true
	default:
		return when&whenJSONZero != 0 && l.isJSONZero(r)
	}
}

func (l *layout) isZero(r ref) bool {
	switch l.op {
	case opQuantity:
		q := load[resource.Quantity](r)
		return q.IsZero()
	case opTime:
		return load[metav1.Time](r).Time.IsZero()
	case opIntOrString:
		v := load[intstr.IntOrString](r)
		return v.Type == intstr.Int && v.IntVal == 0
	}
	return l.holdsNothing(r) || l.callsItselfZero(r)
}

func (l *layout) callsItselfZero(r ref) bool {
	return l.hasIsZero && areZero(l.besideIsZero, r) && r.pointer(l.typ).Interface().(isZeroer).IsZero()
}

// areZero reports whether these fields of the struct at r are all zero.
func areZero(fields []field, r ref) bool {
	for i := range fields {
		f := &fields[i]
		if at := f.locate(r); !at.isNil() && !f.layout.isZero(at) {
			return false
		}
	}
	return true
}

func (l *layout) holdsNothing(r ref) bool {
	switch l.op {
	case opString:
		return load[string](r) == ""
	case opBool:
		return !load[bool](r)
	case opInt32:
		return load[int32](r) == 0
	case opInt64:
		return load[int64](r) == 0
	case opPointer:
		return r.deref().isNil()
	case opSlice, opBytes:
		_, n := r.slice()
		return n == 0
	case opStringMap:
		return len(load[map[string]string](r)) == 0
	case opQuantityMap:
		return len(load[map[string]resource.Quantity](r)) == 0
	case opStruct:
		return areZero(l.fields, r)
	default:
		return reflectsNothing(r.pointer(l.typ).Elem())
	}
}

// reflectsNothing is holdsNothing for types whose inside has no layout.
func reflectsNothing(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if !reflectsNothing(v.Field(i)) {
				return false
			}
		}
		return true
	case reflect.Array:
		return v.IsZero()
	default:
		return isJSONEmpty(v)
	}
}

func isJSONEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Array, reflect.Map, reflect.Slice, reflect.String:
		return v.Len() == 0
	case reflect.Struct:
		return false
	default:
		return v.IsZero()
	}
}

func (l *layout) isJSONZero(r ref) bool {
	v := r.pointer(l.typ)
	if l.hasIsZero {
		return v.Interface().(isZeroer).IsZero()
	}
	v = v.Elem()
	if v.IsZero() {
		return true
	}
	held, ok := v.Interface().(isZeroer)
	return ok && l.typ.Implements(isZeroerType) && held.IsZero()
}
