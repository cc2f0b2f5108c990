// Package secret handles the values of a Secret: where they are, and how to hide them.
package secret

import (
	"encoding/base64"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// Placeholder stands in for a value that is left out. It is valid base64, so the
// object still decodes.
const Placeholder = "redacted"

// Fold moves stringData into data, as the server does.
func Fold(object jsondoc.Node) jsondoc.Node {
	plain := object.Get("stringData")
	if plain.Kind() != jsondoc.Object {
		return object
	}
	var data jsondoc.Writer
	data.Open('{')
	for j := jsondoc.NewJoin(object.Get("data"), plain); j.Next(); {
		data.Key(j.Key)
		switch j.B.Kind() {
		case jsondoc.String:
			data.String(base64.StdEncoding.EncodeToString([]byte(j.B.Text())))
		case jsondoc.Absent:
			data.Value(j.A)
		default:
			data.Value(j.B) // for the server to refuse
		}
	}
	data.Close('}')
	return jsondoc.With(jsondoc.With(object, nil, "stringData"), data.Buf, "data")
}

// Mask returns a Secret without its values.
func Mask(object jsondoc.Node) jsondoc.Node {
	all := func(jsondoc.Node) bool { return true }
	object = maskEntries(object, object.Get("data"), all, "data")
	object = maskEntries(object, object.Get("stringData"), all, "stringData")
	return maskEntries(object, object.Get("metadata").Get("annotations"), func(entry jsondoc.Node) bool {
		return isSnapshot(entry.Name(), entry)
	}, "metadata", "annotations")
}

func maskEntries(object, entries jsondoc.Node, hide func(jsondoc.Node) bool, path ...string) jsondoc.Node {
	var w jsondoc.Writer
	switch entries.Kind() {
	case jsondoc.Absent:
		return object
	case jsondoc.Object:
		w.Open('{')
		for entry := range entries.Children {
			if w.Key(entry.Key()); hide(entry) {
				w.String(Placeholder)
			} else {
				w.Value(entry)
			}
		}
		w.Close('}')
	default:
		w.String(Placeholder)
	}
	return jsondoc.With(object, w.Buf, path...)
}

// Hides reports whether value, at this path of a Secret, must not be shown.
func Hides(path string, value jsondoc.Node) bool {
	return strings.HasPrefix(path, "data") || strings.HasPrefix(path, "stringData") ||
		strings.HasPrefix(path, "metadata.annotations") && isSnapshot(path, value)
}

// isSnapshot recognises an annotation that may hold a copy of the object, under
// any tool's key: JSON, or base64 of JSON, of a zip or of gzip.
func isSnapshot(key string, value jsondoc.Node) bool {
	text := strings.TrimSpace(value.Text())
	for _, start := range []string{"{", "eyJ", "ewo", "UEsDB", "H4sI"} {
		if strings.HasPrefix(text, start) {
			return true
		}
	}
	return strings.Contains(key, "last-applied")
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
