package oracle

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	openapinamer "k8s.io/apiserver/pkg/endpoints/openapi"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/kubernetes/pkg/generated/openapi"

	"github.com/objectmatcher/objectmatcher/integration/internal/kinds"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

var update = flag.Bool("update", false, "rewrite internal/schema/builtin.txt from the linked Kubernetes")

func TestBuiltInTableIsCurrent(t *testing.T) {
	const path = "../../internal/schema/builtin.txt"
	var text strings.Builder
	text.WriteString("# Generated from the Go types and OpenAPI definitions of Kubernetes by `make schema`. Do not edit.\n")
	structs := table{}
	for _, gvk := range kinds.Stable() {
		fmt.Fprintf(&text, "kind %s %s %s\n", gvk.GroupVersion(), gvk.Kind, structs.spec(kinds.Scheme.AllKnownTypes()[gvk]))
	}
	for _, name := range slices.Sorted(maps.Keys(structs)) {
		fmt.Fprintf(&text, "struct %s\n%s", name, structs[name])
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(text.String()), 0o644))
	}
	committed, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, text.String(), string(committed), "run `make schema`")
}

// table maps the name of each struct met so far to its lines.
type table map[string]string

func (structs table) spec(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[corev1.ResourceList]():
		return "{}milli"
	case reflect.TypeFor[apiextensionsv1.JSONSchemaPropsOrArray](), reflect.TypeFor[apiextensionsv1.JSONSchemaPropsOrBool](),
		reflect.TypeFor[apiextensionsv1.JSONSchemaPropsOrStringArray]():
		t = reflect.TypeFor[apiextensionsv1.JSONSchemaProps]() // their other forms need no schema
	}
	if leaf := schema.LeafName(t); leaf != "" {
		return leaf
	}
	switch t.Kind() {
	case reflect.Pointer:
		return "*" + structs.spec(t.Elem())
	case reflect.Slice:
		return "[]" + structs.spec(gotype.Indirect(t.Elem()))
	case reflect.Map:
		return "{}" + structs.spec(gotype.Indirect(t.Elem()))
	}
	name := gotype.BuiltInName(t)
	if _, seen := structs[name]; !seen {
		structs[name] = ""
		for _, f := range gotype.SortedFields(t) {
			spec := "opaque" // never compared
			if f.Name != "status" || f.Type.Kind() != reflect.Struct {
				spec = structs.spec(f.Type)
			}
			line := strings.Join([]string{f.Name, spec, f.Tag.Get("patchStrategy"), f.Tag.Get("patchMergeKey")}, " ")
			if marks := serverSideMarks(t, f); marks != "" && spec != "opaque" {
				line = strings.TrimSpace(line) + " | " + marks
			}
			structs[name] += "\t" + strings.TrimSpace(line) + "\n"
		}
	}
	return name
}

// definitions are those from which the server builds its schema for server-side apply.
var definitions = server.DefaultOpenAPIV3Config(openapi.GetOpenAPIDefinitions, openapinamer.NewDefinitionNamer(kinds.Scheme)).Definitions

// modelName returns the name of a type's definition, or "" if it has none.
func modelName(t reflect.Type) string {
	if named, ok := reflect.New(gotype.Indirect(t)).Interface().(interface{ OpenAPIModelName() string }); ok {
		return named.OpenAPIModelName()
	}
	return ""
}

func mapTypeOf(t reflect.Type) string {
	mapType, _ := definitions[modelName(t)].Schema.Extensions.GetString("x-kubernetes-map-type")
	return mapType
}

// serverSideMarks reads a field's extensions as kube-openapi's schemaconv does.
func serverSideMarks(owner reflect.Type, f gotype.Field) string {
	property, defined := definitions[modelName(owner)].Schema.Properties[f.Name]
	if !defined {
		panic(fmt.Sprintf("%s has no definition of %s", owner, f.Name))
	}
	extension := func(name string) string {
		value, _ := property.Extensions.GetString("x-kubernetes-" + name)
		return value
	}
	t, marks := gotype.Indirect(f.Type), ""
	merges := extension("list-type") == "" && strings.HasPrefix(extension("patch-strategy"), "merge")
	switch {
	case t.Kind() != reflect.Slice && cmp.Or(extension("map-type"), mapTypeOf(t)) == "atomic":
		return "atomic"
	case t.Kind() == reflect.Map:
	case t.Kind() != reflect.Slice:
		return ""
	case extension("list-type") == "map":
		keys, _ := property.Extensions.GetStringSlice("x-kubernetes-list-map-keys")
		marks = "keys=" + strings.Join(slices.Sorted(slices.Values(keys)), ",")
	case merges && extension("patch-merge-key") != "":
		marks = "keys=" + extension("patch-merge-key")
	case merges, extension("list-type") == "set":
		return "set"
	default:
		return ""
	}
	if mapTypeOf(t.Elem()) == "atomic" {
		marks += " atomic-elements"
	}
	return strings.TrimSpace(marks)
}
