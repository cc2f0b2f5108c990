// Package diff describes the step from one document to another: as a JSON merge
// patch, as a strategic merge patch, or as a list of changes.
package diff

import "github.com/objectmatcher/objectmatcher/internal/jsondoc"

type node = jsondoc.Node

// MergePatch returns the RFC 7386 patch that turns the object from into to.
func MergePatch(from, to node) []byte {
	var w jsondoc.Writer
	writeMergePatch(&w, from, to)
	return w.Buf
}

func writeMergePatch(w *jsondoc.Writer, from, to node) {
	w.Open('{')
	for j := jsondoc.NewJoin(from, to); j.Next(); {
		if j.A.Equal(j.B) {
			continue
		}
		w.Key(j.Key)
		if both(jsondoc.Object, j.A, j.B) {
			writeMergePatch(w, j.A, j.B)
		} else if !w.Value(j.B) {
			w.Literal("null")
		}
	}
	w.Close('}')
}

func both(kind jsondoc.Kind, a, b node) bool { return a.Kind() == kind && b.Kind() == kind }
