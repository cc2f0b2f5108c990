package encode

import (
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Contradict reports whether a and b differ in a way that no default can mend, where
// defaulted holds the JSON name of every field that may get one. That settles most
// unequal pairs without encoding them. False settles nothing. T must not be a recursive type.
func Contradict[T any](a, b *T, defaulted map[string]bool) bool {
	return planFor(reflect.TypeFor[T]()).contradict(pointee(reflect.ValueOf(a)), pointee(reflect.ValueOf(b)), defaulted)
}

func (p *plan) contradict(a, b ref, defaulted map[string]bool) bool {
	switch p.op {
	case opString:
		return load[string](a) != load[string](b)
	case opInt32:
		return load[int32](a) != load[int32](b)
	case opInt64:
		return load[int64](a) != load[int64](b)
	case opBool:
		return load[bool](a) != load[bool](b)
	case opIntOrString:
		x, y := load[intstr.IntOrString](a), load[intstr.IntOrString](b)
		return x != y && x.String() != y.String()
	case opStringMap:
		return !maps.Equal(load[map[string]string](a), load[map[string]string](b))
	case opQuantityMap:
		return !maps.EqualFunc(load[map[string]quantity](a), load[map[string]quantity](b), sameWhenRounded)
	case opPointer:
		if a, b = a.deref(), b.deref(); a.isNil() || b.isNil() {
			return a != b && p.elem.op != opTime && p.elem.op != opJSONMarshaler // those may be null
		}
		return p.elem.contradict(a, b, defaulted)
	case opSlice:
		x, n := a.slice()
		y, m := b.slice()
		for i := range uintptr(min(n, m)) {
			if p.elem.contradict(x.at(i*p.elem.size), y.at(i*p.elem.size), defaulted) {
				return true
			}
		}
		return n != m
	case opStruct:
		for i := range p.fields {
			f := &p.fields[i]
			x, y := a.at(f.offset), b.at(f.offset)
			if f.embedded != nil || !f.plan.contradict(x, y, defaulted) {
				continue
			}
			if bothSet := !f.plan.isZero(x) && !f.plan.isZero(y); bothSet || !defaulted[f.name] {
				return true
			}
		}
	}
	return false
}

func sameWhenRounded(a, b quantity) bool {
	a.RoundUp(resource.Milli)
	b.RoundUp(resource.Milli)
	return a.Cmp(b) == 0
}
