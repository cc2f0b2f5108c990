package podhash

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// RecogniseDeployment returns what Deployment does, without building the dump.
// An adopted ReplicaSet's label is tested on every reconcile, and the dump alone
// would take longer than everything else in that search.
func RecogniseDeployment(t *corev1.PodTemplateSpec, collisionCount *int32) string {
	v := reflect.ValueOf(t).Elem()
	d := dumper{h: add(fnvStart, "("+v.Type().String()+")")}
	if d.value(v); d.gaveUp {
		return Deployment(t, collisionCount)
	}
	return d.h.label(collisionCount)
}

// jump hashes a fixed text in one step. FNV-1a's xor touches only the low byte of
// the state, and that byte never depends on the others, so the effect of any text
// is a multiplication plus a term that the low byte selects.
type jump struct {
	factor fnv
	terms  [256]fnv
}

func newJump(text string) jump {
	j := jump{factor: 1}
	for range len(text) {
		j.factor *= fnvPrime
	}
	for low := range fnv(len(j.terms)) {
		j.terms[low] = add(low, text) - low*j.factor
	}
	return j
}

// headings holds, for each struct type, the text that precedes each field's value.
var headings sync.Map // reflect.Type to []jump

func headingsOf(t reflect.Type) []jump {
	if known, ok := headings.Load(t); ok {
		return known.([]jump)
	}
	jumps := make([]jump, t.NumField())
	for i := range jumps {
		jumps[i] = newJump(strings.Repeat(" ", min(i, 1)) + t.Field(i).Name + ":(" + t.Field(i).Type.String() + ")")
	}
	headings.Store(t, jumps)
	return jumps
}

// dumper hashes the text that go-spew's %#v gives, for the kinds of value in a pod template.
type dumper struct {
	h      fnv
	gaveUp bool
}

func (d *dumper) write(text string) { d.h = add(d.h, text) }

func (d *dumper) value(v reflect.Value) {
	var digits [20]byte
	switch kind := v.Kind(); {
	case kind == reflect.String:
		d.write(v.String())
	case kind == reflect.Struct:
		d.write("{")
		jumps := headingsOf(v.Type())
		for i := range jumps {
			d.h = d.h*jumps[i].factor + jumps[i].terms[byte(d.h)]
			d.value(v.Field(i))
		}
		d.write("}")
	case (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) && v.IsNil():
		d.write("<nil>")
	case kind == reflect.Pointer:
		d.value(v.Elem())
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Pointer:
		d.list(v)
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		d.entries(v)
	case kind == reflect.Bool:
		d.write(strconv.FormatBool(v.Bool()))
	case v.CanInt():
		d.h = add(d.h, strconv.AppendInt(digits[:0], v.Int(), 10))
	case v.CanUint() && kind != reflect.Uintptr:
		d.h = add(d.h, strconv.AppendUint(digits[:0], v.Uint(), 10))
	default:
		d.gaveUp = true
	}
}

func (d *dumper) list(v reflect.Value) {
	d.write("[")
	for i := range v.Len() {
		if i > 0 {
			d.write(" ")
		}
		d.value(v.Index(i))
	}
	d.write("]")
}

func (d *dumper) entries(v reflect.Value) {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	d.write("map[")
	for i, key := range keys {
		if i > 0 {
			d.write(" ")
		}
		d.write(key.String())
		d.write(":")
		d.value(v.MapIndex(key))
	}
	d.write("]")
}
