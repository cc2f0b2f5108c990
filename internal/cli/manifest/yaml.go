package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	tree "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// maxYAML is the most YAML of one object. Parsing takes many times its size, and a cluster stores 1.5 MiB.
const maxYAML = 8 << 20

func tooMuchYAML(line int) *lineError {
	return &lineError{line, fmt.Sprintf("one object's YAML is larger than %d MiB", maxYAML>>20)}
}

// checkYAMLSizes refuses a document that is too large before it is even cut out. JSON, and a List, may be larger.
func checkYAMLSizes(text []byte) *lineError {
	line := 1
	for document := range bytes.SplitSeq(text, []byte("\n---")) {
		if len(document) > maxYAML && itemsLine(document) < 0 && !looksLikeJSON.Match(document[:1<<10]) {
			return tooMuchYAML(line)
		}
		line += linesIn(document) + 1
	}
	return nil
}

// yaml converts one document, which starts at this line, with kubectl's own library.
func (s *splitter) yaml(text []byte, line int) ([]byte, *lineError) {
	if len(text) > maxYAML {
		return nil, tooMuchYAML(line)
	}
	if err := s.inspect(text, line); err != nil {
		return nil, err
	}
	converted, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, syntaxError(text, line, err)
	}
	return converted, nil
}

// inspect looks at a document's tree for what the conversion does in silence: expanding
// aliases without bound, and dropping what a later key or a missing separator hides.
func (s *splitter) inspect(text []byte, line int) *lineError {
	var root tree.Node
	decoder := tree.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&root); err != nil {
		// It may have aliases, which must not go uncounted.
		if bytes.ContainsRune(text, '&') && !errors.Is(err, io.EOF) {
			return syntaxError(text, line, err)
		}
		return nil
	}
	if !errors.Is(decoder.Decode(new(tree.Node)), io.EOF) {
		s.warn(line-1+root.Content[0].Line, `only the first document here is read; is a "---" line missing?`)
	}
	s.budget -= s.visit(&root, line-1, map[*tree.Node]int{})
	if s.budget < 0 {
		return &lineError{firstLine(text, line), "YAML aliases expand to too much data"}
	}
	return nil
}

// endsAfterOne reports whether text is one YAML document and no more.
func endsAfterOne(text []byte) bool {
	decoder := tree.NewDecoder(bytes.NewReader(text))
	hasFirst := len(text) <= maxYAML && decoder.Decode(new(tree.Node)) == nil
	return hasFirst && errors.Is(decoder.Decode(new(tree.Node)), io.EOF)
}

func (s *splitter) warn(line int, text string) {
	s.warnings = append(s.warnings, &lineError{line, text})
}

// visit warns of what is odd in n, and returns about the size that n expands to. Sizes holds those of the anchors so
// far.
func (s *splitter) visit(n *tree.Node, linesBefore int, sizes map[*tree.Node]int) int {
	if n.Kind == tree.AliasNode {
		const perAlias = 16 // an alias of something small still costs a map or a slice
		return perAlias + sizes[n.Alias]
	}
	if len(n.Tag) > 1 && !strings.HasPrefix(n.Tag, "!!") {
		s.warn(linesBefore+n.Line, "the value starts with !, so its first word is dropped as a tag; put it in quotes")
	}
	if n.Kind == tree.MappingNode {
		s.checkKeys(n, linesBefore)
	}
	size := 2 + len(n.Value)
	for _, child := range n.Content {
		size = min(size+s.visit(child, linesBefore, sizes), 1<<30) // far past any budget, and short of overflow
	}
	if n.Anchor != "" {
		sizes[n] = size
	}
	return size
}

// checkKeys warns of repeated keys. A key that a merge brings in is not seen here, and may be overridden.
func (s *splitter) checkKeys(mapping *tree.Node, linesBefore int) {
	first := make(map[string]int, len(mapping.Content)/2)
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		if key.Kind != tree.ScalarNode || key.Tag == "!!merge" {
			continue
		}
		before, repeated := first[key.Value]
		if !repeated {
			first[key.Value] = linesBefore + key.Line
			continue
		}
		text := fmt.Sprintf("duplicate key %q, first at line %d; the last one wins", key.Value, before)
		if key.Value == "kind" || key.Value == "metadata" {
			text += `. If two objects run together, one is lost: is a "---" line missing?`
		}
		s.warn(linesBefore+key.Line, text)
	}
}
