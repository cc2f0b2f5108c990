package apply

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
)

// IndexCache lets Children and GrowClaims find an owner's objects of these kinds without going through
// the whole namespace. It changes no result. Call it before the manager starts:
//
//	err := applier.IndexCache(ctx, manager.GetFieldIndexer(), kinds...)
//
// Kinds are empty objects, of the Go types that those calls are given. For GrowClaims, include
// &corev1.PersistentVolumeClaim{}. The cache then watches each kind, which takes the verbs list and watch.
// A kind that the cluster does not serve yet goes without the index.
func (a *Applier) IndexCache(ctx context.Context, indexer client.FieldIndexer, kinds ...client.Object) error {
	if gotype.IsNil(indexer) {
		return errors.New("index cache: the indexer is nil")
	}
	for i, like := range kinds {
		_, err := a.kindOf(like)
		if err == nil {
			err = a.store.Index(ctx, indexer, like)
		}
		if err != nil {
			return fmt.Errorf("index cache: kinds[%d]: %w", i, err)
		}
	}
	return nil
}
