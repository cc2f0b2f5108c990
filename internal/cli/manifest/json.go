package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

var looksLikeJSON = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

// splitJSON reads one JSON object or list after another. With an error it returns those before it.
func splitJSON(text []byte, line int) (documents []document, _ *lineError) {
	if start := bytes.TrimSpace(text); !bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("[")) {
		return nil, &lineError{line, "it is not JSON"}
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	for at, counted := line, 0; ; {
		var value json.RawMessage
		var syntax *json.SyntaxError
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case errors.As(err, &syntax):
			at := line + linesIn(text[:min(len(text), max(0, int(syntax.Offset)-1))])
			if strings.Contains(syntax.Error(), "max depth") {
				return documents, &lineError{at, jsondoc.ErrTooDeep.Error()}
			}
			return documents, explain(text, line, &lineError{at, "invalid JSON: unexpected character"})
		case err != nil:
			lastLine := line + linesIn(bytes.TrimRight(text, "\n"))
			return documents, &lineError{lastLine, "invalid JSON: the text ends early"}
		}
		start := int(decoder.InputOffset()) - len(value)
		at, counted = at+linesIn(text[counted:start]), start
		documents = append(documents, document{at, value})
	}
}

// index reads a document. Of two members with one name the last wins, as for kubectl, and that comes with a warning.
func index(text []byte) (root jsondoc.Node, warning, err error) {
	if err := checkSizes(text); err != nil {
		return root, nil, err
	}
	root, err = new(jsondoc.Doc).ParseUpTo(text, 2*maxInput)
	if !errors.Is(err, jsondoc.ErrDuplicateKey) {
		return root, nil, err
	}
	warning = fmt.Errorf("%w; the last one wins", err)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err = decoder.Decode(&value); err == nil {
		text, err = json.Marshal(value)
	}
	if err == nil {
		root, err = new(jsondoc.Doc).ParseUpTo(text, 2*maxInput)
	}
	return root, warning, err
}

// sized is a JSON value of which only the size is read.
type sized struct{}

func (*sized) UnmarshalJSON(text []byte) error {
	if len(text) > jsondoc.MaxSize {
		return jsondoc.ErrTooLarge
	}
	return nil
}

// checkSizes refuses an object past the limit before any work is done on it. Only a list may be larger.
func checkSizes(text []byte) error {
	if len(text) <= jsondoc.MaxSize {
		return nil
	}
	var list struct {
		Kind  string  `json:"kind"`
		Items []sized `json:"items"`
	}
	if isBareList := json.Unmarshal(text, &list.Items) == nil; isBareList {
		return nil
	}
	if json.Unmarshal(text, &list) == nil && strings.HasSuffix(list.Kind, "List") && len(list.Items) > 0 {
		return nil
	}
	return fmt.Errorf("one object's %w", jsondoc.ErrTooLarge)
}
