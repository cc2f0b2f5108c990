package schema

import (
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// fromOpenAPI reads a CRD's structural schema. Stored is the same place in the schema
// of the storage version, or missing. Where the schema is silent, the knowledge comes
// from goType, which describes the same value and may be Any.
func fromOpenAPI(schema, stored jsondoc.Node, goType *Type) *Type {
	entries := schema.Get("additionalProperties").Only(jsondoc.Object)
	var t *Type
	switch {
	case schema.Get("items").Kind() == jsondoc.Object:
		return listFromOpenAPI(schema, stored, goType)
	case schema.Get("properties").Kind() == jsondoc.Object:
		t = structFromOpenAPI(schema, stored, goType)
	case entries.Exists():
		t = container(Map, fromOpenAPI(entries, stored.Get("additionalProperties"), goType.Member(nil).Type), nullRuleOf(entries))
		t.Elem.Immutable = isImmutable(entries)
		t.Elem.ServerSide = serverSideOf(entries)
	case isQuantitySchema(schema):
		return leaves["quantity"]
	case schema.Get("format").Is(`"duration"`):
		return leaves["duration"]
	default:
		t = goType.clone()
	}
	if schema.Get("x-kubernetes-embedded-resource").Is("true") {
		t = withObjectMeta(t)
	}
	t.Atomic = schema.Get("x-kubernetes-map-type").Is(`"atomic"`)
	return t
}

// withObjectMeta describes an embedded resource, whose metadata the server passes through its Go type.
func withObjectMeta(t *Type) *Type {
	if t.Kind != Struct {
		t = &Type{Kind: Struct, Fields: map[string]*Field{}}
	}
	t.Fields["metadata"] = &Field{Key: "metadata", Type: BuiltIn("meta/v1.ObjectMeta")}
	return t
}

func nullRuleOf(schema jsondoc.Node) NullRule {
	if schema.Get("nullable").Is("true") {
		return NullStays
	}
	return NullIsMissing
}

// isQuantitySchema recognises the pattern that generators write for a quantity,
// by its binary suffixes. Other int-or-string values are ports and percentages.
func isQuantitySchema(schema jsondoc.Node) bool {
	return schema.Get("format").Is(`"quantity"`) || strings.Contains(schema.Get("pattern").Text(), "[KMGTPE]i")
}

func structFromOpenAPI(schema, stored jsondoc.Node, goType *Type) *Type {
	t := &Type{Kind: Struct, Fields: map[string]*Field{}}
	if goType.Kind == Struct {
		t = goType.clone()
	}
	t.Closed = !schema.Get("x-kubernetes-preserve-unknown-fields").Exists() && !schema.Get("x-kubernetes-embedded-resource").Exists()
	storedProperties := stored.Get("properties").Cursor()
	for property := range schema.Get("properties").Children {
		f := fieldFromOpenAPI(property, storedProperties.Seek(property.Key()), goType.Member(property.Key()))
		t.Fields[f.Key] = f
	}
	for name := range schema.Get("required").Children {
		key := jsondoc.Escape(name.Text())
		if schema.Get("properties").Get(key).Exists() {
			t.Fields[key].Required = true
		}
	}
	if arms := armsOf(schema.Get("oneOf")); arms != nil {
		t.OneOf = arms
	}
	t.listDefaults()
	return t
}

func fieldFromOpenAPI(property, stored jsondoc.Node, model *Field) *Field {
	f := *model
	f.Key, f.Type = string(property.Key()), fromOpenAPI(property, stored, model.Type)
	f.Null, f.Required, f.ServerSide = nullRuleOf(property), false, serverSideOf(property)
	if !model.Known() {
		// Nested metadata and the spec itself are shared between writers.
		f.Whole = f.Type.Kind == Struct && f.Key != "metadata" && f.Key != "spec"
	}
	if value := property.Get("default").Or(stored.Get("default")); value.Exists() {
		f.Default = constant(value)
		// Against another default, a zero that is spelled out asks for something.
		zeroMeansDefault := f.Type.Kind == Struct || f.Type.isZero(value)
		f.ZeroIsUnset = f.ZeroIsUnset && zeroMeansDefault
	}
	f.Immutable = isImmutable(property)
	return &f
}

// armsOf reads a oneOf in which each choice only requires one member.
func armsOf(oneOf jsondoc.Node) (arms []string) {
	for choice := range oneOf.Children {
		if choice.Len() != 1 || choice.Get("required").Len() != 1 {
			return nil
		}
		arms = append(arms, jsondoc.Escape(choice.Get("required").First().Text()))
	}
	return arms
}

func listFromOpenAPI(schema, stored jsondoc.Node, goType *Type) *Type {
	t := container(List, fromOpenAPI(schema.Get("items"), stored.Get("items"), goType.Item()), NullStays)
	t.Elem.Immutable = isImmutable(schema.Get("items"))
	t.Elem.ServerSide = serverSideOf(schema.Get("items"))
	switch schema.Get("x-kubernetes-list-type").Text() {
	case "map":
		for key := range schema.Get("x-kubernetes-list-map-keys").Children {
			t.Keys = append(t.Keys, jsondoc.Escape(key.Text()))
		}
		// A CRD cannot say whether order matters, so it is taken to.
		t.Ordered, t.orderedWhen = goType.Ordered || !goType.Keyed(), goType.orderedWhen
		t.Label, t.EmptyLabelCounts = goType.Label, goType.EmptyLabelCounts
	case "set":
		// An item that the server completes would never be found again by its value.
		t.Set = len(t.Item().Defaulted) == 0
	case "":
		t.ListRules = goType.ListRules
	}
	return t
}
