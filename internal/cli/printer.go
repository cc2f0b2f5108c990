package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// colour is an ANSI attribute.
type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

// printer collects output, and keeps users' control characters out of it.
type printer struct {
	bytes.Buffer
	terminal, coloured bool
}

func newPrinter(w io.Writer) *printer {
	p := new(printer)
	if file, ok := w.(*os.File); ok {
		info, err := file.Stat()
		p.terminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	p.coloured = p.terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return p
}

func (p *printer) line(c colour, format string, args ...any) {
	text := printable(fmt.Sprintf(format, args...))
	if p.coloured && c != plain {
		text = "\x1b[" + string(c) + "m" + text + "\x1b[0m"
	}
	p.WriteString(text + "\n")
}

// table prints rows in aligned columns, the first as a heading.
func (p *printer) table(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = printable(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	style := bold
	for _, row := range rows {
		var text strings.Builder
		for i, cell := range row {
			fmt.Fprintf(&text, "%-*s  ", widths[i], cell)
		}
		p.line(style, "%s", strings.TrimRight(text.String(), " "))
		style = plain
	}
}

// json prints value as indented JSON.
func (p *printer) json(value any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	p.jsonText(bytes.TrimSpace(text.Bytes()))
	return err
}

// jsonText prints JSON, and escapes the controls that JSON allows raw in a string.
func (p *printer) jsonText(text []byte) {
	for _, r := range string(text) {
		if r != '\n' && isControl(r) {
			fmt.Fprintf(p, `\u%04x`, r)
		} else {
			p.WriteRune(r)
		}
	}
	p.WriteByte('\n')
}

// isControl reports whether a terminal acts on r instead of showing it.
func isControl(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// printable spells out control characters and invalid UTF-8.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if isControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func toYAML(value any) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := encoder.Encode(value)
	return text.String(), err
}
