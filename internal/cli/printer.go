package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"go.yaml.in/yaml/v3"
	"golang.org/x/term"

	"github.com/objectmatcher/objectmatcher/internal/printable"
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
	coloured := terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &printer{terminal: terminal, coloured: coloured}
}

func (p *printer) line(c colour, format string, args ...any) {
	text := printable.Escape(fmt.Sprintf(format, args...))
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
			row[i] = printable.Escape(row[i])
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
		if isControl(r) {
			fmt.Fprintf(p, `\u%04x`, r)
		} else {
			p.WriteRune(r)
		}
	}
	p.WriteByte('\n')
}

// isControl reports whether r must not be printed as it is. A newline in JSON or YAML is only their layout.
func isControl(r rune) bool {
	return r != '\n' && printable.Escape(string(r)) != string(r)
}

func toYAML(value any) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := encoder.Encode(value)
	return text.String(), err
}
