package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

const unrendered = "this looks like an unrendered template ({{ ... }}); run helm template first"

var (
	errorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	quoted    = regexp.MustCompile(` '[^']{2,}'`)
	// helmAction matches Helm's own objects. Other templates, such as an alert's, are valid data.
	helmAction = regexp.MustCompile(`\{\{-?\s*(\$?\.(Values|Release|Chart)\b|(include|template) ")`)
)

func splitYAML(text []byte) ([]document, error) {
	// Aliases may multiply the input, but not without bound.
	c := converter{budget: min(2*maxInput, 16<<20+8*len(text))}
	if list, ok := listByItem(c, text); ok {
		return []document{list}, nil
	}
	return c.documents(text)
}

func (c *converter) documents(text []byte) (documents []document, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, syntaxError(text, err)
		}
		c.Buf = nil
		if err := c.value(root.Content[0], 0); err != nil {
			return nil, err
		}
		if string(c.Buf) != "null" {
			documents = append(documents, document{root.Content[0].Line, c.Buf})
		}
	}
}

func syntaxError(text []byte, err error) error {
	match := errorLine.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	line, _ := strconv.Atoi(match[1])
	// An anchor's name may be the rest of an unquoted password.
	return explain(text, max(line, 1), "invalid YAML: "+quoted.ReplaceAllString(err.Error()[len(match[0]):], ""))
}

// explain looks for the usual causes of a syntax error, which parsers report at or before their line.
func explain(text []byte, line int, cause string) error {
	number := 0
	for content := range bytes.Lines(text) {
		indent := content[:len(content)-len(bytes.TrimLeft(content, " \t"))]
		number++
		switch near := number == line || number == line+1; {
		case number <= line && bytes.HasPrefix(content, []byte("```")):
			return &lineError{number, "the line is a Markdown code fence; remove it"}
		case number <= line && bytes.HasPrefix(content, []byte("//")):
			return &lineError{number, "neither YAML nor JSON has // comments"}
		case number <= line && bytes.Contains(content, []byte(":\u00a0")):
			return &lineError{number, "a no-break space follows the colon; use a plain one"}
		case near && bytes.Contains(indent, []byte("\t")) && strings.Contains(cause, "YAML"):
			return &lineError{number, "the line is indented with a tab; YAML needs spaces"}
		case near && bytes.Contains(content, []byte("{{")),
			bytes.HasPrefix(content[len(indent):], []byte("{{-")), helmAction.Match(content):
			return &lineError{number, unrendered}
		}
	}
	return &lineError{line, cause}
}

// converter writes YAML as JSON.
type converter struct {
	jsondoc.Writer
	budget int
}

func (c *converter) spend(n *yaml.Node, depth int) error {
	if c.budget -= len(n.Value) + 4; c.budget < 0 {
		return &lineError{n.Line, "YAML aliases expand to too much data"}
	}
	if depth > jsondoc.MaxDepth {
		return &lineError{n.Line, jsondoc.ErrTooDeep.Error() + ", or an alias refers to itself"}
	}
	return nil
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (c *converter) value(n *yaml.Node, depth int) error {
	n = resolve(n)
	if err := c.spend(n, depth); err != nil {
		return err
	}
	switch n.Kind {
	case yaml.MappingNode:
		c.Open('{')
		defer c.Close('}')
		return c.members(n, map[string]bool{}, depth+1)
	case yaml.SequenceNode:
		c.Open('[')
		defer c.Close(']')
		for _, item := range n.Content {
			if err := c.value(item, depth+1); err != nil {
				return err
			}
		}
		return nil
	default:
		text, isString, err := scalar(n)
		if isString {
			c.String(text)
		} else {
			c.Literal(text)
		}
		return err
	}
}

// members writes the members of n that are not yet written: its own, then those it merges in.
func (c *converter) members(n *yaml.Node, written map[string]bool, depth int) error {
	lines := make(map[string]int, len(n.Content)/2)
	var merged []*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := resolve(pair[0]), resolve(pair[1])
		if err := c.spend(key, depth); err != nil {
			return err
		}
		if key.Tag == "!!merge" {
			if value.Kind == yaml.SequenceNode {
				merged = append(merged, value.Content...)
			} else {
				merged = append(merged, value)
			}
			continue
		}
		name, err := memberName(key, value)
		if err != nil {
			return err
		}
		if first, repeated := lines[name]; repeated {
			return &lineError{key.Line, fmt.Sprintf("duplicate key %q, first at line %d%s", name, first, missingSeparator(name, depth))}
		}
		if lines[name] = key.Line; !written[name] {
			written[name] = true
			c.Name(name)
			if err := c.value(value, depth); err != nil {
				return err
			}
		}
	}
	for _, source := range merged {
		if source = resolve(source); source.Kind != yaml.MappingNode {
			return &lineError{source.Line, "only maps can be merged with <<"}
		}
		if err := c.spend(source, depth); err != nil {
			return err
		}
		if err := c.members(source, written, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func memberName(key, value *yaml.Node) (string, error) {
	switch {
	case key.Kind == yaml.MappingNode && key.Style == yaml.FlowStyle:
		return "", &lineError{key.Line, unrendered}
	case key.Kind != yaml.ScalarNode:
		return "", &lineError{key.Line, "a key must be a string"}
	case (key.Value == "name" || key.Value == "namespace" || key.Value == "image") && helmAction.MatchString(value.Value):
		return "", &lineError{value.Line, unrendered}
	}
	name, isString, err := scalar(key)
	if name == "null" && !isString {
		return "", &lineError{key.Line, "a key must be a string, not null"}
	}
	return name, err
}

func missingSeparator(name string, depth int) string {
	if depth == 1 && (name == "apiVersion" || name == "kind") {
		return `; is a "---" line missing between two objects?`
	}
	return ""
}
