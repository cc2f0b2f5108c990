package manifest

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// itemsKey matches the start of a list as kubectl prints it, up to the first item's dash.
var itemsKey = regexp.MustCompile(`(?m)^items:\r?\n( *)- `)

// listByItem converts a file that is one List, an item at a time. The parser's tree
// for a whole dump would take thirty times the size of the file. It reports false for
// any other layout and after any error, and the file is then read in one piece.
func listByItem(c converter, text []byte) (document, bool) {
	match := itemsKey.FindSubmatchIndex(text[:min(len(text), 1<<10)])
	if match == nil {
		return document{}, false
	}
	items, rest := cutItems(text[match[2]:], text[match[2]:match[1]])
	frame, err := c.documents(slices.Concat(text[:match[0]], []byte("items: []\n"), rest))
	if err != nil || len(frame) != 1 {
		return document{}, false
	}
	list, err := jsondoc.Parse(frame[0].json)
	if err != nil || !list.Get("items").Is("[]") {
		return document{}, false
	}
	var all jsondoc.Writer
	all.Open('[')
	for _, item := range items {
		one, err := c.documents(item)
		if err != nil || len(one) != 1 {
			return document{}, false
		}
		all.Literal(string(one[0].json[1 : len(one[0].json)-1])) // without the brackets of its own list
	}
	all.Close(']')
	var whole jsondoc.Writer
	whole.With(list, all.Buf, "items")
	return document{frame[0].line, whole.Buf}, true
}

// cutItems splits text at each line that starts with dash, until a line starts a new top-level key.
func cutItems(text, dash []byte) (items [][]byte, rest []byte) {
	start, end := 0, 0
	for line := range bytes.Lines(text) {
		if startsItem := bytes.HasPrefix(line, dash); startsItem && end > 0 {
			items, start = append(items, text[start:end]), end
		} else if !startsItem && !bytes.ContainsAny(line[:1], " #\r\n") {
			break
		}
		end += len(line)
	}
	return append(items, text[start:end]), text[end:]
}
