package podtemplate

import (
	"errors"
	"reflect"
	"sync"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// holder describes a Go type that may have pod templates inside it.
type holder struct {
	// linked has the fields that are compiled in, and defaulted the server's defaults.
	linked, defaulted *schema.Type
}

var holders sync.Map // reflect.Type to holder

func holderOf[T any]() holder {
	t := reflect.TypeFor[T]()
	h, known := holders.Load(t)
	if !known {
		h, _ = holders.LoadOrStore(t, holder{schema.Linked(t), schema.WithDefaults(t)})
	}
	return h.(holder)
}

// StoredIn is Stored for any value: it is by value, with the pod templates inside it defaulted.
func StoredIn[T any](arena *jsondoc.Arena, value *T) ([]byte, error) {
	text, err := encode.Parse(arena, value, encode.ByValue)
	if err != nil {
		return nil, err
	}
	n := normaliser{w: arena.Writer(), asServer: true}
	n.value(holderOf[T]().defaulted, text)
	return n.w.Buf, nil
}

// DecodeAll decodes JSON into a T, and fails if that would lose a field.
func DecodeAll[T any](text jsondoc.Node) (*T, error) {
	var s search
	if err := s.visit(holderOf[T]().linked, text); err != nil {
		return nil, err
	}
	for _, field := range s.found {
		// The workload controllers store a template as a patch that replaces it.
		if string(field.Value.Key()) != "$patch" {
			return nil, errors.New("the Go type lacks " + field.Path)
		}
	}
	value := new(T)
	return value, utiljson.Unmarshal(text.Raw(), value)
}
