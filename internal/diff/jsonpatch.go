package diff

import (
	"slices"
	"strconv"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// JSONPatch returns the RFC 6902 patch that turns the object from into to. Unlike a
// merge patch it can set a member to null. Typed says that from was read into a Go type.
func JSONPatch(t *schema.Type, from, to node, typed bool) []byte {
	p := jsonPatch{typed: typed}
	p.Open('[')
	p.members(t, from, to)
	p.Close(']')
	return p.Buf
}

type jsonPatch struct {
	jsondoc.Writer
	typed   bool
	pointer []byte
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (p *jsonPatch) members(t *schema.Type, from, to node) {
	for j := jsondoc.NewJoin(from, to); j.Next(); {
		if !j.A.Equal(j.B) {
			p.value(pointerEscapes.Replace(jsondoc.Unescape(j.Key)), "add", t.Member(j.Key).Type, j.A, j.B)
		}
	}
}

// value patches a member or an item. Set is the operation that gives it a new value.
func (p *jsonPatch) value(token, set string, t *schema.Type, from, to node) {
	parent := len(p.pointer)
	p.pointer = append(append(p.pointer, '/'), token...)
	// A Go type shows zeros that the server does not hold, and no operation may name a path that is not there.
	mayBeMissing := p.typed && !from.Any(func(n node) bool { return !n.IsContainer() && !n.IsBlank() })
	switch {
	case !to.Exists():
		if mayBeMissing {
			p.operation("add", from)
		}
		p.operation("remove", node{})
	case both(jsondoc.Object, from, to) && !mayBeMissing:
		p.members(t, from, to)
	case both(jsondoc.List, from, to) && sameKeys(t, from.Items(), to.Items()):
		for i, old, now := 0, from.First(), to.First(); old.Exists(); i, old, now = i+1, old.Next(), now.Next() {
			if !old.Equal(now) {
				p.value(strconv.Itoa(i), "replace", t.Item(), old, now)
			}
		}
	default:
		p.operation(set, to)
	}
	p.pointer = p.pointer[:parent]
}

// sameKeys reports whether a keyed list keeps its items in their places. Patching
// those one by one spares the fields that a Go type lacks.
func sameKeys(t *schema.Type, from, to []node) bool {
	return t.Keyed() && slices.EqualFunc(from, to, t.SameKey)
}

func (p *jsonPatch) operation(op string, value node) {
	p.Open('{')
	p.Name("op")
	p.String(op)
	p.Name("path")
	p.String(string(p.pointer))
	if value.Exists() {
		p.Name("value")
		p.Value(value)
	}
	p.Close('}')
}

// SetsNull reports whether a merge patch from one object to the other would have to carry a null member.
func SetsNull(from, to node) bool {
	if !to.MayHoldNull() || from.Equal(to) {
		return false
	}
	if !both(jsondoc.Object, from, to) {
		return to.Any(func(n node) bool { return n.Kind() == jsondoc.Null && n.Key() != nil })
	}
	for j := jsondoc.NewJoin(from, to); j.Next(); {
		if SetsNull(j.A, j.B) {
			return true
		}
	}
	return false
}
