package jsondoc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// unescaped maps the letter of a two-character escape to the byte it stands for.
var unescaped = [256]byte{'"': '"', '\\': '\\', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escapes holds the one way to write each ASCII byte that needs an escape.
var escapes = func() (table [utf8.RuneSelf]string) {
	for c := range ' ' {
		table[c] = fmt.Sprintf(`\u%04x`, c)
	}
	for letter, c := range unescaped {
		if c != 0 {
			table[c] = `\` + string(rune(letter))
		}
	}
	return table
}()

const ones, highs = 0x0101010101010101, 0x8080808080808080

// bytesEqualTo sets the top bit of exactly the bytes that are c. All must be ASCII.
func bytesEqualTo(word uint64, c byte) uint64 { return (highs - (word ^ ones*uint64(c))) & highs }

// printableASCII reports whether none of eight bytes is a control or beyond ASCII.
func printableASCII(word uint64) bool { return (word|(word-ones*' '))&highs == 0 }

// specialBytes looks at eight bytes at once. The lowest bit set in the result
// lies in the first byte that is a quote, a backslash, a control or not ASCII.
func specialBytes(word uint64) uint64 {
	return (word | (word - ones*' ') | (word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones)) & highs
}

func firstWord(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// isPlain reports whether s is ASCII that needs no escapes, as most strings are.
func isPlain(s string) bool {
	if len(s) < 8 {
		word := uint64(0x2020202020202020)
		for i := range len(s) {
			word = word<<8 | uint64(s[i])
		}
		return specialBytes(word) == 0
	}
	for rest := s; len(rest) > 8; rest = rest[8:] {
		if specialBytes(firstWord(rest)) != 0 {
			return false
		}
	}
	return specialBytes(firstWord(s[len(s)-8:])) == 0
}

// AppendString appends s as a canonical string. As in encoding/json, each byte
// that is not valid UTF-8 becomes U+FFFD.
func AppendString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	if isPlain(s) {
		return append(append(dst, s...), '"')
	}
	for len(s) > 0 {
		dst, s = appendQuoted(dst, s)
		if s == "" {
			break
		}
		if len(s) >= 8 {
			word := firstWord(s)
			dst = binary.LittleEndian.AppendUint64(dst, word)
			found := specialBytes(word)
			if found == 0 {
				s = s[8:]
				continue
			}
			plain := bits.TrailingZeros64(found) / 8
			dst, s = dst[:len(dst)-8+plain], s[plain:]
		}
		size := 1
		switch c := s[0]; {
		case c == '"':
			dst = append(dst, '\\', '"')
		case c >= utf8.RuneSelf:
			var r rune
			r, size = utf8.DecodeRuneInString(s)
			dst = utf8.AppendRune(dst, r)
		case c >= ' ' && c != '\\':
			dst = append(dst, c)
		default:
			dst = append(dst, escapes[c]...)
		}
		s = s[size:]
	}
	return append(dst, '"')
}

// appendQuoted appends the start of s for as long as only quotes need escapes, and
// returns the rest. The last-applied annotation is such a text, and a long one.
func appendQuoted(dst []byte, s string) ([]byte, string) {
	for ; len(s) >= 8; s = s[8:] {
		word := firstWord(s)
		if !printableASCII(word) || bytesEqualTo(word, '\\') != 0 {
			break
		}
		dst = slices.Grow(dst, 24)
		out, n, done := (*[24]byte)(dst[len(dst):len(dst)+24]), 0, 0
		binary.LittleEndian.PutUint64(out[:], word)
		for quotes := bytesEqualTo(word, '"'); quotes != 0; quotes &= quotes - 1 {
			at := bits.TrailingZeros64(quotes) / 8
			n, done = n+at-done+1, at
			out[n-1] = '\\'
			binary.LittleEndian.PutUint64(out[n:], word>>(8*at))
		}
		dst = dst[:len(dst)+n+8-done]
	}
	return dst, s
}

// Escape returns name as Node.Key would.
func Escape(name string) string {
	quoted := AppendString(nil, name)
	return string(quoted[1 : len(quoted)-1])
}

// Unescape returns the text that an escaped key, or the inside of a canonical string, stands for.
func Unescape(text []byte) string {
	if bytes.IndexByte(text, '\\') < 0 {
		return string(text)
	}
	var out strings.Builder
	out.Grow(len(text))
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] != '\\':
			out.WriteByte(text[i])
		case text[i+1] == 'u':
			c, _ := strconv.ParseUint(string(text[i+4:i+6]), 16, 8) // always 00xx
			out.WriteByte(byte(c))
			i += 5
		default:
			i++
			out.WriteByte(unescaped[text[i]])
		}
	}
	return out.String()
}

// compareKeys orders escaped keys by the bytes they stand for.
func compareKeys(a, b []byte) int {
	if bytes.Equal(a, b) {
		return 0
	}
	for i := range min(len(a), len(b)) {
		if a[i] == '\\' || b[i] == '\\' {
			return strings.Compare(Unescape(a), Unescape(b))
		}
		if a[i] != b[i] {
			return int(a[i]) - int(b[i])
		}
	}
	return len(a) - len(b)
}

// ValidText returns s as it reads back from JSON.
func ValidText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}
