// Package gotype tells how encoding/json sees a Go struct, and whether Kubernetes defines it.
package gotype

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// Field is a struct field that has a JSON name.
type Field struct {
	Name  string
	Index []int // as for reflect.Value.FieldByIndex
	Type  reflect.Type
	Owner reflect.Type // the struct that declares it
	Tag   reflect.StructTag

	OmitEmpty, OmitZero, Quoted bool

	named bool // the tag gives the name
}

var builtInPrefixes = []string{
	"k8s.io/api/",
	"k8s.io/apimachinery/pkg/apis/",
	"k8s.io/apiextensions-apiserver/pkg/apis/",
	"k8s.io/kube-aggregator/pkg/apis/",
}

// BuiltInName returns a short name such as "core/v1.Pod", or "" for a type that
// Kubernetes does not define.
func BuiltInName(t reflect.Type) string {
	if pkg := builtInPackage(t); pkg != "" {
		return pkg + "." + t.Name()
	}
	return ""
}

// IsBuiltIn reports whether Kubernetes defines t.
func IsBuiltIn(t reflect.Type) bool { return builtInPackage(t) != "" }

func builtInPackage(t reflect.Type) string {
	for _, prefix := range builtInPrefixes {
		if pkg, ok := strings.CutPrefix(t.PkgPath(), prefix); ok {
			return pkg
		}
	}
	return ""
}

// Indirect returns what t points to, or t if it is no pointer.
func Indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// IsNil reports whether value is nil or a nil pointer.
func IsNil(value any) bool {
	v := reflect.ValueOf(value)
	isNilPointer := v.Kind() == reflect.Pointer && v.IsNil()
	return !v.IsValid() || isNilPointer
}

// SortedFields lists the JSON fields of a struct by name. Embedded structs are
// flattened. Of fields with one name the shallowest wins, then a tagged one, and
// a tie hides them all.
func SortedFields(t reflect.Type) []Field {
	all := collect(t, nil, []reflect.Type{t})
	slices.SortFunc(all, func(a, b Field) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), a.rank()-b.rank())
	})
	var fields []Field
	for i, f := range all {
		beaten := i > 0 && all[i-1].Name == f.Name
		tied := i+1 < len(all) && all[i+1].Name == f.Name && all[i+1].rank() == f.rank()
		if !beaten && !tied {
			fields = append(fields, f)
		}
	}
	return fields
}

func (f Field) rank() int {
	if f.named {
		return 2 * len(f.Index)
	}
	return 2*len(f.Index) + 1
}

func collect(t reflect.Type, index []int, within []reflect.Type) (fields []Field) {
	for i := range t.NumField() {
		declared := t.Field(i)
		tag := declared.Tag.Get("json")
		inner := Indirect(declared.Type)
		embedsStruct := declared.Anonymous && inner.Kind() == reflect.Struct
		if visible := declared.IsExported() || embedsStruct; tag == "-" || !visible {
			continue
		}
		options := strings.Split(tag, ",")
		name, options := options[0], options[1:]
		if strings.ContainsFunc(name, isInvalidInName) {
			name = ""
		}
		at := append(slices.Clone(index), i)
		if embedsStruct && name == "" {
			if !slices.Contains(within, inner) {
				fields = append(fields, collect(inner, at, append(within, inner))...)
			}
			continue
		}
		fields = append(fields, Field{
			Name: cmp.Or(name, declared.Name), Index: at, Type: declared.Type, Owner: t, Tag: declared.Tag,
			OmitEmpty: slices.Contains(options, "omitempty"),
			OmitZero:  slices.Contains(options, "omitzero"),
			Quoted:    slices.Contains(options, "string") && (inner.Kind() <= reflect.Float64 || inner.Kind() == reflect.String),
			named:     name != "",
		})
	}
	return fields
}

func isInvalidInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
}
