package encode

import (
	"reflect"
	"unsafe"
)

// ref is the address of a Go value whose type the holder knows from a layout.
// This file holds all of the module's unsafe code. Nothing is written through a ref.
type ref struct{ p unsafe.Pointer }

// refOf returns the address of v's value, or of a copy when v is not addressable.
func refOf(v reflect.Value) ref {
	if !v.CanAddr() {
		held := reflect.New(v.Type()).Elem()
		held.Set(v)
		v = held
	}
	return ref{v.Addr().UnsafePointer()}
}

// pointee returns the address that the pointer v holds.
func pointee(v reflect.Value) ref { return ref{v.UnsafePointer()} }

// load reads the value at r, which must be laid out as a T.
func load[T any](r ref) T { return *(*T)(r.p) }

func (r ref) isNil() bool { return r.p == nil }

// at returns the address of a field or array element inside the value at r.
func (r ref) at(offset uintptr) ref { return ref{unsafe.Add(r.p, offset)} }

// deref follows the pointer at r.
func (r ref) deref() ref { return ref{*(*unsafe.Pointer)(r.p)} }

// slice returns the first element and the length of the slice at r.
func (r ref) slice() (ref, int) {
	header := (*struct {
		data     unsafe.Pointer
		len, cap int
	})(r.p)
	return ref{header.data}, header.len
}

// pointer returns r as a reflected *t.
func (r ref) pointer(t reflect.Type) reflect.Value { return reflect.NewAt(t, r.p) }
