package jsondoc

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// notCanonical is the offset that the scanning functions return for text that
// is not canonical JSON. They need not say why: rewrite finds out.
const notCanonical = -1

// scan indexes text and reports whether it is canonical JSON.
func (d *Doc) scan(text []byte, depth int) bool {
	d.text, d.index, d.hasNulls = text, d.index[:0], false
	if len(text) > long {
		// Growing a large index step by step would leave four times its size as garbage.
		d.index = slices.Grow(d.index, mostValuesIn(text))
	}
	return d.scanValue(0, 0, depth) == len(text)
}

// mostValuesIn goes by the comma or bracket before each value but the first. It counts those in strings too.
func mostValuesIn(text []byte) int {
	marks := bytes.Count(text, []byte(",")) + bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{"))
	return 1 + min(marks, len(text)/2)
}

// scanValue indexes the value at offset i, and returns the offset after it.
func (d *Doc) scanValue(key, i, depth int) int {
	text := d.text
	if i >= len(text) {
		return notCanonical
	}
	at := d.Begin(key, i)
	var end int
	switch text[i] {
	case '"':
		end = scanString(text, i)
	case '{':
		end = d.scanObject(i+1, depth-1)
	case '[':
		end = d.scanList(i+1, depth-1)
	case 't':
		end = scanWord(text, i, "true")
	case 'f':
		end = scanWord(text, i, "false")
	case 'n':
		if isMember := key != i; isMember && !d.keepsNulls {
			return notCanonical
		}
		d.hasNulls = true
		end = scanWord(text, i, "null")
	default:
		end = scanNumber(text, i)
	}
	d.End(at, end)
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
		i = d.scanValue(i, colon+1, depth)
		if uint(i) >= uint(len(text)) {
			break
		}
		if text[i] == '}' {
			return i + 1
		}
		if text[i] != ',' {
			break
		}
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
		i = d.scanValue(i, i, depth)
		if uint(i) >= uint(len(text)) {
			return notCanonical
		}
		if text[i] == ']' {
			return i + 1
		}
		if text[i] != ',' {
			return notCanonical
		}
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
		case c == '\\' && i+1 < len(text) && unescaped[text[i+1]] != 0:
			i = skipEscapedQuotes(text, i+2)
		case c == '\\' && isControlEscape(text[i:]):
			i += len(`\u0000`)
		case c == '\\' || c < ' ':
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

// skipEscapedQuotes moves on, seven or eight bytes at a time, while the only escapes are of quotes.
func skipEscapedQuotes(text []byte, i int) int {
	for i+8 <= len(text) {
		word := binary.LittleEndian.Uint64(text[i:])
		backslashes := bytesEqualTo(word, '\\')
		if !printableASCII(word) || bytesEqualTo(word, '"') != backslashes<<8 {
			break
		}
		i += 8 - int(backslashes>>63) // an escape is never cut in two
	}
	return i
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
	shortAndUnpadded := len(number) > 1 && len(number) < 19 && number[0] != '0'
	if digitsOnly && (len(number) == 1 || shortAndUnpadded) {
		return end
	}
	var scratch [maxNumberLength]byte
	if canonical, err := AppendNumber(scratch[:0], string(number)); err != nil || !bytes.Equal(canonical, number) {
		return notCanonical
	}
	return end
}
