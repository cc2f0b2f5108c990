package secret

import (
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Placeholder stands in for a value that is left out. It is valid base64, so the
// object still decodes.
const Placeholder = "redacted"

// Redact returns the value at path in a Secret, or with no path the Secret itself, with
// only what is known to be harmless: the names of fields, empty strings, and the values
// that the schema has a place for outside data and stringData. So a password is hidden
// even under a misspelled or misplaced key.
func Redact(path schema.Path, value jsondoc.Node) jsondoc.Node {
	f := &schema.Field{Type: secretType()}
	for _, step := range path {
		if step.List != nil {
			f = f.Type.Element()
		} else {
			f = member(f.Type, step.Key)
		}
	}
	var w jsondoc.Writer
	redact(&w, f, value)
	return jsondoc.MustParse(w.Buf)
}

func secretType() *schema.Type { return schema.KindNamed("v1", "Secret").Type }

// member takes data and stringData for unknown fields, in which nothing is harmless.
func member(t *schema.Type, key []byte) *schema.Field {
	if t == secretType() {
		if string(key) == data || string(key) == stringData {
			t = schema.Any
		}
	}
	return t.Member(key)
}

func redact(w *jsondoc.Writer, f *schema.Field, value jsondoc.Node) {
	harmless := f.Type.Kind == schema.Scalar || f.Type.Kind == schema.Time
	switch kind := value.Kind(); {
	case kind == jsondoc.Object:
		w.Open('{')
		for m := range value.Children {
			w.Key(m.Key())
			redact(w, member(f.Type, m.Key()), m)
		}
		w.Close('}')
	case kind == jsondoc.List:
		w.Open('[')
		for item := range value.Children {
			redact(w, f.Type.Element(), item)
		}
		w.Close(']')
	case kind <= jsondoc.Null || value.Is(`""`), harmless && (!f.Annotation || !isSnapshot(value)):
		w.Value(value)
	default:
		w.String(Placeholder)
	}
}

// isSnapshot recognises an annotation that may hold a copy of the object, under
// any tool's key: JSON, or base64 of JSON, of a zip or of gzip.
func isSnapshot(value jsondoc.Node) bool {
	text := strings.TrimSpace(value.Text())
	for _, start := range []string{"{", "eyJ", "ewo", "UEsDB", "H4sI"} {
		if strings.HasPrefix(text, start) {
			return true
		}
	}
	return strings.Contains(value.Name(), "last-applied")
}

// Conceal wraps an error whose text may quote a Secret. It shows only summary,
// and keeps cause for errors.Is and errors.As.
func Conceal(summary string, cause error) error { return &concealed{summary, cause} }

type concealed struct {
	summary string
	cause   error
}

func (e *concealed) Error() string { return e.summary + " (details are withheld for a Secret)" }
func (e *concealed) Unwrap() error { return e.cause }
