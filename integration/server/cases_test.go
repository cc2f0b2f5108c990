package server

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/testing/patchcase"
	"github.com/objectmatcher/objectmatcher/patch"
)

const testdata = "../../testdata"

var rerecord = flag.Bool("record", false, "rewrite testdata/recordings")

// writers are the ways to act on a result.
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
	"json-patch": func(t *testing.T, c *cluster, result *patch.PatchResult, desired client.Object) {
		body, err := result.JSONPatch()
		require.NoError(t, err)
		require.NoError(t, c.Patch(ctx, desired, client.RawPatch(types.JSONPatchType, body)), "%.2000s", body)
	},
	"into": func(t *testing.T, c *cluster, result *patch.PatchResult, desired client.Object) {
		require.NoError(t, result.Into(desired))
		require.NoError(t, c.Update(ctx, desired))
	},
}

func TestPatchCases(t *testing.T) {
	c := start(t)
	names := patchcase.Names(testdata)
	require.NotEmpty(t, names)
	for _, name := range names {
		outline, err := patchcase.Load(testdata, name, patchcase.ID)
		require.NoError(t, err)
		for _, form := range forms {
			if inForm(t, form, outline.Create) == nil || outline.Only != "" && outline.Only != form {
				continue
			}
			for way := range writers {
				if outline.Want == "change" || way == "request" {
					t.Run(name+"/"+form+"/"+way, func(t *testing.T) { c.runCase(t, name, form, way) })
				}
			}
		}
	}
}

// editAs sends another writer's patch.
func (c *cluster) editAs(t *testing.T, obj client.Object, edit patchcase.Edit) {
	t.Helper()
	require.NoError(t, c.SubResource(edit.Subresource).Patch(ctx, obj.DeepCopyObject().(client.Object),
		client.RawPatch(edit.PatchType(), edit.Patch), client.FieldOwner(cmp.Or(edit.Manager, "other"))))
}

func (c *cluster) runCase(t *testing.T, name, form, way string) {
	id := c.namespace(t)
	test, err := patchcase.Load(testdata, name, id)
	require.NoError(t, err)
	for _, u := range test.Setup {
		c.setUp(t, u)
	}
	desired, dryRun := inForm(t, form, test.Desired), dryRunIfRemote(test.Create)
	live, err := c.createAnnotated(t, inForm(t, form, test.Create), dryRun...)
	require.NoError(t, err)
	stored := func() *unstructured.Unstructured { return c.read(t, test.Create).(*unstructured.Unstructured) }
	steps := []patchcase.Step{{By: "create", Sent: live.GetAnnotations()[patch.LastAppliedConfig]}}
	if dryRun != nil {
		steps[0].Stored = &unstructured.Unstructured{Object: plain(live).(map[string]any)}
		steps[0].Stored.SetGroupVersionKind(test.Create.GroupVersionKind())
	} else {
		// Frees a node port that the next run of the case asks for.
		t.Cleanup(func() { _ = c.Delete(ctx, test.Create) })
		c.awaitConditions(t, test.Create)
		steps[0].Stored = stored()
		for _, other := range test.Others {
			c.editAs(t, test.Create, other)
			steps = append(steps, patchcase.Step{By: "other", Stored: stored()})
		}
		live = c.read(t, desired)
	}

	result, err := patch.CalculatePatch(live, desired)
	require.NoError(t, err)
	require.Equal(t, test.Want == "quiet", result.IsEmpty(), "%s\n%v", test.About, result.Changes())
	require.Equal(t, result.IsEmpty(), len(result.Changes()) == 0)
	if !result.IsEmpty() {
		reply := test.Desired.DeepCopy()
		request, err := result.Request()
		require.NoError(t, err)
		if way == "request" { // the reply, unlike a later read, holds nothing of the server's own controllers
			require.NoError(t, c.Patch(ctx, reply, client.RawPatch(result.Type, request)), "%.2000s", request)
			steps = append(steps, patchcase.Step{By: "request", Sent: string(request), Stored: reply})
		} else {
			writers[way](t, c, result, desired.DeepCopyObject().(client.Object))
		}
		for pointer, want := range test.After {
			require.Equal(t, want, at(stored(), pointer), "%s: %s", test.About, pointer)
		}
		requireQuiet(t, c.read(t, desired), desired)
	}
	if way == "request" {
		text, err := test.Record(steps, id)
		require.NoError(t, err)
		checkRecording(t, patchcase.RecordingFile(testdata, name, form), text)
	}
}

// awaitConditions waits until the server's own controllers have had their say on a new CRD.
func (c *cluster) awaitConditions(t *testing.T, u *unstructured.Unstructured) {
	if u.GetKind() == "CustomResourceDefinition" {
		eventually(t, "the CRD's conditions", func() bool {
			stored := c.read(t, u)
			return at(stored, "/status/conditions/0/status") == "False" || at(stored, "/status/conditions/1/status") == "True"
		})
	}
}

func checkRecording(t *testing.T, file string, text []byte) {
	if *rerecord {
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(t, os.WriteFile(file, text, 0o644))
	}
	committed, _ := os.ReadFile(file) // a missing one is out of date too
	require.Equal(t, string(committed), string(text), "the recording is out of date; run `make recordings`")
}
