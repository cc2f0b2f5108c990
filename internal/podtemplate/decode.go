package podtemplate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	err := s.visit(holderOf[corev1.PodTemplateSpec]().linked, template)
	return s.found, err
}

// NewerFields returns an object from the path of each field that the linked types lack
// to its value as a server would store it. It returns the zero Node if there is none.
func NewerFields(template jsondoc.Node) jsondoc.Node {
	if unknown, _ := UnknownFields(template); len(unknown) == 0 {
		return jsondoc.Node{} // and a default that is newer than the types is no field of the template's
	}
	arena := jsondoc.NewArena()
	defer arena.Release()
	unknown, _ := UnknownFields(arena.Index(StoredJSON(arena, template))) // a bad quantity is for Decode to refuse
	slices.SortFunc(unknown, func(a, b Unknown) int { return strings.Compare(a.Path, b.Path) })
	var w jsondoc.Writer
	w.Open('{')
	for _, field := range unknown {
		w.Name(field.Path)
		w.Value(field.Value)
	}
	if !w.Close('}') {
		return jsondoc.Node{}
	}
	return jsondoc.MustParse(w.Buf)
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
			inner = f.Type
			if !f.Known() {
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

// Paths returns the path of each field.
func Paths(fields []Unknown) []string {
	paths := make([]string, len(fields))
	for i, field := range fields {
		paths[i] = field.Path
	}
	return paths
}
