// Package jsondoc reads, indexes and writes canonical JSON text.
//
// A document is its text plus a flat index of offsets. Because the text is
// canonical, two values are equal exactly when their bytes are, and the members
// of several objects can be walked side by side in one pass.
package jsondoc

import (
	"bytes"
	"strconv"
)

// Kind is the JSON type of a Node.
type Kind uint8

// The kinds of Node. Absent is the kind of the zero Node.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	List
	Object
)

// entry locates one value. Entries are stored in document order, so a
// container's first child is the entry after it.
type entry struct {
	key        uint32 // offset of the member's opening quote; start outside objects
	start, end uint32
	after      uint32 // index of the first entry past the value's own children
}

// kinds tells a value's kind by its first byte.
var kinds = [256]Kind{
	'n': Null, 't': Bool, 'f': Bool, '"': String, '[': List, '{': Object, '-': Number,
	'0': Number, '1': Number, '2': Number, '3': Number, '4': Number, '5': Number, '6': Number, '7': Number, '8': Number, '9': Number,
}

// Node is a value in a Doc. The zero Node stands for a missing value, and
// every method accepts it.
type Node struct {
	doc *Doc
	at  uint32
}

// Exists reports whether n is a value at all.
func (n Node) Exists() bool { return n.doc != nil }

// Kind returns n's JSON type.
func (n Node) Kind() Kind {
	if n.doc == nil {
		return Absent
	}
	return kinds[n.doc.text[n.doc.index[n.at].start]]
}

// Only returns n if it has the given kind, and the zero Node otherwise.
func (n Node) Only(kind Kind) Node {
	if n.Kind() != kind {
		return Node{}
	}
	return n
}

// Raw returns n's canonical text, which the caller must not change.
func (n Node) Raw() []byte {
	if n.doc == nil {
		return nil
	}
	e := &n.doc.index[n.at]
	return n.doc.text[e.start:e.end]
}

// Equal reports whether both nodes hold the same value, or both are missing.
func (n Node) Equal(other Node) bool {
	const chunk = 1024
	a, b := n.Raw(), other.Raw()
	if len(a) != len(b) || len(a) <= 4*chunk {
		return bytes.Equal(a, b)
	}
	// A walk asks again at each level on its way down to a difference. Looking first
	// where the last answer was found keeps the work linear however deep that is.
	start := int(n.doc.index[n.at].start)
	differsAt := func(i int) bool { return !bytes.Equal(a[i:min(i+chunk, len(a))], b[i:min(i+chunk, len(a))]) }
	if i := int(n.doc.lastMismatch.Load()) - start; i >= 0 && i < len(a) && differsAt(i) {
		return false
	}
	for i := 0; i < len(a); i += chunk {
		if differsAt(i) {
			n.doc.lastMismatch.Store(uint32(start + i))
			return false
		}
	}
	return true
}

// Or returns n, or other if n is missing.
func (n Node) Or(other Node) Node {
	if n.doc == nil {
		return other
	}
	return n
}

// Top returns the whole document that n is part of.
func (n Node) Top() Node { return Node{doc: n.doc} }

// MayHoldNull is false if there is no null anywhere in n's document.
func (n Node) MayHoldNull() bool { return n.doc != nil && n.doc.hasNulls }

// IsContainer reports whether n is an object or a list.
func (n Node) IsContainer() bool { return n.Kind() >= List }

// Is reports whether n's canonical text is text.
func (n Node) Is(text string) bool { return string(n.Raw()) == text }

// IsEmpty reports whether n is {} or [].
func (n Node) IsEmpty() bool { return n.Kind() >= List && len(n.Raw()) == 2 }

// IsBlank reports whether n is missing, "", 0 or false.
func (n Node) IsBlank() bool {
	switch string(n.Raw()) {
	case "", `""`, "0", "false":
		return true
	default:
		return false
	}
}

// Key returns a member's name as it stands between its quotes, still escaped.
func (n Node) Key() []byte {
	if n.doc == nil {
		return nil
	}
	e := &n.doc.index[n.at]
	if e.key == e.start {
		return nil
	}
	return n.doc.text[e.key+1 : e.start-2]
}

// Name returns a member's name.
func (n Node) Name() string { return Unescape(n.Key()) }

// Text returns the content of a string, and the JSON text of anything else.
func (n Node) Text() string {
	raw := n.Raw()
	if n.Kind() != String {
		return string(raw)
	}
	return Unescape(raw[1 : len(raw)-1])
}

// First returns the first member or item of n.
func (n Node) First() Node {
	if n.doc == nil || n.doc.index[n.at].after == n.at+1 {
		return Node{}
	}
	return Node{n.doc, n.at + 1}
}

// Next returns the member or item after n.
func (n Node) Next() Node {
	if n.doc == nil {
		return Node{}
	}
	if e := &n.doc.index[n.at]; int(e.end) < len(n.doc.text) && n.doc.text[e.end] == ',' {
		return Node{n.doc, e.after}
	}
	return Node{}
}

// Children yields n's members or items in order.
func (n Node) Children(yield func(Node) bool) {
	for c := n.First(); c.Exists(); c = c.Next() {
		if !yield(c) {
			return
		}
	}
}

// Len counts n's members or items.
func (n Node) Len() int {
	count := 0
	for range n.Children {
		count++
	}
	return count
}

// Items returns the items of a list, and nil for anything else.
func (n Node) Items() []Node {
	if n.Kind() != List {
		return nil
	}
	items := make([]Node, 0, n.Len())
	for item := range n.Children {
		items = append(items, item)
	}
	return items
}

// Get returns the member of an object whose Key is key.
func (n Node) Get(key string) Node {
	if n.Kind() != Object {
		return Node{}
	}
	text, index := n.doc.text, n.doc.index
	for at, end := n.at+1, index[n.at].after; at < end; at = index[at].after {
		if e := &index[at]; string(text[e.key+1:e.start-2]) == key {
			return Node{n.doc, at}
		}
	}
	return Node{}
}

// At follows a path of escaped keys.
func (n Node) At(keys ...string) Node {
	for _, key := range keys {
		n = n.Get(key)
	}
	return n
}

// Any reports whether holds is true of n or of any value inside it.
func (n Node) Any(holds func(Node) bool) bool {
	if n.Exists() && holds(n) {
		return true
	}
	for child := n.First(); child.Exists(); child = child.Next() {
		if child.Any(holds) {
			return true
		}
	}
	return false
}

// Value decodes n as unstructured objects hold values: numbers are int64 where
// they fit and float64 otherwise.
func (n Node) Value() any {
	switch n.Kind() {
	case Bool:
		return n.Is("true")
	case Number:
		if i, err := strconv.ParseInt(n.Text(), 10, 64); err == nil {
			return i
		}
		f, _ := strconv.ParseFloat(n.Text(), 64) // canonical numbers are in range
		return f
	case String:
		return n.Text()
	case List:
		items := make([]any, 0, n.Len())
		for item := range n.Children {
			items = append(items, item.Value())
		}
		return items
	case Object:
		members := make(map[string]any, n.Len())
		for m := range n.Children {
			members[m.Name()] = m.Value()
		}
		return members
	default:
		return nil
	}
}
