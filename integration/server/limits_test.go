package server

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/objectmatcher/objectmatcher/internal/testing/patchcase"
	"github.com/objectmatcher/objectmatcher/patch"
)

func TestTheLargestObjectsAnnotateCompareAndPatch(t *testing.T) {
	c := start(t)
	configMap := func(keys, size int) func(namespace, edition string) *unstructured.Unstructured {
		return func(namespace, edition string) *unstructured.Unstructured {
			u, data, text := object(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: big, namespace: %s}}", namespace), map[string]any{}, patchcase.Noise(keys*size)
			for i := range keys {
				data[fmt.Sprintf("configuration-%05d", i)] = text[i*size:][:size]
			}
			data[edition], u.Object["data"] = "", data
			return u
		}
	}
	crd := func(group, edition string) *unstructured.Unstructured {
		u := object(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: bigs.%s.example.com},
			spec: {group: %[1]s.example.com, scope: Cluster, names: {kind: Big, plural: bigs}, versions: [{name: v1, served: true, storage: true}]}}`, group)
		properties, text := map[string]any{edition: map[string]any{"type": "string"}}, patchcase.Noise(1<<20)
		for i := range 2048 {
			properties[fmt.Sprint("field", i)] = map[string]any{"type": "string", "description": text[i*512:][:512]}
		}
		version := u.Object["spec"].(map[string]any)["versions"].([]any)[0].(map[string]any)
		version["schema"] = map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "properties": properties}}
		return u
	}
	for name, build := range map[string]func(string, string) *unstructured.Unstructured{
		"1 MiB ConfigMap": configMap(1, 1<<20), "10,000 keys": configMap(10_000, 80), "1 MiB CRD": crd,
	} {
		for _, form := range forms {
			t.Run(name+"/"+form, func(t *testing.T) {
				namespace := c.namespace(t)
				first, second := inForm(t, form, build(namespace, "first")), inForm(t, form, build(namespace, "second"))
				_, err := c.createAnnotated(t, first)
				require.NoError(t, err)
				c.awaitCRD(t, build(namespace, "first"))
				requireQuiet(t, c.read(t, first), first)
				result, err := patch.CalculatePatch(c.read(t, first), second)
				require.NoError(t, err)
				writers["request"](t, c, result, inForm(t, form, build(namespace, "second")))
				requireQuiet(t, c.read(t, second), second)
				stored := plain(c.read(t, second))
				require.Nil(t, at(stored, "/data/first"))
				require.Nil(t, at(stored, "/spec/versions/0/schema/openAPIV3Schema/properties/first"))
			})
		}
	}
}
