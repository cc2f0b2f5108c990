package patch

import (
	"bytes"
	"fmt"

	"github.com/objectmatcher/objectmatcher/internal/diff"
	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

// Op says what a Change does.
type Op string

// The values of Op.
const (
	Added   Op = "added"
	Changed Op = "changed"
	Removed Op = "removed"
)

// Change is one reason for a write.
type Change struct {
	// Path is in the syntax of IgnorePaths.
	Path string `json:"path"`
	Op   Op     `json:"op"`
	// Old is nil for Added, and New for Removed. They hold values as unstructured
	// objects do. For a Secret's values they hold the string "redacted".
	Old any `json:"old,omitempty"`
	New any `json:"new,omitempty"`
}

// String describes the change on one line.
func (c Change) String() string {
	text := func(value any) []byte {
		out, _ := encode.Append(nil, value, encode.Canonical) // nothing for a value that JSON cannot hold
		return out
	}
	switch c.Op {
	case Added:
		return fmt.Sprintf("%s: added %s", c.Path, text(c.New))
	case Removed:
		return fmt.Sprintf("%s: removed %s", c.Path, text(c.Old))
	default:
		return fmt.Sprintf("%s: %s -> %s", c.Path, text(c.Old), text(c.New))
	}
}

// Changes lists what the patch does, and is empty exactly when the patch is. An
// unkeyed list is one change, and so is a keyed list that is reordered. It is safe to log.
func (p *PatchResult) Changes() []Change {
	arena := jsondoc.NewArena()
	defer arena.Release()
	live, merged, err := p.documents(arena)
	if err != nil {
		return nil
	}
	var changes []Change
	for _, c := range diff.Changes(p.rules.Type, live, merged) {
		shown := func(value jsondoc.Node) any {
			if value.Exists() && p.rules.IsSecret() && (secret.Hides(c.Path, c.Old) || secret.Hides(c.Path, c.New)) {
				return secret.Placeholder
			}
			return value.Value()
		}
		changes = append(changes, Change{Path: c.Path, Op: Op(c.Op()), Old: shown(c.Old), New: shown(c.New)})
	}
	return changes
}

// String shows the patch and the three documents. For a Secret it hides the
// values, and lists the changes in place of the patch.
func (p *PatchResult) String() string {
	if p == nil {
		return "<nil>"
	}
	patch, documents := p.Patch, [][]byte{p.Current, p.Modified, p.Original}
	if p.rules.Root != nil && p.rules.IsSecret() || p.rules.Root == nil && bytes.Contains(p.Current, []byte(`"kind":"Secret"`)) {
		if !p.IsEmpty() {
			patch = fmt.Append(nil, p.Changes())
		}
		for i, text := range documents {
			documents[i] = nil
			if object, err := parseObject(new(jsondoc.Doc), text); err == nil {
				documents[i] = secret.Mask(object).Raw()
			}
		}
	}
	return fmt.Sprintf("\nPatch: %s \nCurrent: %s\nModified: %s\nOriginal: %s\n", patch, documents[0], documents[1], documents[2])
}
