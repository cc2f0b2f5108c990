package manifest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

// toUTF8 decodes UTF-8 or UTF-16, with or without a byte-order mark.
func toUTF8(content []byte) (text []byte, err error) {
	text = content
	if order := utf16Order(content); order != nil {
		if text, err = fromUTF16(content, order); err != nil {
			return nil, err
		}
	}
	if bad := firstBadByte(text); bad >= 0 {
		return nil, &lineError{lineAt(text, bad), "the file is not UTF-8 or UTF-16 text; save it as UTF-8"}
	}
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	if mark := []byte("\n" + byteOrderMark); bytes.Contains(text, mark) { // from joining files
		text = bytes.ReplaceAll(text, mark, []byte("\n"))
	}
	return text, nil
}

func utf16Order(content []byte) binary.ByteOrder {
	switch {
	case len(content) < 2:
		return nil
	case content[0] == 0xff && content[1] == 0xfe, content[0] != 0 && content[1] == 0:
		return binary.LittleEndian
	case content[0] == 0xfe && content[1] == 0xff, content[0] == 0 && content[1] != 0:
		return binary.BigEndian
	default:
		return nil
	}
}

func fromUTF16(content []byte, order binary.ByteOrder) ([]byte, error) {
	if len(content)%2 != 0 {
		return nil, errors.New("the file starts as UTF-16 but ends in half a character")
	}
	text := make([]byte, 0, len(content)/2)
	for ; len(content) > 0; content = content[2:] {
		r := rune(order.Uint16(content))
		if utf16.IsSurrogate(r) {
			if content = content[2:]; len(content) > 0 {
				r = utf16.DecodeRune(r, rune(order.Uint16(content)))
			}
			if r <= 0xffff {
				return nil, &lineError{lineAt(text, len(text)), "the UTF-16 text has a broken surrogate pair"}
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text, nil
}

// firstBadByte finds a NUL or invalid UTF-8, and returns -1 if there is none.
func firstBadByte(text []byte) int {
	if utf8.Valid(text) {
		return bytes.IndexByte(text, 0)
	}
	for i := 0; ; {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 {
			return i
		}
		i += size
	}
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
