// Package podtemplate puts pod templates in forms that can be compared as bytes.
package podtemplate

import (
	"reflect"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// hashLabels are added by controllers, and say nothing about the pods.
var hashLabels = []string{"pod-template-hash", "rollouts-pod-template-hash"}

// Type describes a pod template.
func Type() *schema.Type { return schema.BuiltIn("core/v1.PodTemplateSpec") }

// Root describes a pod template as a document of its own.
func Root() *schema.Root { return &schema.Root{Type: Type(), BuiltIn: true} }

// Stored returns t as a server would store it: defaulted, with quantities by value
// and without hash labels. The text is the arena's.
func Stored(arena *jsondoc.Arena, t *corev1.PodTemplateSpec) ([]byte, error) {
	template, err := encode.Parse(arena, t, encode.ByValue)
	if err != nil {
		return nil, err
	}
	return StoredJSON(arena, template), nil
}

// StoredJSON is Stored for a template in JSON, which may have fields that the linked types lack.
func StoredJSON(arena *jsondoc.Arena, template jsondoc.Node) []byte {
	n := normaliser{w: arena.Writer(), asServer: true, labels: template.Get("metadata").Get("labels")}
	n.object(linkedType(), template)
	return n.w.Buf
}

// linkedType adds to Type the fields of a newer k8s.io/api. A typed template has their zeros dropped and their
// quantities by value, so the same must be done to JSON, or a set would not match its own digest.
var linkedType = sync.OnceValue(func() *schema.Type { return Type().CompletedBy(reflect.TypeFor[corev1.PodTemplateSpec]()) })

// ByValue returns what canonical.MarshalByValue gives for a template in JSON once
// it is decoded into the newest supported Go types.
func ByValue(template jsondoc.Node) []byte {
	n := normaliser{w: new(jsondoc.Writer)}
	n.object(Type(), template)
	return n.w.Buf
}

type normaliser struct {
	w        *jsondoc.Writer
	asServer bool
	labels   jsondoc.Node // the template's own, from which hash labels are dropped
}

// object writes an object, and reports whether it has any member.
func (n *normaliser) object(t *schema.Type, object jsondoc.Node) bool {
	var defaulted []*schema.Field
	if n.asServer {
		defaulted = t.Defaulted
	}
	n.w.Open('{')
	for m := range object.Children {
		key := m.Key()
		for ; len(defaulted) > 0 && defaulted[0].Key < string(key); defaulted = defaulted[1:] {
			n.member(defaulted[0], []byte(defaulted[0].Key), defaulted[0].Default(object))
		}
		f := t.Member(key)
		getsDefault := n.asServer && f.Default != nil && (f.Unset(m) || f.ServerIgnores(object))
		switch {
		case getsDefault:
			continue // its default is written with the next member
		case len(defaulted) > 0 && defaulted[0].Key == string(key):
			defaulted = defaulted[1:]
		case object == n.labels && slices.Contains(hashLabels, string(key)):
			continue
		}
		n.member(f, key, m)
	}
	for _, f := range defaulted {
		n.member(f, []byte(f.Key), f.Default(object))
	}
	return n.w.Close('}')
}

func (n *normaliser) member(f *schema.Field, key []byte, value jsondoc.Node) {
	if saysNothing := !value.Exists() || (value.Kind() != jsondoc.Object && f.Unset(value)); saysNothing {
		return
	}
	mark := n.w.Mark()
	n.w.Key(key)
	if !n.value(f.Type, value) && f.ZeroIsUnset {
		n.w.Rewind(mark)
	}
}

// value writes a value, and reports false for an empty object.
func (n *normaliser) value(t *schema.Type, value jsondoc.Node) bool {
	switch kind := value.Kind(); {
	case t.Kind == schema.Scalar || t.Kind == schema.Float || t.Kind == schema.Unknown || t.Kind == schema.Opaque:
		n.w.Value(value)
	case kind == jsondoc.Object:
		return n.object(t, value)
	case kind == jsondoc.List:
		n.w.Open('[')
		for item := range value.Children {
			n.value(t.Item(), item)
		}
		n.w.Close(']')
	default:
		n.leaf(t, value)
	}
	return true
}

func (n *normaliser) leaf(t *schema.Type, value jsondoc.Node) {
	switch t.Kind {
	case schema.Quantity, schema.MilliQuantity:
		if q, ok := schema.ParseQuantity(value); ok {
			if n.asServer && t.Kind == schema.MilliQuantity {
				q.RoundUp(resource.Milli)
			}
			var scratch [32]byte
			n.w.Literal(string(encode.AppendQuantityValue(scratch[:0], &q)))
			return
		}
	case schema.Time:
		if at, err := time.Parse(time.RFC3339, value.Text()); err == nil {
			n.w.String(at.UTC().Format(time.RFC3339))
			return
		}
	}
	n.w.Value(value)
}
