package server

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

const lastRelease = "91d00e5"

// release is one version of the library, just started. It calls Recreate, and tells the action or the error.
type release func(t *testing.T, desired *unstructured.Unstructured) string

func (c *cluster) buildLastRelease(t *testing.T) release {
	folder := t.TempDir()
	script := `git -C ../.. archive "$1" | tar -x -C "$2" && cp -r testdata/released "$2/cmd" && cd "$2" && go build ./cmd/released`
	output, err := exec.Command("sh", "-c", script, "sh", lastRelease, folder).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return func(t *testing.T, desired *unstructured.Unstructured) string {
		call, err := json.Marshal(map[string]any{"Host": c.config.Host, "Token": c.config.BearerToken, "TLS": c.config.TLSClientConfig, "Desired": desired})
		require.NoError(t, err)
		program := exec.Command(filepath.Join(folder, "released"))
		program.Stdin = bytes.NewReader(call)
		output, err := program.Output()
		require.NoError(t, err)
		return string(output)
	}
}

func (c *cluster) thisRelease(t *testing.T, desired *unstructured.Unstructured) string {
	applier, err := apply.NewWithConfig(c.Client, apply.Config{FieldManager: "operator"}, patch.WithAnnotator(patch.NewCompactAnnotator(patch.LastAppliedConfig)))
	require.NoError(t, err)
	brief, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	result, err := applier.Recreate(brief, desired)
	if err != nil {
		return err.Error()
	}
	return string(result.Action)
}

// This release goes on with what the last one has stored.
func TestTheLastRelease(t *testing.T) {
	c := start(t)
	last := c.buildLastRelease(t)
	for name, order := range map[string][2]release{"upgrade": {last, c.thisRelease}} {
		first, second := order[0], order[1]
		t.Run(name+"/the annotation", func(t *testing.T) {
			namespace, long := c.namespace(t), strings.Repeat("a", 65)
			settings := func(data string) *unstructured.Unstructured { return named(t, mapKind, namespace, "data: {"+data+"}") }
			require.Equal(t, "created", first(t, settings("a: "+long+", b: "+long)))
			require.Equal(t, "unchanged", second(t, settings("a: "+long+", b: "+long)))
			require.Equal(t, "patched", second(t, settings("a: b"+long)))
			require.Equal(t, map[string]any{"a": "b" + long}, at(c.read(t, settings("")), "/data"))
			require.Equal(t, "unchanged", first(t, settings("a: b"+long)))
		})
		t.Run(name+"/a StatefulSet's record", func(t *testing.T) {
			namespace := c.namespace(t)
			set := func(size string) *unstructured.Unstructured {
				return named(t, setKind, namespace, setWith("data", size, ""))
			}
			require.Equal(t, "created", first(t, set("1Gi")))
			c.mergePatch(t, set("1Gi"), "", `{"metadata":{"annotations":{"a":"<&>"}},"spec":{"replicas":7}}`)
			// No collector runs, so the set stays until the test removes its orphan finalizer.
			require.Contains(t, first(t, set("2Gi")), "deadline")
			require.Contains(t, second(t, set("2Gi")), "deadline")
			c.mergePatch(t, set("1Gi"), "", `{"metadata":{"finalizers":null}}`)
			require.Equal(t, "recreated", second(t, set("2Gi")))
			require.Equal(t, int64(7), at(c.read(t, set("2Gi")), "/spec/replicas"))
			var records appsv1.ControllerRevisionList
			require.NoError(t, c.List(ctx, &records, client.InNamespace(namespace)))
			require.Empty(t, records.Items)
		})
	}
}
