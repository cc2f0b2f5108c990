package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// splitJSON reads one JSON value after another.
func splitJSON(text []byte) (documents []document, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for line, counted := 1, 0; ; {
		var value json.RawMessage
		var syntax *json.SyntaxError
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case errors.As(err, &syntax):
			at := lineAt(text, min(len(text), max(0, int(syntax.Offset)-1)))
			if strings.Contains(syntax.Error(), "max depth") {
				return nil, &lineError{at, jsondoc.ErrTooDeep.Error()}
			}
			return nil, explain(text, at, "invalid JSON: unexpected character")
		case err != nil:
			return nil, &lineError{lineAt(text, len(text)), "invalid JSON: the text ends early"}
		}
		start := int(decoder.InputOffset()) - len(value)
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		if string(value) != "null" {
			documents = append(documents, document{line, value})
		}
	}
}
