package jsondoc

import (
	"encoding/json"
	"sync"
	"sync/atomic"
)

// Doc is an indexed document. Parsing again reuses its memory, and invalidates
// the nodes it gave out before.
type Doc struct {
	text  []byte
	index []entry
	// keepsNulls is true where a member may be null, which canonical JSON does not allow.
	keepsNulls, hasNulls bool
	// lastMismatch is the offset at which Equal last found a long value to differ.
	lastMismatch atomic.Uint32
}

// long is the size from which text is checked before any memory is spent on it.
const long = 1 << 20

// Parse indexes JSON text in a new Doc.
func Parse(text []byte) (Node, error) { return new(Doc).Parse(text) }

// MustParse is Parse for constants, and for text that a Writer made of nodes.
func MustParse(text []byte) Node { return new(Doc).Index(text) }

// Parse indexes JSON text. Canonical text is used in place and must not change
// while nodes are in use; any other text is rewritten first.
func (d *Doc) Parse(text []byte) (Node, error) { return d.parse(text, MaxSize, dropNulls) }

// ParseUpTo is ParseWithNulls with another size limit, for text that holds many objects.
func (d *Doc) ParseUpTo(text []byte, limit int) (Node, error) { return d.parse(text, limit, keepNulls) }

// ParseWithNulls is Parse, but members that are null stay.
func (d *Doc) ParseWithNulls(text []byte) (Node, error) { return d.parse(text, MaxSize, keepNulls) }

// nullMembers says what parsing does with the members that are null.
type nullMembers uint8

const (
	dropNulls nullMembers = iota
	keepNulls
)

func (d *Doc) parse(text []byte, limit int, nulls nullMembers) (Node, error) {
	d.keepsNulls = nulls == keepNulls
	if len(text) > limit {
		return Node{}, ErrTooLarge
	}
	// An index can be many times the size of its text, so a long text gets one only once it is known to be JSON.
	if len(text) > long && !json.Valid(text) {
		return Node{}, syntaxError(text)
	}
	if d.scan(text, MaxDepth) {
		return Node{doc: d}, nil
	}
	text, err := rewrite(text, limit, nulls)
	if err != nil {
		return Node{}, err
	}
	return d.Index(text), nil
}

// Index indexes text that is known to be canonical but for null members, whatever its size.
// Empty text gives the zero Node.
func (d *Doc) Index(text []byte) Node {
	if len(text) == 0 {
		return Node{}
	}
	d.keepsNulls = true
	if !d.scan(text, 2*MaxDepth) {
		panic("jsondoc: text written by this module is not canonical")
	}
	return Node{doc: d}
}

// Begin adds a value at offset start to the index, for a writer that indexes as it
// goes. Key is the offset of its member's opening quote, or else start. The result is
// for End, or for Drop.
func (d *Doc) Begin(key, start int) int {
	d.index = append(d.index, entry{key: uint32(key), start: uint32(start)})
	return len(d.index) - 1
}

// End completes a value that ends before offset end.
func (d *Doc) End(at, end int) {
	d.index[at].end, d.index[at].after = uint32(end), uint32(len(d.index))
}

// Drop takes back a value, and all begun after it.
func (d *Doc) Drop(at int) { d.index = d.index[:at] }

// Root returns the first value begun, now that its text is complete.
func (d *Doc) Root(text []byte, hasNulls bool) Node {
	d.text, d.hasNulls = text, hasNulls
	return Node{doc: d}
}

// maxPooled keeps one huge document from pinning its memory for good.
const maxPooled = 4 << 20

// Arena lends documents and buffers for the length of one call.
type Arena struct {
	docs              []*Doc
	writers           []*Writer
	usedDocs, written int
}

var arenas = sync.Pool{New: func() any { return new(Arena) }}

// NewArena returns an empty Arena. Nothing it lent may be used after Release.
func NewArena() *Arena { return arenas.Get().(*Arena) }

// Doc lends a document.
func (a *Arena) Doc() *Doc {
	if a.usedDocs == len(a.docs) {
		a.docs = append(a.docs, new(Doc))
	}
	a.usedDocs++
	return a.docs[a.usedDocs-1]
}

// Writer lends an empty writer.
func (a *Arena) Writer() *Writer {
	if a.written == len(a.writers) {
		a.writers = append(a.writers, new(Writer))
	}
	a.written++
	return a.writers[a.written-1]
}

// Index indexes canonical text in a lent document.
func (a *Arena) Index(text []byte) Node { return a.Doc().Index(text) }

// Release takes everything back.
func (a *Arena) Release() {
	size := 0
	for _, d := range a.docs[:a.usedDocs] {
		size = max(size, len(d.text))
		d.text, d.index = nil, d.index[:0]
	}
	for _, w := range a.writers[:a.written] {
		size = max(size, cap(w.Buf))
		w.Buf = w.Buf[:0]
	}
	a.usedDocs, a.written = 0, 0
	if size <= maxPooled {
		arenas.Put(a)
	}
}
