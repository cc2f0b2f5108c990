package apply_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
)

// indexer notes what it is asked to index, and refuses Secrets.
type indexer struct{ indexed []client.Object }

func (i *indexer) IndexField(_ context.Context, like client.Object, _ string, _ client.IndexerFunc) error {
	if _, refused := like.(*corev1.Secret); refused {
		return errors.New("too late")
	}
	i.indexed = append(i.indexed, like)
	return nil
}

func TestIndexCacheNamesTheKindThatFails(t *testing.T) {
	applier, cache := applierFor(t, nil), new(indexer)
	require.NoError(t, applier.IndexCache(t.Context(), cache, new(corev1.Service)))
	require.Len(t, cache.indexed, 1)
	require.EqualError(t, applier.IndexCache(t.Context(), cache, new(corev1.Pod), new(corev1.Secret)), "index cache: kinds[1]: too late")
	require.ErrorIs(t, applier.IndexCache(t.Context(), cache, nil), patch.ErrNilObject)
	require.ErrorContains(t, applier.IndexCache(t.Context(), nil), "the indexer is nil")
}
