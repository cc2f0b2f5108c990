// Package change defines the form in which a difference is shown to users. Package patch gives it its public name.
package change

import (
	"fmt"

	"github.com/objectmatcher/objectmatcher/internal/encode"
)

// Op says what a Change does.
type Op string

// The values of Op.
const (
	// Added means that the live object lacks the field.
	Added Op = "added"
	// Changed means that the live object has another value.
	Changed Op = "changed"
	// Removed means that the field goes from the live object.
	Removed Op = "removed"
)

// Change is one reason for a write.
type Change struct {
	// Path is in the syntax of patch.IgnorePaths.
	Path string `json:"path"`
	Op   Op     `json:"op"`
	// Old is nil for Added, and New for Removed. They hold values as unstructured
	// objects do, so a null is nil too. For a Secret's values they hold the string "redacted".
	Old any `json:"old,omitempty"`
	New any `json:"new,omitempty"`
	// Manager is the field manager that wrote the live value, or "" where managedFields do not say.
	Manager string `json:"manager,omitempty"`
	// Ours is true if Manager is the caller, under its present name or an earlier one.
	Ours bool `json:"ours,omitempty"`
}

// String describes the change on one line, and names the Manager if that is someone else.
func (c Change) String() string {
	text := func(value any) []byte {
		out, _ := encode.Append(nil, value, encode.Object) // nothing for a value that JSON cannot hold
		return out
	}
	var by string
	if c.Manager != "" && !c.Ours {
		by = " (set by " + c.Manager + ")"
	}
	switch c.Op {
	case Added:
		return fmt.Sprintf("%s: added %s", c.Path, text(c.New))
	case Removed:
		return fmt.Sprintf("%s: removed %s%s", c.Path, text(c.Old), by)
	default:
		return fmt.Sprintf("%s: %s%s -> %s", c.Path, text(c.Old), by, text(c.New))
	}
}
