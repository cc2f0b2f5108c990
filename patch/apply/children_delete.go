package apply

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

func checkOwner(owner client.Object) error {
	if gotype.IsNil(owner) {
		return fmt.Errorf("owner %w", patch.ErrNilObject)
	}
	if owner.GetUID() == "" {
		return errors.New("the owner has no UID; pass the object as it was read from the cluster")
	}
	return nil
}

func (a *Applier) kindOf(obj client.Object) (schema.GroupVersionKind, error) {
	if gotype.IsNil(obj) {
		return schema.GroupVersionKind{}, patch.ErrNilObject
	}
	return a.client.GroupVersionKindFor(obj)
}

// remove deletes an object, and returns it unless it turns out to be gone or wanted. OnBehalfOf is as in subject.
func (a *Applier) remove(ctx context.Context, listed client.Object, isUnwanted store.Matcher, onBehalfOf client.Object) (client.Object, error) {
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
		a.reporter.report(subject{stored, listed, onBehalfOf}, Result{}, err)
	} else if gone != nil {
		a.reporter.report(subject{stored, listed, onBehalfOf}, Result{Action: pruned, Object: gone}, nil)
	}
	return gone, err
}
