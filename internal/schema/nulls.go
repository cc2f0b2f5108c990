package schema

import "github.com/objectmatcher/objectmatcher/internal/jsondoc"

// AsSent returns an object as the server reads it: without the nulls that it drops,
// and with zeros for those that it takes for zeros. Any new text is the arena's.
func (r *Root) AsSent(arena *jsondoc.Arena, object jsondoc.Node) jsondoc.Node {
	return r.readNulls(arena, object, fromCaller)
}

// AsStored is AsSent for an object that a server returned. A null in the body of a
// custom resource is then a stored one, whatever our copy of its schema says.
func (r *Root) AsStored(arena *jsondoc.Arena, object jsondoc.Node) jsondoc.Node {
	return r.readNulls(arena, object, fromServer)
}

// KeepsNull reports whether the server is known to store a null that is sent for f.
func (r *Root) KeepsNull(f *Field) bool {
	// What a CRD does not name is either free-form, or pruned whatever its value.
	unnamedByCRD := f.Null == NullMayStay && r.FromCRD
	return f.Null == NullStays || unnamedByCRD
}

// origin says where an object comes from.
type origin uint8

const (
	fromCaller origin = iota
	fromServer
)

func (r *Root) readNulls(arena *jsondoc.Arena, object jsondoc.Node, from origin) jsondoc.Node {
	if !object.MayHoldNull() || object.Kind() != jsondoc.Object {
		return object
	}
	w := arena.Writer()
	w.Open('{')
	for m := range object.Children {
		builtIn := r.BuiltIn || string(m.Key()) == "metadata"
		if from == fromServer && !builtIn {
			w.Member(m)
		} else {
			nullReader{w, builtIn}.member(r.Type.Member(m.Key()), m)
		}
	}
	w.Close('}')
	return arena.Index(w.Buf)
}

type nullReader struct {
	w       *jsondoc.Writer
	builtIn bool
}

func (r nullReader) member(f *Field, m jsondoc.Node) {
	if m.Kind() == jsondoc.Null && r.drops(f, m) {
		return
	}
	r.w.Key(m.Key())
	r.value(f, m)
}

func (r nullReader) drops(f *Field, m jsondoc.Node) bool {
	switch f.Null {
	case NullIsMissing:
		return true
	case NullIsZero:
		return !f.Type.Zero.Exists()
	case NullMayStay:
		// Converting any Go type with metadata leaves a null creationTimestamp, which nobody means.
		return r.builtIn || string(m.Key()) == "creationTimestamp"
	default:
		return false
	}
}

func (r nullReader) value(f *Field, value jsondoc.Node) {
	switch kind := value.Kind(); {
	case kind == jsondoc.Null && f.Null == NullIsZero:
		r.w.Value(f.Type.Zero.Or(value))
	case kind == jsondoc.Object:
		r.w.Open('{')
		for m := range value.Children {
			r.member(f.Type.Member(m.Key()), m)
		}
		r.w.Close('}')
	case kind == jsondoc.List:
		r.w.Open('[')
		for item := range value.Children {
			r.value(f.Type.Element(), item)
		}
		r.w.Close(']')
	default:
		r.w.Value(value)
	}
}
