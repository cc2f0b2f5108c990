package store

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/openapi"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// documents serves one OpenAPI document, or fails.
type documents struct {
	openapi.GroupVersion
	text    string
	fetches int
}

func (d *documents) Paths() (map[string]openapi.GroupVersion, error) {
	if d.fetches++; d.text == "" {
		return nil, errors.New("forbidden")
	}
	return map[string]openapi.GroupVersion{"apis/a.b/v1": d}, nil
}

func (d *documents) Schema(string) ([]byte, error) { return []byte(d.text), nil }

func TestWhenSchemasAreFetched(t *testing.T) {
	server, clock := new(documents), clocktesting.NewFakeClock(time.Unix(1e9, 0))
	schemas := NewSchemas(server, &compare.Comparer{Kinds: new(schema.Resolver)}, clock.Now)
	custom := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "a.b/v1", "kind": "K"}}
	after := func(wait time.Duration, fetches int) Schema {
		clock.Step(wait)
		found := schemas.For(t.Context(), custom.GroupVersionKind(), custom)
		require.Equal(t, fetches, server.fetches)
		require.Equal(t, found.Unavailable == nil, found.Comparer.Kinds.RootOf(custom).FromCRD)
		return found
	}
	require.ErrorContains(t, after(0, 1).Unavailable, "forbidden")
	server.text = `{"openapi":"3.0.0","components":{"schemas":{"K":{"x-kubernetes-group-version-kind":[{"group":"a.b","version":"v1","kind":"K"}]}}}}`
	require.Error(t, after(0, 1).Unavailable, "a fetch that failed is not repeated at once")
	first := after(time.Second, 2)
	require.NoError(t, first.Unavailable)

	second := schemas.Doubt(t.Context(), custom.GroupVersionKind(), first)
	require.Greater(t, second.Comparer.Edition, first.Comparer.Edition)
	require.Equal(t, second, schemas.Doubt(t.Context(), custom.GroupVersionKind(), second), "a webhook casts doubt with each reply")

	require.NoError(t, after(oldestSchema-time.Second, 3).Unavailable)
	server.text = ""
	require.NoError(t, after(time.Second, 4).Unavailable, "an old copy outlives a failed fetch")
}
