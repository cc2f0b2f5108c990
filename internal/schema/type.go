// Package schema holds everything the module knows about Kubernetes kinds, as data.
//
// Built-in kinds come from builtin.txt, which is generated from the newest
// supported Kubernetes, and from the hand-written tables beside it. So answers do
// not depend on the linked k8s.io/api. Custom kinds come from a Go type or a CRD.
package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// Kind says what sort of value a Type describes.
type Kind uint8

// The kinds of Type.
const (
	Unknown Kind = iota
	Scalar
	IntOrString
	Quantity
	MilliQuantity // a quantity that the server rounds up to thousandths
	Bytes
	Time
	MicroTime
	Opaque // any JSON, stored as sent
	Struct
	Map
	List
)

// Type describes a value. Types are never nil, and never change once built.
type Type struct {
	Kind Kind
	// Atomic marks an object that belongs to one writer whole.
	Atomic bool

	// Fields are a struct's members, by escaped key.
	Fields map[string]*Field
	// Defaulted lists the Fields that have a Default, in key order.
	Defaulted []*Field
	// OneOf lists members that exclude each other.
	OneOf []string
	// Switches lists members whose value decides which others may be set.
	Switches []Switch

	// Elem describes a list's items or a map's entries.
	Elem *Field
	ListRules
}

// ListRules say how the items of a list are told apart.
type ListRules struct {
	// Keys are the members that identify an item. A Set's items are their own keys.
	Keys []string
	Set  bool
	// Ordered is true where the order of keyed items has a meaning.
	Ordered bool
	// Label is a member that is unique too, and follows an item when its key changes.
	Label string
	// EmptyLabelCounts is true where at most one item may be without a label.
	EmptyLabelCounts bool

	// Merges is true where a strategic merge patch merges the list, by MergeKey
	// unless it holds scalars. It replaces any other list.
	Merges   bool
	MergeKey string
}

// Switch is a member such as a strategy's type.
type Switch struct {
	Field string
	Arms  []Arm
}

// Arm is a part of an object that is allowed only while its Switch has one of Values.
type Arm struct {
	Path   fieldpath.Path
	Values []string
}

// Field describes a member of an object, or an element of a list or a map.
type Field struct {
	Key  string
	Type *Type

	// Whole marks an object that goes with all it holds once the caller drops it.
	Whole bool
	// ZeroIsUnset is true where a zero value cannot be told from a missing one.
	ZeroIsUnset bool
	// Replaces is true where a strategic merge patch replaces an object.
	Replaces bool

	// Default gives the value that the server stores when parent leaves the field unset.
	Default func(parent jsondoc.Node) jsondoc.Node
	// Follows marks a default that must be worked out again when its inputs change.
	Follows bool
	// Filled reports whether the server or a controller picks a value that cannot be foreseen.
	Filled func(parent jsondoc.Node) bool
	// Discarded reports whether the server disregards the value that parent gives.
	Discarded func(parent jsondoc.Node) bool
	// Extended marks a value to which the server adds members and trailing items.
	Extended bool

	// Identity marks name and namespace, which count only where both sides have them.
	Identity bool
	// Annotation marks the entries of the object's own annotations.
	Annotation bool
}

var (
	// Any describes a value about which nothing is known.
	Any = &Type{}
	// unknown is the Field for a member that the schema lacks.
	unknown = &Field{Type: Any}
)

// Member describes the member of an object with the given escaped key.
func (t *Type) Member(key []byte) *Field {
	if t.Kind == Map {
		return t.Elem
	}
	if f := t.Fields[string(key)]; f != nil {
		return f
	}
	return unknown
}

// Field describes the member of a struct with the given escaped key.
func (t *Type) Field(key string) *Field {
	if f := t.Fields[key]; f != nil {
		return f
	}
	return unknown
}

// Item describes the items of a list.
func (t *Type) Item() *Type {
	if t.Kind != List {
		return Any
	}
	return t.Elem.Type
}

// Keyed reports whether t is a list whose items belong to writers one by one.
func (t *Type) Keyed() bool { return t.Set || len(t.Keys) > 0 }

// Known reports whether the schema has the field.
func (f *Field) Known() bool { return f != unknown }

// Disregarded reports whether the value that parent gives the field has no effect.
func (f *Field) Disregarded(parent jsondoc.Node) bool {
	return f.Discarded != nil && f.Discarded(parent)
}

// Assigned reports whether something else picks the value when parent leaves it unset.
func (f *Field) Assigned(parent jsondoc.Node) bool { return f.Filled != nil && f.Filled(parent) }

// DefaultIn returns the field's default in parent, or the zero Node.
func (f *Field) DefaultIn(parent jsondoc.Node) jsondoc.Node {
	if f.Default == nil {
		return jsondoc.Node{}
	}
	return f.Default(parent)
}

// Effective returns the field's value in parent, with its default filled in.
func (f *Field) Effective(parent jsondoc.Node) jsondoc.Node {
	if value := parent.Get(f.Key); !f.Unset(value) {
		return value
	}
	return f.DefaultIn(parent)
}

func container(kind Kind, elem *Type) *Type {
	return &Type{Kind: kind, Elem: &Field{Type: elem, Whole: true}}
}

// clone copies t far enough for its own fields to be replaced.
func (t *Type) clone() *Type {
	c := *t
	c.Fields = maps.Clone(t.Fields)
	return &c
}

// listDefaults fills in Defaulted.
func (t *Type) listDefaults() {
	t.Defaulted = nil
	for _, f := range t.Fields {
		if f.Default != nil {
			t.Defaulted = append(t.Defaulted, f)
		}
	}
	slices.SortFunc(t.Defaulted, func(a, b *Field) int { return strings.Compare(a.Key, b.Key) })
}
