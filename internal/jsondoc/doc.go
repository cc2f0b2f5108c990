package jsondoc

import "sync"

// Doc is an indexed document. Parsing again reuses its memory, and invalidates
// the nodes it gave out before.
type Doc struct {
	text  []byte
	index []entry
}

// Parse indexes JSON text in a new Doc.
func Parse(text []byte) (Node, error) { return new(Doc).Parse(text) }

// MustParse is Parse for constants, and for text that a Writer made of nodes.
func MustParse(text []byte) Node { return new(Doc).Index(text) }

// Parse indexes JSON text. Canonical text is used in place and must not change
// while nodes are in use; any other text is rewritten first.
func (d *Doc) Parse(text []byte) (Node, error) { return d.ParseUpTo(text, MaxSize) }

// ParseUpTo is Parse with another size limit, for text that holds many objects.
func (d *Doc) ParseUpTo(text []byte, limit int) (Node, error) {
	if len(text) > limit {
		return Node{}, ErrTooLarge
	}
	if d.scan(text, MaxDepth) {
		return Node{doc: d}, nil
	}
	text, err := rewrite(text, limit)
	if err != nil {
		return Node{}, err
	}
	return d.Index(text), nil
}

// Index indexes text that is known to be canonical, whatever its size.
// Empty text gives the zero Node.
func (d *Doc) Index(text []byte) Node {
	if len(text) == 0 {
		return Node{}
	}
	if !d.scan(text, 2*MaxDepth) {
		panic("jsondoc: text written by this module is not canonical")
	}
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
		d.text = nil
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
