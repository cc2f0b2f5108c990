package encode

import (
	"cmp"
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// leaf writes the types that have a JSON form of their own.
func (e *encoder) leaf(buf []byte, l *layout, r ref) ([]byte, error) {
	switch l.op {
	case opQuantity:
		q := load[quantity](r) // String caches its result in the receiver
		return e.quantity(buf, &q), nil
	case opIntOrString:
		return e.intOrString(buf, load[intstr.IntOrString](r))
	case opTime:
		t := load[metav1.Time](r).Time
		if t.IsZero() {
			return append(buf, "null"...), nil
		}
		return append(t.UTC().AppendFormat(append(buf, '"'), time.RFC3339), '"'), nil
	case opBytes:
		return appendBytes(buf, load[[]byte](r))
	case opUnstructured:
		if content := load[unstructured.Unstructured](r).Object; content != nil {
			return e.dynamicMap(buf, content, notMetadata)
		}
		return append(buf, "{}"...), nil
	case opNumberText:
		return jsondoc.AppendNumber(buf, cmp.Or(load[string](r), "0"))
	case opOtherNumber:
		return appendNumber(buf, r.pointer(l.typ).Elem())
	case opTextMarshaler:
		text, err := r.pointer(l.typ).Interface().(encoding.TextMarshaler).MarshalText()
		if err != nil {
			return buf, fmt.Errorf("%s.MarshalText: %w", l.typ, err)
		}
		return e.string(buf, string(text))
	default:
		return e.marshaled(buf, l, r)
	}
}

func (e *encoder) marshaled(buf []byte, l *layout, r ref) ([]byte, error) {
	text, err := r.pointer(l.typ).Interface().(json.Marshaler).MarshalJSON()
	if err != nil {
		return buf, fmt.Errorf("%s.MarshalJSON: %w", l.typ, err)
	}
	arena := jsondoc.NewArena()
	defer arena.Release()
	parse := arena.Doc().Parse
	if e.mode == Object {
		parse = arena.Doc().ParseWithNulls
	}
	value, err := parse(text)
	if err != nil {
		return buf, err
	}
	if room := jsondoc.MaxDepth - e.depth; len(text) > 2*room && deeperThan(value, room) {
		return buf, errTooDeep
	}
	if value.First().Exists() {
		e.doc = nil
	}
	return append(buf, value.Raw()...), nil
}

func deeperThan(n jsondoc.Node, levels int) bool {
	for child := range n.Children {
		if deeperThan(child, levels-1) {
			return true
		}
	}
	return n.Kind() >= jsondoc.List && levels <= 0
}

func (e *encoder) intOrString(buf []byte, v intstr.IntOrString) ([]byte, error) {
	switch v.Type {
	case intstr.Int:
		return strconv.AppendInt(buf, int64(v.IntVal), 10), nil
	case intstr.String:
		return e.string(buf, v.StrVal)
	default:
		return buf, errors.New("IntOrString is neither an int nor a string")
	}
}

func appendBytes(buf, data []byte) ([]byte, error) {
	if data == nil {
		return append(buf, "null"...), nil
	}
	if len(buf)+base64.StdEncoding.EncodedLen(len(data)) > jsondoc.MaxSize {
		return buf, jsondoc.ErrTooLarge
	}
	return append(base64.StdEncoding.AppendEncode(append(buf, '"'), data), '"'), nil
}

func appendNumber(buf []byte, v reflect.Value) ([]byte, error) {
	switch {
	case v.CanInt():
		return strconv.AppendInt(buf, v.Int(), 10), nil
	case v.CanUint():
		return strconv.AppendUint(buf, v.Uint(), 10), nil
	default:
		return jsondoc.AppendFloat(buf, v.Float(), v.Type().Bits())
	}
}
