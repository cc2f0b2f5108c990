package server

import (
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/patch"
)

// patchCase is a file of testdata/cases/patch. testdata/README.md explains the fields.
type patchCase struct {
	About   string                       `json:"about"`
	Setup   []*unstructured.Unstructured `json:"setup"`
	Create  *unstructured.Unstructured   `json:"create"`
	Desired *unstructured.Unstructured   `json:"desired"`
	Others  []struct {
		Type        string          `json:"type"`
		Patch       json.RawMessage `json:"patch"`
		Subresource string          `json:"subresource"`
	} `json:"others"`
	Want  string         `json:"want"`
	After map[string]any `json:"after"`
	Only  string         `json:"only"`
	Pad   *struct {
		Pointer string `json:"pointer"`
		Bytes   int    `json:"bytes"`
	} `json:"pad"`
}

var patchTypes = map[string]types.PatchType{
	"merge": types.MergePatchType, "strategic": types.StrategicMergePatchType, "json": types.JSONPatchType,
}

func loadCase(t *testing.T, file, id string) *patchCase {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	data, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(string(text), "case-id", id)))
	require.NoError(t, err)
	c := new(patchCase)
	require.NoError(t, utiljson.Unmarshal(data, c))
	if c.Desired == nil {
		c.Desired = c.Create.DeepCopy()
	}
	for _, u := range append(c.Setup, c.Create, c.Desired) {
		u.SetNamespace(id)
	}
	if c.Pad != nil {
		padding, path := noise(c.Pad.Bytes), strings.Split(c.Pad.Pointer, "/")[1:]
		for _, u := range []*unstructured.Unstructured{c.Create, c.Desired} {
			require.NoError(t, unstructured.SetNestedField(u.Object, at(u, c.Pad.Pointer).(string)+padding, path...))
		}
		if text, ok := c.After[c.Pad.Pointer].(string); ok {
			c.After[c.Pad.Pointer] = text + padding
		}
	}
	return c
}

// noise returns text that does not compress.
func noise(size int) string {
	random := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(random)
	return base64.StdEncoding.EncodeToString(random)[:size]
}

// writers are the three ways to act on a result.
var writers = map[string]func(*testing.T, *cluster, *patch.PatchResult, client.Object){
	"patch-then-annotation": func(t *testing.T, c *cluster, result *patch.PatchResult, desired client.Object) {
		require.NoError(t, c.Patch(ctx, desired.DeepCopyObject().(client.Object), client.RawPatch(result.Type, result.Patch)))
		require.NoError(t, patch.SetLastAppliedAnnotation(desired))
		body, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]string{
			patch.LastAppliedConfig: desired.GetAnnotations()[patch.LastAppliedConfig],
		}}})
		require.NoError(t, err)
		require.NoError(t, c.Patch(ctx, desired, client.RawPatch(types.MergePatchType, body)))
	},
	"request": func(t *testing.T, c *cluster, result *patch.PatchResult, desired client.Object) {
		body, err := result.Request()
		require.NoError(t, err)
		require.NoError(t, c.Patch(ctx, desired, client.RawPatch(result.Type, body)), "%.2000s", body)
	},
	"into": func(t *testing.T, c *cluster, result *patch.PatchResult, desired client.Object) {
		require.NoError(t, result.Into(desired))
		require.NoError(t, c.Update(ctx, desired))
	},
}

func TestPatchCases(t *testing.T) {
	c := start(t)
	files, err := filepath.Glob("../../testdata/cases/patch/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		outline := loadCase(t, file, "outline")
		for _, form := range forms {
			if inForm(t, form, outline.Create) == nil || outline.Only != "" && outline.Only != form {
				continue
			}
			for way := range writers {
				if outline.Want == "change" || way == "request" {
					t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml")+"/"+form+"/"+way, func(t *testing.T) {
						c.runCase(t, loadCase(t, file, c.namespace(t)), form, way)
					})
				}
			}
		}
	}
}

func (c *cluster) runCase(t *testing.T, test *patchCase, form, way string) {
	for _, u := range test.Setup {
		c.setUp(t, u)
	}
	desired, dryRun := inForm(t, form, test.Desired), dryRunIfRemote(test.Create)
	live, err := c.createAnnotated(t, inForm(t, form, test.Create), dryRun...)
	require.NoError(t, err)
	if dryRun == nil {
		// Frees a node port that the next run of the case asks for.
		t.Cleanup(func() { _ = c.Delete(ctx, test.Create) })
		for _, other := range test.Others {
			edit := client.RawPatch(patchTypes[other.Type], other.Patch)
			require.NoError(t, c.SubResource(other.Subresource).Patch(ctx, test.Create.DeepCopy(), edit))
		}
		live = c.read(t, desired)
	}

	result, err := patch.CalculatePatch(live, desired)
	require.NoError(t, err)
	require.Equal(t, test.Want == "quiet", result.IsEmpty(), "%s\n%v", test.About, result.Changes())
	require.Equal(t, result.IsEmpty(), len(result.Changes()) == 0)
	if result.IsEmpty() {
		return
	}
	writers[way](t, c, result, desired.DeepCopyObject().(client.Object))
	stored := c.read(t, test.Desired)
	for pointer, want := range test.After {
		require.Equal(t, want, at(stored, pointer), "%s: %s", test.About, pointer)
	}
	requireQuiet(t, c.read(t, desired), desired)
}
