package encode

import (
	"reflect"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
)

// A struct that embeds a type with IsZero gets that method too, but the method knows nothing of the struct's other
// fields. Taking its word would leave those out, and two values that differ would get one hash.

// fieldsBesideIsZero returns the fields of t that the IsZero of a type embedded in it cannot see.
func fieldsBesideIsZero(t reflect.Type) []gotype.Field {
	embedded := embeddedWithIsZero(t, nil)
	if embedded == nil {
		return nil
	}
	if !marshalsItself(t) {
		return slices.DeleteFunc(gotype.SortedFields(t), func(f gotype.Field) bool {
			return len(f.Index) >= len(embedded) && slices.Equal(f.Index[:len(embedded)], embedded)
		})
	}
	// Its marshal method may read any field, whatever the tag.
	var fields []gotype.Field
	for depth, next := range embedded {
		for i := range t.NumField() {
			if i != next {
				index := append(slices.Clone(embedded[:depth]), i)
				fields = append(fields, gotype.Field{Index: index, Type: t.Field(i).Type, Owner: t})
			}
		}
		t = gotype.Indirect(t.Field(next).Type)
	}
	return fields
}

// embeddedWithIsZero returns the index path to the innermost embedded type that t can get IsZero from, or nil.
// Of several it takes the nearest, as Go does. Outer lists the types on the way to t.
func embeddedWithIsZero(t reflect.Type, outer []reflect.Type) (nearest []int) {
	if t.Kind() != reflect.Struct || slices.Contains(outer, t) {
		return nil
	}
	for i := range t.NumField() {
		f := t.Field(i)
		hasIsZero := f.Type.Implements(isZeroerType) || implements(f.Type, isZeroerType)
		if !f.Anonymous || !hasIsZero {
			continue
		}
		path := append([]int{i}, embeddedWithIsZero(gotype.Indirect(f.Type), append(outer, t))...)
		if nearest == nil || len(path) < len(nearest) {
			nearest = path
		}
	}
	return nearest
}
