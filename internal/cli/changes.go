package cli

import (
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/linediff"
	"github.com/objectmatcher/objectmatcher/patch"
)

// longestInline is the most JSON of a list or a map that is shown on its path's line.
const longestInline = 60

// changes prints each change on one line, or as a line diff if a value needs several.
func (p *printer) changes(changes []patch.Change) {
	for _, c := range changes {
		mark, style := "~", yellow
		switch c.Op {
		case patch.Added:
			mark, style = "+", green
		case patch.Removed:
			mark, style = "-", red
		}
		before, beforeFits := inline(c.Old)
		after, afterFits := inline(c.New)
		switch {
		case !beforeFits || !afterFits:
			p.line(style, "  %s %s:", mark, c.Path)
			p.lineDiff(lines(c.Old), lines(c.New))
		case c.Op == patch.Changed:
			p.line(style, "  %s %s: %s -> %s", mark, c.Path, before, after)
		default:
			p.line(style, "  %s %s: %s", mark, c.Path, before+after)
		}
	}
}

func inline(value any) (text string, fits bool) {
	if value == nil {
		return "", true
	}
	json, _ := encode.Append(nil, value, encode.Canonical) // the value came from JSON
	if s, ok := value.(string); ok {
		return string(json), !strings.Contains(strings.TrimSuffix(s, "\n"), "\n")
	}
	return string(json), len(json) <= longestInline
}

func lines(value any) []string {
	if value == nil {
		return nil
	}
	text, isString := value.(string)
	if !isString {
		text, _ = toYAML(value) // the value came from JSON
	}
	text, terminated := strings.CutSuffix(text, "\n")
	all := strings.Split(text, "\n")
	if !terminated {
		all = append(all, `\ no newline at the end`)
	}
	return all
}

func (p *printer) lineDiff(before, after []string) {
	for _, l := range linediff.Diff(before, after) {
		switch l.Mark {
		case '-':
			p.line(red, "      - %s", l.Text)
		case '+':
			p.line(green, "      + %s", l.Text)
		case '@':
			p.line(faint, "        ...")
		default:
			p.line(plain, "        %s", l.Text)
		}
	}
}
