package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// document is one YAML document or top-level JSON value, as JSON.
type document struct {
	line int
	json []byte
}

// lineError is an error or a warning at a line of the file. It never quotes a value, which may be a Secret's.
type lineError struct {
	line  int
	cause string
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %s", e.line, e.cause) }

func linesIn(text []byte) int { return bytes.Count(text, []byte("\n")) }

// splitter cuts one file into documents.
type splitter struct {
	// budget is how much more the file's aliases may expand to.
	budget   int
	warnings []*lineError
}

func (s *splitter) split(content []byte) (documents []document, err *lineError) {
	text, _, decodeErr := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), content)
	if decodeErr != nil {
		const cause = "the file is not UTF-8, nor UTF-16 with a byte-order mark; save it as UTF-8"
		return nil, &lineError{1 + linesIn(text), cause}
	}
	if json.Valid(text) { // a dump of any size, which need not be copied again
		return []document{{firstLine(text, 1), text}}, nil
	}
	if err := checkYAMLSizes(text); err != nil {
		return nil, err
	}
	s.budget = 16<<20 + 8*len(text)
	reader, line := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))), 1
	for {
		section, readErr := reader.Read()
		if errors.Is(readErr, io.EOF) {
			return documents, nil
		} else if readErr != nil {
			return nil, &lineError{line, `in the document that starts here, a "---" has more than a comment after it`}
		}
		if bytes.HasPrefix(section, []byte("---#")) {
			// The reader leaves in a separator that ends nothing, and YAML would take this one for a key.
			section = section[len("---"):]
		}
		found, err := s.section(section, line)
		if err != nil {
			return nil, err
		}
		documents, line = append(documents, found...), line+linesIn(section)+len("\n") // and the separator
	}
}

// section reads what lies between two separators, starting at this line: a run of JSON values, or a YAML document.
func (s *splitter) section(text []byte, line int) ([]document, *lineError) {
	values, jsonErr := splitJSON(text, line)
	if jsonErr == nil {
		return values, nil
	}
	if goesOnAfterOne := len(values) == 1 && !endsAfterOne(text); goesOnAfterOne || len(values) > 1 {
		return nil, jsonErr // read as YAML, all after the first value would be lost
	}
	converted, err := s.yamlByItem(text, line)
	if err != nil && len(values) == 0 && looksLikeJSON.Match(text) {
		return nil, jsonErr
	}
	return []document{{firstLine(text, line), converted}}, err
}

// firstLine returns the number of the first line of text that holds more than a comment or a separator.
func firstLine(text []byte, line int) int {
	for content := range bytes.Lines(text) {
		content = bytes.TrimSpace(content)
		if len(content) > 0 && content[0] != '#' && !bytes.HasPrefix(content, []byte("---")) {
			break
		}
		line++
	}
	return line
}
