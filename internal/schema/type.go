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
	Float // a number that the server holds as a float64
	Duration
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
	// Indivisible marks a struct that may be invalid without any one of its members, such as a probe.
	Indivisible bool
	// Closed marks a struct of a CRD from which the server prunes unknown members.
	Closed bool
	// Zero is what the server makes of a null of this type in a built-in map or list.
	Zero jsondoc.Node

	// Fields are a struct's members, or the entries of a map that have rules of their own, by escaped key.
	Fields map[string]*Field
	// Defaulted lists the Fields that have a Default, in key order.
	Defaulted []*Field
	// OneOf lists members that exclude each other.
	OneOf []string
	// Switches lists members whose value decides which others may be set.
	Switches []Switch
	// LabelsFollow marks a kind whose own labels default to those of its pod template.
	LabelsFollow bool

	// Elem describes a list's items or a map's entries.
	Elem *Field
	ListRules
}

// ListRules say how the items of a list are told apart.
type ListRules struct {
	// Keys are the members that identify an item. A Set's items are their own keys.
	Keys []string
	Set  bool
	// Ordered is true where the order of keyed items may have a meaning. See OrderCounts.
	Ordered bool
	// orderedWhen, if set, tells by its items whether the order of an Ordered list has any effect.
	orderedWhen func(items []jsondoc.Node) bool
	// Label is a member that is unique too, and follows an item when its key changes.
	Label string
	// EmptyLabelCounts is true where at most one item may be without a label.
	EmptyLabelCounts bool
	// StoredOnce is true where the server stores equal items once.
	StoredOnce bool
	// Succeeds reports whether an item takes the place of an older one with another key.
	Succeeds func(item, older jsondoc.Node) bool
	// ServerAdds recognises the items that Kubernetes itself puts in the list.
	ServerAdds func(item jsondoc.Node) bool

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

// NullRule says what the server does with a null that is sent for a field.
type NullRule uint8

// The values of NullRule.
const (
	NullIsMissing NullRule = iota
	NullIsZero             // in a built-in map or list
	NullStays              // in a nullable or free-form field
	NullMayStay            // nothing says which
)

// Field describes a member of an object, or an element of a list or a map.
type Field struct {
	Key  string
	Type *Type

	// Whole marks an object that, unless managedFields show other writers in it, goes
	// with all it holds once the caller drops it.
	Whole bool
	// Required marks a member without which its object is invalid.
	Required bool
	// Immutable marks a field of a custom resource that has the rule self == oldSelf.
	Immutable bool
	// Replaces is true where a strategic merge patch replaces an object.
	Replaces bool

	// ZeroIsUnset is true where a zero value cannot be told from a missing one.
	ZeroIsUnset bool
	// ZeroMayVanish is true where the server stores a zero, but any writer who uses the Go type leaves it out.
	ZeroMayVanish bool
	Null          NullRule
	// sendsNil is true where the caller's Go type writes a nil as null.
	sendsNil bool

	// Default gives the value that the server stores when parent leaves the field unset.
	Default func(parent jsondoc.Node) jsondoc.Node
	// Follows marks a default that must be worked out again when its inputs change.
	Follows bool
	// Alias marks one of two fields that the server keeps equal.
	Alias bool
	// pickedWhen and ignoredWhen are behind ServerPicks and ServerIgnores.
	pickedWhen, ignoredWhen func(parent jsondoc.Node) bool
	// Extended marks a value to which the server adds members and trailing items.
	Extended bool
	// Irremovable reports whether the server silently puts value back when parent is sent without it.
	Irremovable func(value, parent jsondoc.Node) bool

	// Replicas marks the size of a workload, which leaving it out must not change.
	Replicas bool
	// Identity marks name and namespace, which count only where both sides have them.
	Identity bool
	// Annotation marks the entries of the object's own annotations.
	Annotation bool

	// ServerSide is for foreseeing a server-side apply. The merge does not read it.
	ServerSide ServerSide
}

var (
	// Any describes a value about which nothing is known.
	Any = &Type{}
	// unknown is the Field for a member that the schema lacks.
	unknown = &Field{Type: Any, Null: NullMayStay}
	// opaque describes JSON that is stored as sent, and verbatim each part of it.
	opaque   = &Type{Kind: Opaque, Atomic: true}
	verbatim = &Field{Type: opaque, Null: NullStays}
)

// Member describes the member of an object with the given escaped key.
func (t *Type) Member(key []byte) *Field {
	if f := t.Fields[string(key)]; f != nil {
		return f
	}
	return t.otherMember()
}

func (t *Type) otherMember() *Field {
	switch t.Kind {
	case Map:
		return t.Elem
	case Opaque:
		return verbatim
	default:
		return unknown
	}
}

// Field is Member for a key in a string.
func (t *Type) Field(key string) *Field {
	if f := t.Fields[key]; f != nil {
		return f
	}
	return t.otherMember()
}

// Element describes the items of a list, as a field.
func (t *Type) Element() *Field {
	switch t.Kind {
	case List:
		return t.Elem
	case Opaque:
		return verbatim
	default:
		return unknown
	}
}

// Item describes the items of a list.
func (t *Type) Item() *Type { return t.Element().Type }

// Keyed reports whether t is a list whose items belong to writers one by one.
func (t *Type) Keyed() bool { return t.Set || len(t.Keys) > 0 }

// OrderCounts reports whether the order of these items of a keyed list has a meaning.
func (t *Type) OrderCounts(items []jsondoc.Node) bool {
	return t.Ordered && (t.orderedWhen == nil || t.orderedWhen(items))
}

// Lacks reports whether a value that a server stored has a member that t says it would prune.
func (t *Type) Lacks(value jsondoc.Node) bool {
	for child := range value.Children {
		f := t.Element()
		if value.Kind() == jsondoc.Object {
			f = t.Member(child.Key())
		}
		if isUnknown := t.Closed && !f.Known(); isUnknown || f.Type.Lacks(child) {
			return true
		}
	}
	return false
}

// Known reports whether the schema has the field.
func (f *Field) Known() bool { return f != unknown }

// ServerIgnores reports whether the value that parent gives the field has no effect.
func (f *Field) ServerIgnores(parent jsondoc.Node) bool {
	return f.ignoredWhen != nil && f.ignoredWhen(parent)
}

// ServerPicks reports whether, when parent leaves the field unset, the server or a
// controller chooses a value that cannot be foreseen, such as a cluster IP.
func (f *Field) ServerPicks(parent jsondoc.Node) bool {
	return f.pickedWhen != nil && f.pickedWhen(parent)
}

// NilIsNull reports whether a create stores null for a field that the caller's Go value leaves nil.
func (f *Field) NilIsNull() bool { return f.sendsNil && f.Null == NullStays }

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

func container(kind Kind, elem *Type, null NullRule) *Type {
	t := &Type{Kind: kind, Zero: jsondoc.EmptyObject, Elem: &Field{Type: elem, Whole: true, Null: null}}
	if kind == List {
		t.Zero = emptyList
	}
	return t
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
