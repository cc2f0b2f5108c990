// Package printable keeps users' text from acting on the terminal, event or status message that shows it.
package printable

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape spells out, as Go does, each character that would start a line, command a terminal or reverse the direction
// of writing. Invalid UTF-8 becomes U+FFFD. Everything else stays, backslashes too, so escaping twice changes nothing.
func Escape(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if isControl(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// isControl reports whether a terminal acts on r instead of showing it.
func isControl(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Line escapes text, and only then cuts it to at most limit bytes.
func Line(text string, limit int) string {
	text = Escape(text)
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("...")], "") + "..."
}
