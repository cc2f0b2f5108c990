// Package randobj makes seeded random API values for tests. Values come from small
// pools, so that keys collide and lists overlap. They need not be valid.
package randobj

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Source makes values.
type Source struct {
	*rand.Rand
	// Density is the chance that a struct field is set.
	Density float64
}

// New returns a Source.
func New(seed uint64) *Source { return &Source{rand.New(rand.NewPCG(seed, 0)), 0.4} }

// Pick returns one of the choices.
func Pick[T any](s *Source, choices ...T) T { return choices[s.IntN(len(choices))] }

var images = []string{
	"", "web", "web:1", "web:latest", "Web", "host:5000/web", "host:5000/web:latest", "Host/web", "a_b.c/web", "a//b", "web:", "web@sha256:12",
	"web@sha256:" + strings.Repeat("0", 64), "web:latest@sha256:" + strings.Repeat("0", 64), strings.Repeat("a", 64), strings.Repeat("g", 250),
}

// pools holds the strings for fields whose values steer defaults or rules.
var pools = map[string][]string{
	"protocol":       {"", "TCP", "UDP"},
	"image":          images,
	"reference":      images,
	"type":           {"", "Container", "RollingUpdate", "Recreate", "NodePort", "ClusterIP", "ExternalName"},
	"kind":           {"", "User", "Group", "ServiceAccount"},
	"allocationMode": {"", "ExactCount", "All"},
}

// Fill sets *target to a random value.
func (s *Source) Fill(target any) { s.fill(reflect.ValueOf(target).Elem(), "", 0) }

// Mutate refills or clears one random part of *target, or shuffles a list in it.
func (s *Source) Mutate(target any) {
	var parts []func()
	walk(reflect.ValueOf(target).Elem(), func(name string, v reflect.Value) {
		parts = append(parts, func() {
			switch choice := s.IntN(4); {
			case choice == 0:
				v.SetZero()
			case choice == 1 && v.Kind() == reflect.Slice:
				s.Shuffle(v.Len(), reflect.Swapper(v.Interface()))
			default:
				s.fill(v, name, 4)
			}
		})
	})
	Pick(s, parts...)()
}

// walk visits every JSON field that v reaches through structs, pointers and lists.
func walk(v reflect.Value, visit func(name string, field reflect.Value)) {
	switch {
	case schema.LeafName(v.Type()) != "":
	case v.Kind() == reflect.Pointer && !v.IsNil():
		walk(v.Elem(), visit)
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	case v.Kind() == reflect.Struct:
		for _, f := range settable(v.Type()) {
			visit(f.Name, v.FieldByIndex(f.Index))
			walk(v.FieldByIndex(f.Index), visit)
		}
	}
}

func settable(t reflect.Type) []gotype.Field {
	cached, ok := fields.Load(t)
	if !ok {
		cached, _ = fields.LoadOrStore(t, slices.DeleteFunc(gotype.SortedFields(t), func(f gotype.Field) bool {
			return f.Name == "managedFields" || f.Owner == reflect.TypeFor[metav1.TypeMeta]()
		}))
	}
	return cached.([]gotype.Field)
}

var fields sync.Map // reflect.Type to []gotype.Field

func (s *Source) fill(v reflect.Value, name string, depth int) {
	v.SetZero()
	if leaf := s.leaf(v.Type(), name); leaf != nil {
		v.Set(reflect.ValueOf(leaf).Convert(v.Type()))
		return
	}
	if depth > 14 || schema.LeafName(v.Type()) != "" {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if schema.LeafName(v.Type().Elem()) != "opaque" {
			v.Set(reflect.New(v.Type().Elem()))
			s.fill(v.Elem(), name, depth+1)
		}
	case reflect.Slice:
		n := s.IntN(4)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			s.fill(v.Index(i), name, depth+1)
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range s.IntN(3) {
			entry := reflect.New(v.Type().Elem()).Elem()
			s.fill(entry, "", depth+4)
			v.SetMapIndex(reflect.ValueOf(Pick(s, "cpu", "b", "example.com/c")).Convert(v.Type().Key()), entry)
		}
	case reflect.Struct:
		all := settable(v.Type())
		for _, f := range all {
			// Wide structs are thinned out, and so are recursive ones.
			chance := s.Density * min(1, 12/float64(len(all)))
			if f.Name == "name" || f.Name == "spec" || f.Name == "template" || f.Name == "containers" {
				chance = 0.95
			}
			if s.Float64() < chance {
				s.fill(v.FieldByIndex(f.Index), f.Name, depth+1)
			}
		}
	}
}

func (s *Source) leaf(t reflect.Type, name string) any {
	switch leaf := schema.LeafName(t); {
	case leaf == "quantity":
		return resource.MustParse(Pick(s, "0", "1", "1000m", "2", "1Gi", "1073741824", "1G", "0.0001", "1m", "0.5Gi"))
	case leaf == "intorstring":
		return Pick(s, intstr.FromInt32(0), intstr.FromInt32(80), intstr.FromString("80"), intstr.FromString("http"))
	case leaf == "time":
		return metav1.NewTime(time.Unix(1e9+s.Int64N(3), 0).UTC())
	case leaf == "bytes":
		return []byte(Pick(s, "", "a", "b"))
	case !slices.Contains([]string{"string", "bool", "int", "float"}, leaf):
		return nil
	case t.Kind() == reflect.Bool:
		return s.IntN(2) == 0
	case t.Kind() != reflect.String:
		return s.IntN(4)
	case pools[name] != nil:
		return Pick(s, pools[name]...)
	default:
		return Pick(s, "", "a", "b", "c", "d", "e", `é "<\`)
	}
}
