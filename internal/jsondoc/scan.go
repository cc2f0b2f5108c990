package jsondoc

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// notCanonical is the offset that the scanning functions return for text that
// is not canonical JSON. They need not say why: rewrite finds out.
const notCanonical = -1

// scan indexes text and reports whether it is canonical JSON.
func (d *Doc) scan(text []byte, depth int) bool {
	d.text, d.index = text, d.index[:0]
	return d.scanValue(0, 0, depth) == len(text)
}

// scanValue indexes the value at offset i, and returns the offset after it.
func (d *Doc) scanValue(key, i, depth int) int {
	text := d.text
	if i >= len(text) {
		return notCanonical
	}
	at := len(d.index)
	d.index = append(d.index, entry{})
	var kind Kind
	var end int
	switch text[i] {
	case '"':
		kind, end = String, scanString(text, i)
	case '{':
		kind, end = Object, d.scanObject(i+1, depth-1)
	case '[':
		kind, end = List, d.scanList(i+1, depth-1)
	case 't':
		kind, end = Bool, scanWord(text, i, "true")
	case 'f':
		kind, end = Bool, scanWord(text, i, "false")
	case 'n':
		if key != i {
			return notCanonical // null members are dropped
		}
		kind, end = Null, scanWord(text, i, "null")
	default:
		kind, end = Number, scanNumber(text, i)
	}
	e := &d.index[at]
	e.key, e.start, e.end, e.kind = uint32(key), uint32(i), uint32(end), kind
	return end
}

func (d *Doc) scanObject(i, depth int) int {
	text := d.text
	if depth < 0 || i >= len(text) {
		return notCanonical
	}
	if text[i] == '}' {
		return i + 1
	}
	var previous []byte
	for i < len(text) && text[i] == '"' {
		colon := scanString(text, i)
		if uint(colon) >= uint(len(text)) || text[colon] != ':' {
			break
		}
		key := text[i+1 : colon-1]
		if previous != nil && compareKeys(previous, key) >= 0 {
			break
		}
		previous = key
		at := len(d.index)
		if i = d.scanValue(i, colon+1, depth); uint(i) >= uint(len(text)) {
			break
		}
		if text[i] == '}' {
			return i + 1
		}
		if text[i] != ',' {
			break
		}
		d.index[at].next = uint32(len(d.index))
		i++
	}
	return notCanonical
}

func (d *Doc) scanList(i, depth int) int {
	text := d.text
	if depth < 0 || i >= len(text) {
		return notCanonical
	}
	if text[i] == ']' {
		return i + 1
	}
	for {
		at := len(d.index)
		if i = d.scanValue(i, i, depth); uint(i) >= uint(len(text)) {
			return notCanonical
		}
		if text[i] == ']' {
			return i + 1
		}
		if text[i] != ',' {
			return notCanonical
		}
		d.index[at].next = uint32(len(d.index))
		i++
	}
}

func scanWord(text []byte, i int, word string) int {
	if end := i + len(word); end <= len(text) && string(text[i:end]) == word {
		return end
	}
	return notCanonical
}

func scanString(text []byte, i int) int {
	for i++; i < len(text); {
		if i+8 <= len(text) {
			found := specialBytes(binary.LittleEndian.Uint64(text[i:]))
			if found == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(found) / 8
		}
		switch c := text[i]; {
		case c == '"':
			return i + 1
		case c == '\\':
			if i+1 < len(text) && unescaped[text[i+1]] != 0 {
				i += 2
			} else if isControlEscape(text[i:]) {
				i += len(`\u0000`)
			} else {
				return notCanonical
			}
		case c < ' ':
			return notCanonical
		case c < utf8.RuneSelf:
			i++
		default:
			r, size := utf8.DecodeRune(text[i:])
			if r == utf8.RuneError && size == 1 {
				return notCanonical
			}
			i += size
		}
	}
	return notCanonical
}

func isControlEscape(text []byte) bool {
	for _, escape := range escapes[:' '] {
		if bytes.HasPrefix(text, []byte(escape)) {
			return true
		}
	}
	return false
}

func scanNumber(text []byte, start int) int {
	end, digitsOnly := start, true
	for ; end < len(text) && text[end] != ',' && text[end] != '}' && text[end] != ']'; end++ {
		digitsOnly = digitsOnly && isDigit(text[end])
		if end-start > maxNumberLength {
			return notCanonical
		}
	}
	number := text[start:end]
	if digitsOnly && (len(number) == 1 || len(number) > 1 && len(number) < 19 && number[0] != '0') {
		return end
	}
	var scratch [maxNumberLength]byte
	if canonical, err := AppendNumber(scratch[:0], string(number)); err != nil || !bytes.Equal(canonical, number) {
		return notCanonical
	}
	return end
}
