package encode

import "github.com/objectmatcher/objectmatcher/internal/jsondoc"

// This file opens and closes values: it places brackets, enforces the limits and keeps the index.

func (e *encoder) begin(key, start int) int {
	// An index can outweigh its text, so a large value gets one only once it is known to fit.
	const largest = 512 << 10
	if e.doc == nil || start > largest {
		e.doc = nil
		return 0
	}
	return e.doc.Begin(key, start)
}

func (e *encoder) end(at int, buf []byte) {
	if e.doc != nil {
		e.doc.End(at, len(buf))
	}
}

// enter opens an object or a list.
func (e *encoder) enter(buf []byte) error {
	e.depth++
	if e.depth > jsondoc.MaxDepth {
		return errTooDeep
	}
	if len(buf) > jsondoc.MaxSize {
		return jsondoc.ErrTooLarge
	}
	return nil
}

// leave closes a container whose members or items were each written after a
// comma, from start on. The first comma becomes the opening bracket.
func (e *encoder) leave(buf []byte, start int, opening, closing byte) []byte {
	e.depth--
	if len(buf) == start {
		return append(buf, opening, closing)
	}
	buf[start] = opening
	return append(buf, closing)
}

// endMember completes the member that starts at mark. One that is null is taken back unless keepNull is set.
func (e *encoder) endMember(at int, buf []byte, mark int, keepNull bool) []byte {
	if null := endsInNull(buf); !null || keepNull {
		e.hasNulls = e.hasNulls || null
		e.end(at, buf)
		return buf
	}
	if e.doc != nil {
		e.doc.Drop(at)
	}
	return buf[:mark]
}

func (e *encoder) endItem(at int, buf []byte) error {
	e.hasNulls = e.hasNulls || endsInNull(buf)
	e.end(at, buf)
	if len(buf) > jsondoc.MaxSize {
		return jsondoc.ErrTooLarge
	}
	return nil
}

// endsInNull needs one byte, as no other JSON value ends in the letter l.
func endsInNull(buf []byte) bool { return buf[len(buf)-1] == 'l' }
