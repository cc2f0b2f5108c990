package cli

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/diff"
	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
	"github.com/objectmatcher/objectmatcher/patch"
)

// The command is built with the oldest supported Go types, which lack some template
// fields. It carries those through the typed API in this annotation, as a JSON object
// from path to defaulted value. Templates are then equal only if they are equal in
// full, and no label can match on a partial view.
const unknownFieldsKey = "objectmatcher/unknown-fields"

func carryUnknown(typed *corev1.PodTemplateSpec, template jsondoc.Node) error {
	arena := jsondoc.NewArena()
	defer arena.Release()
	unknown, err := podtemplate.UnknownFields(arena.Index(podtemplate.StoredJSON(arena, template)))
	if err != nil || len(unknown) == 0 {
		return err
	}
	values := map[string]any{}
	for _, field := range unknown {
		values[field.Path] = field.Value.Value()
	}
	text, err := encode.Append(nil, values, encode.Canonical)
	metav1.SetMetaDataAnnotation(&typed.ObjectMeta, unknownFieldsKey, string(text))
	return err
}

// expandUnknown replaces a change of the carrying annotation with changes of its fields.
func expandUnknown(changes []patch.Change) (expanded []patch.Change) {
	fields := func(value any) jsondoc.Node {
		text, _ := value.(string)
		object, _ := jsondoc.Parse([]byte(text)) // missing where there was no annotation
		return object
	}
	for _, change := range changes {
		if change.Path != "metadata.annotations"+jsondoc.MemberStep(unknownFieldsKey) {
			expanded = append(expanded, change)
			continue
		}
		for j := jsondoc.NewJoin(fields(change.Old), fields(change.New)); j.Next(); {
			if !j.A.Equal(j.B) {
				op := patch.Op(diff.Change{Old: j.A, New: j.B}.Op())
				expanded = append(expanded, patch.Change{Path: cmp.Or(j.A, j.B).Name(), Op: op, Old: j.A.Value(), New: j.B.Value()})
			}
		}
	}
	return expanded
}
