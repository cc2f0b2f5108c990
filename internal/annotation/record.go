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

// Record returns what is remembered of an object: all but its status, server-owned
// metadata, last-applied annotations and a Secret's values. The text is the arena's.
func (k Key) Record(arena *jsondoc.Arena, root *schema.Root, object jsondoc.Node) []byte {
	if root.IsSecret() {
		object = secret.Redact(nil, object)
	}
	w := arena.Writer()
	w.Open('{')
	for m := range object.Children {
		switch key := string(m.Key()); {
		case key == "metadata" && m.Kind() == jsondoc.Object:
			writeNonEmpty(w, m, func(m jsondoc.Node) { k.recordMetadata(w, m) })
		case key != "status":
			w.Member(m)
		}
	}
	w.Close('}')
	return w.Buf
}

func (k Key) recordMetadata(w *jsondoc.Writer, m jsondoc.Node) {
	switch {
	case string(m.Key()) == "annotations" && m.Kind() == jsondoc.Object:
		writeNonEmpty(w, m, func(entry jsondoc.Node) {
			if !k.HoldsLastApplied(entry.Key()) {
				w.Member(entry)
			}
		})
	case !schema.ServerOwned(m.Key()):
		w.Member(m)
	}
}

// writeNonEmpty filters an object member, and leaves it out if nothing remains,
// so that annotating an object does not change its record.
func writeNonEmpty(w *jsondoc.Writer, object jsondoc.Node, write func(member jsondoc.Node)) {
	mark := w.Mark()
	w.Key(object.Key())
	w.Open('{')
	for m := range object.Children {
		write(m)
	}
	if !w.Close('}') {
		w.Rewind(mark)
	}
}
