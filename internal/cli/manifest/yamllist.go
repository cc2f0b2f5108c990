package manifest

import (
	"bytes"
	"iter"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// cutDocument is a YAML document, cut around its top-level member "items".
type cutDocument struct {
	// before ends where the line "items:" starts, and items starts at the first item.
	before, items, after []byte
	// dash is how a line starts an item.
	dash []byte
	// linesToItems and linesToAfter count the lines that precede items and after.
	linesToItems, linesToAfter int
}

// yamlByItem is yaml, but converts a List as kubectl prints it an item at a time. The
// parser's tree for a whole dump would take thirty times the size of the file.
func (s *splitter) yamlByItem(text []byte, line int) ([]byte, *lineError) {
	cut, found := cutItems(text)
	if !found {
		return s.yaml(text, line)
	}
	trial := *s
	converted, err := trial.joinItems(cut, line)
	if err == nil {
		*s = trial
	}
	// An alias or a quoted string may reach across items, so what is small enough gets another try in one piece.
	if err != nil && len(text) <= maxYAML {
		return s.yaml(text, line)
	}
	return converted, err
}

// joinItems refuses a document that is no List as soon as it has seen the first item.
func (s *splitter) joinItems(cut cutDocument, line int) ([]byte, *lineError) {
	// Empty lines stand for the items, so that the lines after them keep their numbers.
	const mark = `"the items"`
	blank := bytes.Repeat([]byte("\n"), min(cut.linesToAfter-linesIn(cut.before), maxYAML/2))
	frame, err := s.yaml(slices.Concat(cut.before, []byte("items: "+mark), blank, cut.after), line)
	if err != nil {
		return nil, err
	}
	member := []byte(`"items":` + mark)
	if bytes.Count(frame, member) != 1 {
		return nil, &lineError{line, "the list has its items in more than one place"}
	}
	var all jsondoc.Writer
	all.Open('[')
	start := line + cut.linesToItems
	at := start
	for item := range cut.eachItem() {
		list, err := s.yaml(item, at)
		if err != nil {
			return nil, err
		}
		if at == start && !framesAList(frame, list) {
			return nil, tooMuchYAML(line) // or else it is read in one piece
		}
		all.Literal(string(list[1 : len(list)-1])) // without the brackets of its own list
		at += linesIn(item)
	}
	all.Close(']')
	return bytes.Replace(frame, member, slices.Concat([]byte(`"items":`), all.Buf), 1), nil
}

// framesAList takes the JSON of a document without its items, and that of a list of its first item.
func framesAList(frame, first []byte) bool {
	object, _ := jsondoc.Parse(frame) // what cannot be read is no List
	items, _ := jsondoc.Parse(first)
	return isList(object.Get("kind").Text(), object.At("metadata", "name").Text(), items.First())
}

// itemsLine returns the offset of the first line that starts with "items:", or -1.
func itemsLine(text []byte) int {
	if bytes.HasPrefix(text, []byte("items:")) {
		return 0
	}
	if newline := bytes.Index(text, []byte("\nitems:")); newline >= 0 {
		return newline + 1
	}
	return -1
}

// cutItems finds the items under the line "items:", up to the next top-level key.
func cutItems(text []byte) (cut cutDocument, found bool) {
	key := itemsLine(text)
	if key < 0 {
		return cut, false
	}
	start := key + len("items:")
	for line := range bytes.Lines(text[start:]) {
		if content := bytes.TrimSpace(line); len(content) > 0 && content[0] != '#' {
			break
		}
		start += len(line)
	}
	indent := len(text[start:]) - len(bytes.TrimLeft(text[start:], " "))
	if text[start-1] != '\n' || !bytes.HasPrefix(text[start+indent:], []byte("- ")) {
		return cut, false
	}
	dash, end := text[start:][:indent+len("- ")], start
	for line := range bytes.Lines(text[start:]) {
		if !bytes.HasPrefix(line, dash) && !bytes.ContainsAny(line[:1], " #\n") {
			break
		}
		end += len(line)
	}
	return cutDocument{
		before: text[:key], items: text[start:end], after: text[end:], dash: dash,
		linesToItems: linesIn(text[:start]), linesToAfter: linesIn(text[:end]),
	}, true
}

// eachItem yields the lines of one item after another.
func (cut cutDocument) eachItem() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		nextItem := slices.Concat([]byte("\n"), cut.dash)
		for rest := cut.items; len(rest) > 0; {
			end := len(rest)
			if newline := bytes.Index(rest, nextItem); newline >= 0 {
				end = newline + 1
			}
			if !yield(rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}
