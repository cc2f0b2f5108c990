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

// readOpenAPI reads the custom kinds in a document from /openapi/v3/apis/GROUP/VERSION.
func readOpenAPI(document jsondoc.Node) (versions []crdVersion, err error) {
	if !strings.HasPrefix(document.Get("openapi").Text(), "3.") {
		return nil, errors.New("it is not an OpenAPI v3 document, as served under /openapi/v3/apis/GROUP/VERSION")
	}
	const kindKey = "x-kubernetes-group-version-kind"
	kindOf := func(gvk jsondoc.Node) TypeMeta {
		return TypeMeta{gvk.Get("group").Text() + "/" + gvk.Get("version").Text(), gvk.Get("kind").Text()}
	}
	served, hasStatus := map[TypeMeta]bool{}, map[TypeMeta]bool{}
	for path := range document.Get("paths").Children {
		kind := kindOf(path.At("get", kindKey))
		served[kind] = true
		hasStatus[kind] = hasStatus[kind] || strings.HasSuffix(path.Name(), "/{name}/status")
	}
	for schema := range document.At("components", "schemas").Children {
		for gvk := range schema.Get(kindKey).Children {
			kind := kindOf(gvk)
			if isStructural(schema) {
				// A document without paths does not show whether status has a route of its own.
				versions = append(versions, crdVersion{TypeMeta: kind, schema: schema, comparesStatus: served[kind] && !hasStatus[kind]})
			}
		}
	}
	return versions, nil
}

// isStructural tells a CRD's schema, which is written out in full, from one that an
// aggregated server made of Go types. That refers to others, and does not list its defaults.
func isStructural(schema jsondoc.Node) bool {
	for property := range schema.Get("properties").Children {
		if string(property.Key()) != "metadata" && property.Any(func(n jsondoc.Node) bool {
			return string(n.Key()) == "$ref" && n.Kind() == jsondoc.String && !strings.HasSuffix(n.Text(), ".ObjectMeta")
		}) {
			return false
		}
	}
	return true
}
