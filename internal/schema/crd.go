package schema

import (
	"errors"
	"fmt"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// crdVersion is one version of a CustomResourceDefinition.
type crdVersion struct {
	TypeMeta
	schema         jsondoc.Node
	storage        bool
	comparesStatus bool
}

// readCRD reads an apiextensions.k8s.io/v1 CustomResourceDefinition.
func readCRD(crd jsondoc.Node) ([]crdVersion, error) {
	if kind := crd.Get("kind").Text(); kind != "" && kind != "CustomResourceDefinition" {
		return nil, fmt.Errorf("a %s is not a CustomResourceDefinition", kind)
	}
	spec := crd.Get("spec")
	group, kind := spec.Get("group").Text(), spec.Get("names").Get("kind").Text()
	if group == "" || kind == "" || len(spec.Get("versions").Items()) == 0 {
		return nil, errors.New("a CustomResourceDefinition needs spec.group, spec.names.kind and spec.versions")
	}
	var versions []crdVersion
	for i, version := range spec.Get("versions").Items() {
		name, schema := version.Get("name").Text(), version.Get("schema").Get("openAPIV3Schema")
		if name == "" || schema.Kind() != jsondoc.Object {
			return nil, fmt.Errorf("spec.versions[%d] needs name and schema.openAPIV3Schema", i)
		}
		versions = append(versions, crdVersion{
			TypeMeta:       TypeMeta{group + "/" + name, kind},
			schema:         schema,
			storage:        version.Get("storage").Is("true"),
			comparesStatus: !version.Get("subresources").Get("status").Exists(),
		})
	}
	return versions, nil
}

// fromOpenAPI reads a structural schema. Where it is silent, the knowledge comes
// from goType, which describes the same value and may be Any.
func fromOpenAPI(schema jsondoc.Node, goType *Type) *Type {
	properties, entries := schema.Get("properties").Only(jsondoc.Object), schema.Get("additionalProperties").Only(jsondoc.Object)
	var t *Type
	switch {
	case schema.Get("items").Kind() == jsondoc.Object:
		return listFromOpenAPI(schema, goType)
	case properties.Exists():
		t = structFromOpenAPI(properties, goType)
	case entries.Exists():
		t = container(Map, fromOpenAPI(entries, goType.Member(nil).Type))
	case isQuantitySchema(schema):
		return leaves["quantity"]
	default:
		t = goType.clone()
	}
	t.Atomic = schema.Get("x-kubernetes-map-type").Is(`"atomic"`)
	return t
}

// isQuantitySchema recognises the pattern that generators write for a quantity,
// by its binary suffixes. Other int-or-string values are ports and percentages.
func isQuantitySchema(schema jsondoc.Node) bool {
	return schema.Get("format").Is(`"quantity"`) || strings.Contains(schema.Get("pattern").Text(), "[KMGTPE]i")
}

func structFromOpenAPI(properties jsondoc.Node, goType *Type) *Type {
	t := &Type{Kind: Struct, Fields: map[string]*Field{}}
	if goType.Kind == Struct {
		t = goType.clone()
	}
	for property := range properties.Children {
		model := goType.Member(property.Key())
		f := *model
		f.Key, f.Type = string(property.Key()), fromOpenAPI(property, model.Type)
		if !model.Known() {
			// Nested metadata and the spec itself are shared between writers.
			f.Whole = f.Type.Kind == Struct && f.Key != "metadata" && f.Key != "spec"
		}
		if value := property.Get("default"); value.Exists() {
			f.Default = constant(value)
		}
		t.Fields[f.Key] = &f
	}
	t.listDefaults()
	return t
}

func listFromOpenAPI(schema jsondoc.Node, goType *Type) *Type {
	t := container(List, fromOpenAPI(schema.Get("items"), goType.Item()))
	switch schema.Get("x-kubernetes-list-type").Text() {
	case "map":
		for key := range schema.Get("x-kubernetes-list-map-keys").Children {
			t.Keys = append(t.Keys, jsondoc.Escape(key.Text()))
		}
		// A CRD cannot say whether order matters, so it is taken to.
		t.Ordered = goType.Ordered || !goType.Keyed()
		t.Label, t.EmptyLabelCounts = goType.Label, goType.EmptyLabelCounts
	case "set":
		// An item that the server completes would never be found again by its value.
		t.Set = len(t.Item().Defaulted) == 0
	case "":
		t.ListRules = goType.ListRules
	}
	return t
}
