package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"go.yaml.in/yaml/v3"
	"golang.org/x/term"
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
	file, isFile := w.(*os.File)
	return printerFor(isFile && term.IsTerminal(int(file.Fd())))
}

func printerFor(terminal bool) *printer {
	return &printer{terminal: terminal, coloured: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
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
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = printable(row[i])
		}
		fmt.Fprintf(columns, "%s\n", strings.Join(row, "\t"))
	}
	_ = columns.Flush() // writing to memory cannot fail
	style := bold
	for line := range strings.Lines(aligned.String()) {
		p.line(style, "%s", strings.TrimSuffix(line, "\n"))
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
