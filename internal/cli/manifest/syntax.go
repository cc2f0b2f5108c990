package manifest

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
)

const unrendered = "this looks like an unrendered template ({{ ... }}); run helm template first"

var (
	errorLine = regexp.MustCompile(`^yaml: line (\d+): `)
	// harmlessWords matches the part of a library's message that is known not to come from the
	// file. Several go on to quote a value, or an anchor that is the rest of an unquoted password.
	harmlessWords = regexp.MustCompile(`^(?:yaml: |json: )?(?:line \d+: )?(` +
		`(?:did not find|found|could not find|mapping|block sequence|control characters|map merge|exceeded|` +
		`document contains|!!binary value|incomplete|invalid (?:leading|trailing|length|Unicode))[^\n]*|` +
		`unknown anchor|cannot decode|invalid map key|[uU]nsupported (?:map key|value))`)
)

// syntaxError rewords a YAML library's error for a document that starts at this line.
func syntaxError(text []byte, line int, err error) *lineError {
	problem := &lineError{firstLine(text, line), "invalid YAML"}
	if match := harmlessWords.FindStringSubmatch(err.Error()); match != nil {
		problem.cause += ": " + match[1]
	}
	if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
		n, _ := strconv.Atoi(match[1]) // they are digits
		problem.line = line - 1 + n
	} else if at := bytes.Index(text, []byte("{{")); at >= 0 && strings.Contains(problem.cause, "map key") {
		return &lineError{line + linesIn(text[:at]), unrendered} // which parses as a map inside a key
	} else {
		problem.cause += ", in the document that starts here"
	}
	return explain(text, line, problem)
}

// explain looks for the usual causes of a syntax error. Parsers report one on its line, the one before, or a later one.
func explain(text []byte, line int, problem *lineError) *lineError {
	number := line - 1
	for content := range bytes.Lines(text) {
		number++
		words := bytes.TrimLeft(content, " \t")
		switch near := number >= problem.line-1; {
		case number > problem.line+1:
			return problem
		case bytes.HasPrefix(content, []byte("```")):
			return &lineError{number, "the line is a Markdown code fence; remove it"}
		case bytes.HasPrefix(words, []byte("//")) && (near || len(words) == len(content)):
			return &lineError{number, "neither YAML nor JSON has // comments"}
		case bytes.Contains(content, []byte(":\u00a0")):
			return &lineError{number, "a no-break space follows the colon; type a plain space"}
		case bytes.HasPrefix(content, []byte("{{")), near && bytes.Contains(content, []byte("{{")):
			return &lineError{number, unrendered}
		case near && bytes.ContainsRune(content[:len(content)-len(words)], '\t') && !looksLikeJSON.Match(text):
			return &lineError{number, "the line is indented with a tab; YAML needs spaces"}
		}
	}
	return problem
}
