// Package canonical writes JSON that has exactly one form for each value. Use [Marshal] for a Go
// value, [Transform] for JSON text, and [MarshalByValue] where 1Gi and 1024Mi must give the same bytes.
//
// Keys are sorted at every depth, there is no white space, null members are
// dropped, and each string and number has one spelling. The bytes stay the same
// across runs, Go versions and k8s.io/api versions, for the fields that both
// versions have. [Formats] defines them.
//
// NaN, cycles, duplicate keys, unsupported Go types and nesting past 10,000 levels
// are errors that name the path. A document past 32 MiB is an error too. No
// function changes its argument, and all are safe for concurrent use.
//
// [Formats]: https://github.com/objectmatcher/objectmatcher/blob/main/docs/formats.md
package canonical

import (
	"bytes"
	"fmt"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// Marshal returns the canonical JSON of v: what the API server is meant to receive.
//
// It names fields and calls marshal methods as encoding/json does. A struct field
// tagged omitempty or omitzero is dropped when it is zero, structs included. Zero
// means nil, empty, true from an IsZero method, or a struct of zero fields; a
// non-nil pointer is never zero. Map entries and list items are kept when empty.
func Marshal(v any) ([]byte, error) { return marshal(v, encode.Canonical) }

// MarshalByValue returns the form of v that hashes are taken of. Unlike Marshal
// it drops every zero struct field whatever its tag, and writes equal values of
// type resource.Quantity alike. Maps and unstructured objects have no types to go
// by, so a string in them stays as it is spelled.
func MarshalByValue(v any) ([]byte, error) { return marshal(v, encode.ByValue) }

func marshal(v any, mode encode.Mode) ([]byte, error) {
	arena := jsondoc.NewArena()
	defer arena.Release()
	w := arena.Writer()
	var err error
	w.Buf, err = encode.Append(w.Buf, v, mode)
	if err != nil {
		return nil, fmt.Errorf("canonical: %w", err)
	}
	return bytes.Clone(w.Buf), nil
}

// Transform rewrites one JSON document in canonical form. Whole numbers that fit
// an int64 or a uint64 stay exact; others are rounded to a float64.
func Transform(doc []byte) ([]byte, error) {
	arena := jsondoc.NewArena()
	defer arena.Release()
	root, err := arena.Doc().Parse(doc)
	if err != nil {
		return nil, fmt.Errorf("canonical: %w", err)
	}
	return bytes.Clone(root.Raw()), nil
}
