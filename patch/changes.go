package patch

import "github.com/objectmatcher/objectmatcher/internal/change"

// Op says what a Change does. It is a string.
type Op = change.Op

// The values of Op.
const (
	// Added means that the live object lacks the field.
	Added Op = change.Added
	// Changed means that the live object has another value.
	Changed Op = change.Changed
	// Removed means that the field goes from the live object.
	Removed Op = change.Removed
)

// Change is one reason for a write. Its String method describes it on one line. Its fields are:
//
//	Path     string // in the syntax of IgnorePaths
//	Op       Op
//	Old, New any    // as unstructured objects hold values, or "redacted" for a Secret's
//	Manager  string // the field manager that wrote the live value, or "" where managedFields do not say
//	Ours     bool   // true if Manager is the caller, under its present name or an earlier one
//
// Old is nil for Added, and New for Removed. A null is nil too.
type Change = change.Change
