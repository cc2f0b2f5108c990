package podtemplate

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Unknown is a field of a template that the linked k8s.io/api lacks.
type Unknown struct {
	Path  string
	Value jsondoc.Node
}

var linked = sync.OnceValue(func() *schema.Type { return schema.Linked(reflect.TypeFor[corev1.PodTemplateSpec]()) })

// Decode converts a template from JSON, and lists the fields that this loses.
func Decode(template jsondoc.Node) (*corev1.PodTemplateSpec, []Unknown, error) {
	if template.Kind() != jsondoc.Object {
		return nil, nil, errors.New("the pod template is not a map")
	}
	unknown, err := UnknownFields(template)
	if err != nil {
		return nil, nil, err
	}
	typed := new(corev1.PodTemplateSpec)
	if err := utiljson.Unmarshal(template.Raw(), typed); err != nil {
		return nil, nil, err
	}
	return typed, unknown, nil
}

// UnknownFields lists what the linked types cannot hold. It fails for a quantity
// that is malformed, or so extreme that decoding it would not finish.
func UnknownFields(template jsondoc.Node) ([]Unknown, error) {
	var s search
	err := s.visit(linked(), template)
	return s.found, err
}

type search struct {
	path  []jsondoc.Node // members and items, from the top
	index []int
	found []Unknown
}

func (s *search) visit(t *schema.Type, value jsondoc.Node) error {
	if t.Kind == schema.Quantity {
		if _, ok := schema.ParseQuantity(value); !ok {
			return fmt.Errorf("%s: %s is not a quantity", s.here(), value.Raw())
		}
	}
	if t.Kind < schema.Struct {
		return nil
	}
	for i, child := 0, value.First(); child.Exists(); i, child = i+1, child.Next() {
		s.path, s.index = append(s.path, child), append(s.index, i)
		inner := t.Item()
		if value.Kind() == jsondoc.Object {
			f := t.Member(child.Key())
			if inner = f.Type; !f.Known() {
				s.found = append(s.found, Unknown{s.here(), child})
			}
		}
		if err := s.visit(inner, child); err != nil {
			return err
		}
		s.path, s.index = s.path[:len(s.path)-1], s.index[:len(s.index)-1]
	}
	return nil
}

func (s *search) here() string {
	var path strings.Builder
	for i, step := range s.path {
		if step.Key() == nil {
			path.WriteString("[" + strconv.Itoa(s.index[i]) + "]")
		} else {
			path.WriteString(jsondoc.MemberStep(step.Name()))
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

// In returns the pod template of a workload, a rollout, a CronJob or a PodTemplate, or the zero Node.
func In(object jsondoc.Node) jsondoc.Node {
	switch spec := object.Get("spec"); object.Get("kind").Text() {
	case "PodTemplate":
		return object.Get("template")
	case "CronJob":
		return spec.Get("jobTemplate").Get("spec").Get("template")
	default:
		return spec.Get("template")
	}
}

// Paths returns the path of each field.
func Paths(fields []Unknown) []string {
	paths := make([]string, len(fields))
	for i, field := range fields {
		paths[i] = field.Path
	}
	return paths
}
