package schema

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// Unset reports whether value is missing, or a zero that is not stored in f.
func (f *Field) Unset(value jsondoc.Node) bool {
	return !value.Exists() || f.isUnstoredZero(value)
}

func (f *Field) isUnstoredZero(value jsondoc.Node) bool { return f.ZeroIsUnset && f.Type.isZero(value) }

// Vanishes reports whether value is a zero that counts as equal to a missing field,
// though not to another value.
func (f *Field) Vanishes(value jsondoc.Node) bool { return f.ZeroMayVanish && f.Type.isZero(value) }

func (t *Type) isZero(value jsondoc.Node) bool {
	switch t.Kind {
	case Struct:
		for m := range value.Children {
			if !t.Member(m.Key()).Unset(m) {
				return false
			}
		}
		return value.Kind() == jsondoc.Object
	case Map, List:
		return value.IsEmpty()
	case Quantity, MilliQuantity:
		q, ok := ParseQuantity(value)
		return ok && q.IsZero()
	case IntOrString:
		return value.Is("0") || value.Is(`""`)
	case Time, MicroTime:
		parsed, err := time.Parse(time.RFC3339, value.Text())
		isZeroTime := err == nil && parsed.IsZero()
		return value.IsBlank() || isZeroTime
	case Opaque, Unknown:
		return false
	default:
		return value.IsBlank()
	}
}

// Stores reports whether live is what the server makes of the scalar sent.
func (t *Type) Stores(sent, live jsondoc.Node) bool {
	switch t.Kind {
	case Quantity, MilliQuantity:
		a, okA := ParseQuantity(sent)
		b, okB := ParseQuantity(live)
		if okA && okB && t.Kind == MilliQuantity && a.Cmp(b) != 0 {
			a.RoundUp(resource.Milli)
		}
		return okA && okB && a.Cmp(b) == 0
	case Float:
		a, errA := strconv.ParseFloat(string(sent.Raw()), 64)
		b, errB := strconv.ParseFloat(string(live.Raw()), 64)
		return errA == nil && errB == nil && a == b
	case Duration:
		a, errA := time.ParseDuration(sent.Text())
		b, errB := time.ParseDuration(live.Text())
		return errA == nil && errB == nil && a == b
	case Bytes:
		if live.Kind() != jsondoc.String {
			return false
		}
		a, errA := base64.StdEncoding.DecodeString(sent.Text())
		b, errB := base64.StdEncoding.DecodeString(live.Text())
		return errA == nil && errB == nil && bytes.Equal(a, b)
	case Time, MicroTime:
		precision := time.Second
		if t.Kind == MicroTime {
			precision = time.Microsecond
		}
		a, errA := time.Parse(time.RFC3339, sent.Text())
		b, errB := time.Parse(time.RFC3339, live.Text())
		return errA == nil && errB == nil && a.Truncate(precision).Equal(b.Truncate(precision))
	default:
		return sent.Equal(live)
	}
}

// ParseQuantity reads a string or a number as a quantity. It refuses exponents
// and lengths so large that arithmetic on them would not finish.
func ParseQuantity(value jsondoc.Node) (resource.Quantity, bool) {
	text := strings.TrimSpace(value.Text())
	exponent := strings.IndexAny(text, "eE")
	if hugeExponent := exponent >= 0 && len(text)-exponent > len("e-999"); hugeExponent || len(text) > 128 {
		return resource.Quantity{}, false
	}
	q, err := resource.ParseQuantity(text)
	return q, err == nil
}
