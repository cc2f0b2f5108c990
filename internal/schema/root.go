package schema

import (
	"slices"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
)

// TypeMeta names a kind. Either part may be missing.
type TypeMeta struct{ APIVersion, Kind string }

func (m TypeMeta) String() string { return strings.TrimSpace(m.APIVersion + " " + m.Kind) }

// GroupVersionKind converts m.
func (m TypeMeta) GroupVersionKind() runtimeschema.GroupVersionKind {
	return runtimeschema.FromAPIVersionAndKind(m.APIVersion, m.Kind)
}

// Group returns the API group, which is "" for the core group.
func (m TypeMeta) Group() string { return m.APIVersion[:max(0, strings.IndexByte(m.APIVersion, '/'))] }

// IsSecret reports whether objects of this kind hold values that must not be shown.
func (m TypeMeta) IsSecret() bool { return m.Kind == "Secret" && m.Group() == "" }

// unversioned keeps only the group of the API version.
func (m TypeMeta) unversioned() TypeMeta {
	return TypeMeta{m.Group(), m.Kind}
}

// Root describes a whole API object.
type Root struct {
	TypeMeta
	Type *Type
	// BuiltIn marks the kinds that the API server itself defines.
	BuiltIn bool
	// FromCRD is true when Type comes from a CRD or its OpenAPI document.
	FromCRD bool
	// KnowsDefaults is true when Type holds every default that the server applies.
	KnowsDefaults bool
	// LacksConditions is true for a custom kind whose objects, as the caller reads them, can have no status.conditions.
	LacksConditions bool
	// StatusRules says where a CRD's rules that read status report a refusal: at a fieldPath, or at "" for the root.
	StatusRules []string
}

// KindNamed returns a stable built-in kind, or nil.
func KindNamed(apiVersion, kind string) *Root { return builtins().byKind[TypeMeta{apiVersion, kind}] }

// Spelling returns the built-in kind that m names in any letter case, or else m's own kind.
func (m TypeMeta) Spelling() string {
	known := builtins().byKind
	if known[m] == nil {
		for other := range known {
			if other.APIVersion == m.APIVersion && strings.EqualFold(other.Kind, m.Kind) {
				return other.Kind
			}
		}
	}
	return m.Kind
}

var serverOwned = []string{
	"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp",
	"generation", "managedFields", "resourceVersion", "selfLink", "uid",
}

// ServerOwned reports whether key names metadata that only the server writes.
func ServerOwned(key []byte) bool { return slices.Contains(serverOwned, string(key)) }

// rootMetadata describes an object's own metadata, which is the same for every kind.
func (c *catalog) rootMetadata() *Field {
	t := c.structs["meta/v1.ObjectMeta"].clone()
	for _, key := range serverOwned {
		t.Fields[key] = ignored(key, t.Field(key).Type)
	}
	for _, key := range []string{"name", "namespace"} {
		t.Fields[key] = &Field{Key: key, Type: leaves["string"], ZeroIsUnset: true, Identity: true}
	}
	annotations := container(Map, leaves["string"], NullIsZero)
	annotations.Elem.Annotation = true
	t.Fields["annotations"] = &Field{Key: "annotations", Type: annotations, ZeroIsUnset: true}
	return &Field{Key: "metadata", Type: t, ZeroIsUnset: true}
}

func ignored(key string, t *Type) *Field { return &Field{Key: key, Type: t, ignoredWhen: always} }

// ignoresStatus is for a kind whose status a write of the object does not set, or is not known to.
const ignoresStatus = false

// asRoot adds what holds at the top of every object.
func (c *catalog) asRoot(t *Type, comparesStatus bool) *Type {
	root := t.clone()
	if root.Kind != Struct {
		root = &Type{Kind: Struct, Fields: map[string]*Field{}}
	}
	root.Atomic, root.Indivisible = false, false
	root.Fields["metadata"] = c.metadata
	root.Fields["apiVersion"], root.Fields["kind"] = ignored("apiVersion", leaves["string"]), ignored("kind", leaves["string"])
	if !comparesStatus {
		root.Fields["status"] = ignored("status", Any)
	}
	return root
}

// lacksConditions reports whether the type of an object has no place for status.conditions.
// HasOnlyItsFields says whether a struct can have no other members than its Fields.
func lacksConditions(object *Type, hasOnlyItsFields func(*Type) bool) bool {
	lacks := func(t *Type, key string) bool { return hasOnlyItsFields(t) && t.Fields[key] == nil }
	return lacks(object, "status") || lacks(object.Field("status").Type, "conditions")
}
