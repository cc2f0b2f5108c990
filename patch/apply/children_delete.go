package apply

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// remove deletes an object, and returns it unless it turns out to be gone or wanted.
func (a *Applier) remove(ctx context.Context, listed client.Object, isUnwanted store.Matcher, owner *owner) (client.Object, error) {
	stored, err := a.store.Object(listed)
	if err != nil || a.store.HasDeleted(listed) {
		return nil, err
	}
	gone, err := store.Retry(ctx, func(from store.Source) (client.Object, error) {
		judged := listed
		if from == store.Server { // the cache was behind, so the object is judged anew
			live, err := stored.Read(ctx, store.Server)
			if judged = live.Object; judged == nil || !isUnwanted(judged) {
				return nil, err
			}
		}
		if err := stored.Delete(ctx, judged, metav1.DeletePropagationBackground); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return judged, nil
	})
	if err != nil {
		err = fmt.Errorf("prune %s: %w", stored.Name, err)
		a.reporter.report(subject{stored: stored, owner: owner}, Result{}, err)
	} else if gone != nil {
		a.reporter.report(subject{stored: stored, owner: owner}, Result{Action: pruned, Object: gone}, nil)
	}
	return gone, err
}
