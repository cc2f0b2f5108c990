package cli

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/objectmatcher/objectmatcher/internal/encode"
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
		var by string
		if c.Manager != "" && !c.Ours {
			by = " (set by " + c.Manager + ")"
		}
		before, beforeFits := inline(c.Old, c.Op != patch.Added)
		after, afterFits := inline(c.New, c.Op != patch.Removed)
		switch {
		case !beforeFits || !afterFits:
			p.line(style, "  %s %s%s:", mark, c.Path, by)
			p.lineDiff(asLines(c.Old), asLines(c.New))
		case c.Op == patch.Changed:
			p.line(style, "  %s %s: %s%s -> %s", mark, c.Path, before, by, after)
		default:
			p.line(style, "  %s %s: %s%s", mark, c.Path, before+after, by)
		}
	}
}

func inline(value any, exists bool) (text string, fits bool) {
	if !exists {
		return "", true
	}
	json, _ := encode.Append(nil, value, encode.Object) // the value came from JSON
	if s, ok := value.(string); ok {
		return string(json), !strings.Contains(strings.TrimSuffix(s, "\n"), "\n")
	}
	return string(json), len(json) <= longestInline
}

// asLines returns a value as text in which every line ends in a newline.
func asLines(value any) string {
	if value == nil {
		return ""
	}
	text, isString := value.(string)
	if !isString {
		text, _ = toYAML(value) // the value came from JSON
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n\\ no newline at the end\n"
	}
	return text
}

func (p *printer) lineDiff(before, after string) {
	const context = 2
	// This cannot fail for edits that udiff has made itself.
	unified, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), context)
	next := 1 // the first line of before that is not shown yet
	skipTo := func(line int) {
		if line > next {
			p.line(faint, "        ...")
		}
		next = line
	}
	for _, hunk := range unified.Hunks {
		skipTo(hunk.FromLine)
		for _, l := range hunk.Lines {
			switch text := strings.TrimSuffix(l.Content, "\n"); l.Kind {
			case udiff.Insert:
				p.line(green, "      + %s", text)
				continue
			case udiff.Delete:
				p.line(red, "      - %s", text)
			default:
				p.line(plain, "        %s", text)
			}
			next++
		}
	}
	skipTo(1 + strings.Count(before, "\n"))
}
