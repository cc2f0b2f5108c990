package oracle

import (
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

	"github.com/objectmatcher/objectmatcher/integration/internal/kinds"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

var update = flag.Bool("update", false, "rewrite internal/schema/builtin.txt from the linked Kubernetes")

func TestBuiltInTableIsCurrent(t *testing.T) {
	const path = "../../internal/schema/builtin.txt"
	var text strings.Builder
	text.WriteString("# Generated from the Go types of Kubernetes by `make schema`. Do not edit.\n")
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
			structs[name] += "\t" + strings.TrimSpace(line) + "\n"
		}
	}
	return name
}
