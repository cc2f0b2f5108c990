// Package fieldpath reads and applies paths such as
// spec.containers[name=app].env[*] and metadata.annotations["example.com/x"].
package fieldpath

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// Path selects values in a document.
type Path []step

type stepKind uint8

const (
	byName     stepKind = iota // .name or ["name"]
	byIndex                    // [2]
	byMembers                  // [name=app], [port=53,protocol=UDP]
	everything                 // [*]
)

type step struct {
	kind       stepKind
	key        string // escaped
	index      int
	conditions []Condition
}

// Condition selects the list items whose member Name has the text Value.
type Condition struct{ Name, Value string }

// ItemStep writes the step that selects an item by its members.
func ItemStep(conditions []Condition) string {
	parts := make([]string, len(conditions))
	for i, c := range conditions {
		parts[i] = quoteIfNeeded(c.Name) + "=" + quoteIfNeeded(c.Value)
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func quoteIfNeeded(s string) string {
	if s == "" || strings.ContainsFunc(s, endsWord) {
		return string(jsondoc.AppendString(nil, s))
	}
	return s
}

// endsWord reports whether r needs quotes inside brackets.
func endsWord(r rune) bool {
	return strings.ContainsRune(`[],="*\`, r) || unicode.IsSpace(r) || !unicode.IsPrint(r)
}

func endsName(r rune) bool { return r == '.' || endsWord(r) }

type parser struct{ rest string }

// Parse reads a path. Its error says where the syntax is wrong.
func Parse(text string) (Path, error) {
	p := parser{rest: text}
	var path Path
	for len(path) == 0 || p.rest != "" {
		s, err := p.step(len(path) == 0)
		if err != nil {
			return nil, fmt.Errorf("path %q: %w at offset %d", text, err, len(text)-len(p.rest))
		}
		path = append(path, s)
	}
	return path, nil
}

// MustParse is Parse for constants.
func MustParse(text string) Path {
	path, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return path
}

func (p *parser) accept(token string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *parser) until(ends func(rune) bool) string {
	word := p.rest
	if i := strings.IndexFunc(word, ends); i >= 0 {
		word = word[:i]
	}
	p.rest = p.rest[len(word):]
	return word
}

func (p *parser) step(first bool) (step, error) {
	if p.accept("[") {
		s, err := p.bracketed()
		if err == nil && !p.accept("]") {
			err = errors.New(`expected "]"`)
		}
		return s, err
	}
	if !p.accept(".") && !first {
		return step{}, errors.New(`expected "." or "["`)
	}
	name := p.until(endsName)
	if name == "" {
		return step{}, errors.New("expected a field name")
	}
	if strings.Contains(name, "/") {
		// Such a key nearly always has dots too, which would silently split it.
		return step{}, errors.New(`a key with a slash is written ["example.com/key"]`)
	}
	return step{kind: byName, key: jsondoc.Escape(name)}, nil
}

func (p *parser) bracketed() (step, error) {
	if p.accept("*") {
		return step{kind: everything}, nil
	}
	quoted := strings.HasPrefix(p.rest, `"`)
	word, err := p.word()
	switch {
	case err != nil:
		return step{}, err
	case strings.HasPrefix(p.rest, "="):
		return p.conditions(word)
	case quoted:
		return step{kind: byName, key: jsondoc.Escape(word)}, nil
	}
	index, err := strconv.ParseUint(word, 10, 31)
	if err != nil {
		return step{}, errors.New(`expected *, an index, a "quoted key" or name=value`)
	}
	return step{kind: byIndex, index: int(index)}, nil
}

func (p *parser) conditions(name string) (step, error) {
	s := step{kind: byMembers}
	for {
		if !p.accept("=") {
			return s, errors.New(`expected "="`)
		}
		value, err := p.word()
		if err != nil {
			return s, err
		}
		s.conditions = append(s.conditions, Condition{jsondoc.Escape(name), value})
		if !p.accept(",") {
			return s, nil
		}
		name, err = p.word()
		if err != nil {
			return s, err
		}
	}
}

// word reads a bare word or a JSON string.
func (p *parser) word() (word string, err error) {
	if !strings.HasPrefix(p.rest, `"`) {
		word = p.until(endsWord)
		if word == "" {
			return "", errors.New("expected a name or a value")
		}
		return word, nil
	}
	decoder := json.NewDecoder(strings.NewReader(p.rest))
	if decoder.Decode(&word) != nil {
		return "", errors.New("expected a complete JSON string")
	}
	p.rest = p.rest[decoder.InputOffset():]
	return word, nil
}

// Member returns the path that leads through the members with these names.
func Member(names ...string) Path {
	path := make(Path, len(names))
	for i, name := range names {
		path[i] = step{kind: byName, key: jsondoc.Escape(name)}
	}
	return path
}
