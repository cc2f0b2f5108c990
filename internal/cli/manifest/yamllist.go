package manifest

import (
	"bytes"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// yamlByItem is yaml, but converts a List as kubectl prints it an item at a time. The
// parser's tree for a whole dump would take thirty times the size of the file.
func (s *splitter) yamlByItem(text []byte, line int) ([]byte, *lineError) {
	before, items, after := cutItems(text)
	if len(items) == 0 {
		return s.yaml(text, line)
	}
	trial := *s
	converted, err := trial.joinItems(before, items, after, line)
	if err == nil {
		*s = trial
	}
	// An alias or a quoted string may reach across items, so what is small enough gets another try in one piece.
	if err != nil && len(text) <= maxYAML {
		return s.yaml(text, line)
	}
	return converted, err
}

func (s *splitter) joinItems(before []byte, items [][]byte, after []byte, line int) ([]byte, *lineError) {
	var all jsondoc.Writer
	all.Open('[')
	at := line + linesIn(before)
	for _, item := range items {
		list, err := s.yaml(item, at)
		if err != nil {
			return nil, err
		}
		all.Literal(string(list[1 : len(list)-1])) // without the brackets of its own list
		at += linesIn(item)
	}
	all.Close(']')
	// Empty lines stand for the items, so that the lines after them keep their numbers.
	const mark = `"the items"`
	blank := bytes.Repeat([]byte("\n"), min(at-line-linesIn(before), maxYAML/2))
	frame, err := s.yaml(slices.Concat(bytes.TrimSuffix(before, []byte("\n")), []byte(" "+mark+"\n"), blank, after), line)
	if err != nil {
		return nil, err
	}
	if member := []byte(`"items":` + mark); bytes.Count(frame, member) == 1 {
		return bytes.Replace(frame, []byte(`"items":`+mark), slices.Concat([]byte(`"items":`), all.Buf), 1), nil
	}
	return nil, &lineError{line, "the list has its items in more than one place"}
}

// cutItems splits text after its line "items:", and from there at each line that starts an item, up to the next top-level key.
func cutItems(text []byte) (before []byte, items [][]byte, after []byte) {
	const key = "\nitems:\n"
	start := bytes.Index(text, []byte(key)) + len(key)
	if bytes.HasPrefix(text, []byte(key[1:])) {
		start = len(key) - 1
	} else if start < len(key) {
		return text, nil, nil
	}
	before, text = text[:start], text[start:]
	indent := len(text) - len(bytes.TrimLeft(text, " "))
	if !bytes.HasPrefix(text[indent:], []byte("- ")) {
		return text, nil, nil
	}
	dash, from, to := text[:indent+len("- ")], 0, 0
	for line := range bytes.Lines(text) {
		if startsItem := bytes.HasPrefix(line, dash); startsItem && to > 0 {
			items, from = append(items, text[from:to]), to
		} else if !startsItem && !bytes.ContainsAny(line[:1], " #\n") {
			break
		}
		to += len(line)
	}
	return before, append(items, text[from:to]), text[to:]
}
