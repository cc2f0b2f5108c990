package encode

import (
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Contradict reports whether a and b both set some field to different values, or
// have a list or a map of different sizes. No default can make such values equal, so
// this settles most unequal pairs without encoding them. False settles nothing.
// T must not be a recursive type.
func Contradict[T any](a, b *T) bool {
	return planFor(reflect.TypeFor[T]()).contradict(pointee(reflect.ValueOf(a)), pointee(reflect.ValueOf(b)))
}

func (p *plan) contradict(a, b ref) bool {
	switch p.op {
	case opString:
		return bothSetAndDiffer[string](a, b)
	case opInt32:
		return bothSetAndDiffer[int32](a, b)
	case opInt64:
		return bothSetAndDiffer[int64](a, b)
	case opIntOrString:
		x, y := load[intstr.IntOrString](a), load[intstr.IntOrString](b)
		return x != y && x.String() != y.String() && !p.isZero(a) && !p.isZero(b)
	case opBool:
		return load[bool](a) != load[bool](b) // no default is true
	case opStringMap:
		return !maps.Equal(load[map[string]string](a), load[map[string]string](b))
	case opQuantityMap:
		return !maps.EqualFunc(load[map[string]quantity](a), load[map[string]quantity](b), sameWhenRounded)
	case opPointer:
		a, b = a.deref(), b.deref()
		return !a.isNil() && !b.isNil() && p.elem.contradict(a, b)
	case opSlice:
		x, n := a.slice()
		y, m := b.slice()
		for i := range uintptr(min(n, m)) {
			if p.elem.contradict(x.at(i*p.elem.size), y.at(i*p.elem.size)) {
				return true
			}
		}
		return n != m
	case opStruct:
		for i := range p.fields {
			if f := &p.fields[i]; f.embedded == nil && f.plan.contradict(a.at(f.offset), b.at(f.offset)) {
				return true
			}
		}
	}
	return false
}

func bothSetAndDiffer[T comparable](a, b ref) bool {
	var zero T
	x, y := load[T](a), load[T](b)
	return x != y && x != zero && y != zero
}

func sameWhenRounded(a, b quantity) bool {
	a.RoundUp(resource.Milli)
	b.RoundUp(resource.Milli)
	return a.Cmp(b) == 0
}
