package jsondoc

// Writer builds JSON text and places the commas. The text is canonical if the
// caller writes keys in order.
type Writer struct{ Buf []byte }

func (w *Writer) comma() {
	if n := len(w.Buf); n > 0 {
		if c := w.Buf[n-1]; c != '{' && c != '[' && c != ':' {
			w.Buf = append(w.Buf, ',')
		}
	}
}

// Open starts an object or a list, given '{' or '['.
func (w *Writer) Open(bracket byte) {
	w.comma()
	w.Buf = append(w.Buf, bracket)
}

// Close ends an object or a list, given '}' or ']', and reports whether it holds anything.
func (w *Writer) Close(bracket byte) bool {
	last := w.Buf[len(w.Buf)-1]
	w.Buf = append(w.Buf, bracket)
	return last != '{' && last != '['
}

// Key starts a member. The key is escaped already, as from Node.Key.
func (w *Writer) Key(key []byte) {
	w.comma()
	w.Buf = append(append(append(w.Buf, '"'), key...), '"', ':')
}

// Name starts a member with any name.
func (w *Writer) Name(name string) {
	w.String(name)
	w.Buf = append(w.Buf, ':')
}

// String writes a string value.
func (w *Writer) String(s string) {
	w.comma()
	w.Buf = AppendString(w.Buf, s)
}

// Literal writes JSON text as it is.
func (w *Writer) Literal(text string) {
	w.comma()
	w.Buf = append(w.Buf, text...)
}

// Value copies n's value, and reports whether there was one.
func (w *Writer) Value(n Node) bool {
	if n.Exists() {
		w.comma()
		w.Buf = append(w.Buf, n.Raw()...)
	}
	return n.Exists()
}

// Member copies a member with its key, or a list item, if it exists.
func (w *Writer) Member(n Node) {
	if n.Exists() {
		w.comma()
		e := &n.doc.index[n.at]
		w.Buf = append(w.Buf, n.doc.text[e.key:e.end]...)
	}
}

// Mark returns a position for Rewind.
func (w *Writer) Mark() int { return len(w.Buf) }

// Rewind takes back everything written since mark.
func (w *Writer) Rewind(mark int) { w.Buf = w.Buf[:mark] }

// With copies object with the member at path set to the JSON text value, or
// removed if value is empty. Missing parents are made.
func (w *Writer) With(object Node, value []byte, path ...string) {
	key := []byte(Escape(path[0]))
	w.Open('{')
	m := object.Only(Object).First()
	for ; m.Exists() && compareKeys(m.Key(), key) < 0; m = m.Next() {
		w.Member(m)
	}
	var old Node
	if m.Exists() && compareKeys(m.Key(), key) == 0 {
		old, m = m, m.Next()
	}
	if len(path) > 1 && (old.Exists() || len(value) > 0) {
		w.Key(key)
		w.With(old, value, path[1:]...)
	} else if len(value) > 0 {
		w.Key(key)
		w.Buf = append(w.Buf, value...)
	}
	for ; m.Exists(); m = m.Next() {
		w.Member(m)
	}
	w.Close('}')
}

// Without copies n, less the values inside it that are marked.
func (w *Writer) Without(n Node, marked map[Node]bool) {
	if !n.IsContainer() || len(marked) == 0 {
		w.Value(n)
		return
	}
	raw := n.Raw()
	w.Open(raw[0])
	for child := range n.Children {
		if marked[child] {
			continue
		}
		if n.Kind() == Object {
			w.Key(child.Key())
		}
		w.Without(child, marked)
	}
	w.Close(raw[len(raw)-1])
}

// EmptyObject is {}.
var EmptyObject = MustParse([]byte("{}"))

// With returns a new document, as Writer.With writes it.
func With(object Node, value []byte, path ...string) Node {
	w := Writer{Buf: make([]byte, 0, len(object.Raw())+len(value)+64)}
	w.With(object, value, path...)
	doc := &Doc{index: make([]entry, 0, 32)} // enough for a Secret, which goes through here several times in a comparison
	return doc.Index(w.Buf)
}
