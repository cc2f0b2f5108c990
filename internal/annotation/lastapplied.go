// Package annotation reads and writes the last-applied annotation.
// docs/formats.md defines its forms.
package annotation

import (
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

// Key is the name of the annotation that holds last-applied.
type Key string

// The keys that are never part of a desired object.
const (
	DefaultKey Key = "banzaicloud.com/last-applied"
	KubectlKey Key = "kubectl.kubernetes.io/last-applied-configuration"
)

// HoldsLastApplied reports whether name is k or one of the well-known keys.
func (k Key) HoldsLastApplied(name []byte) bool {
	return Key(name) == k || Key(name) == DefaultKey || Key(name) == KubectlKey
}

// LastApplied returns what the annotation keeps of an object: all but its status, server-owned
// metadata, last-applied annotations and a Secret's values. The text is the arena's.
func (k Key) LastApplied(arena *jsondoc.Arena, root *schema.Root, object jsondoc.Node) []byte {
	if root.IsSecret() {
		object = secret.Redact(nil, object)
	}
	w := arena.Writer()
	w.Open('{')
	for m := object.First(); m.Exists(); m = m.Next() {
		switch {
		case isObjectAt(m, "metadata"):
			k.writeMetadata(w, m)
		case string(m.Key()) != "status":
			w.Member(m)
		}
	}
	w.Close('}')
	return w.Buf
}

func isObjectAt(member jsondoc.Node, key string) bool {
	return string(member.Key()) == key && member.Kind() == jsondoc.Object
}

func (k Key) writeMetadata(w *jsondoc.Writer, metadata jsondoc.Node) {
	mark := open(w, metadata)
	for m := metadata.First(); m.Exists(); m = m.Next() {
		switch {
		case isObjectAt(m, "annotations"):
			k.writeAnnotations(w, m)
		case !schema.ServerOwned(m.Key()):
			w.Member(m)
		}
	}
	closeOrDrop(w, mark)
}

func (k Key) writeAnnotations(w *jsondoc.Writer, annotations jsondoc.Node) {
	mark := open(w, annotations)
	for entry := annotations.First(); entry.Exists(); entry = entry.Next() {
		if !k.HoldsLastApplied(entry.Key()) {
			w.Member(entry)
		}
	}
	closeOrDrop(w, mark)
}

// open starts the copy of a member that is an object, and returns the mark for closeOrDrop.
func open(w *jsondoc.Writer, object jsondoc.Node) int {
	mark := w.Mark()
	w.Key(object.Key())
	w.Open('{')
	return mark
}

// closeOrDrop leaves the member out if nothing is in it, so that annotating an object leaves last-applied alone.
func closeOrDrop(w *jsondoc.Writer, mark int) {
	if !w.Close('}') {
		w.Rewind(mark)
	}
}
