package cli

import (
	"bytes"
	"strconv"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// trail is the path to where a walk stands. A string for each level would take memory by the square of the depth.
type trail struct{ text []byte }

// enter adds a step, and returns the length for leave.
func (t *trail) enter(step string) (before int) {
	before = len(t.text)
	t.text = append(t.text, step...)
	return before
}

func (t *trail) leave(before int) { t.text = t.text[:before] }

func (t *trail) String() string { return string(bytes.TrimPrefix(t.text, []byte("."))) }

// itemStep names an item by its keys, or else by its index.
func itemStep(list *schema.Type, index int, item jsondoc.Node) string {
	if len(list.Keys) > 0 {
		return schema.Path{{Item: item, List: list}}.String()
	}
	return "[" + strconv.Itoa(index) + "]"
}
