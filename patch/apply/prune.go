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
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// Prune deletes what owner no longer wants, and returns those objects. Kinds are empty objects, such as
// &corev1.Service{}. Pass all that the operator can create, and in keep all of those that it wants now.
// It deletes only what owner controls and an Applier has written. All the rules are in docs/day-two.md.
//
// It does not wait for anything to be ready, as [Children] does. On bad input, such as a kind that
// holds data, nothing is deleted. After any other error the result still lists what was.
func (a *Applier) Prune(ctx context.Context, owner client.Object, keep []client.Object, kinds ...client.Object) ([]client.Object, error) {
	rule, err := a.newPruning(owner, keep, kinds)
	if err != nil {
		return nil, fmt.Errorf("prune: %w", err)
	}
	var deleted []client.Object
	var problems []error
	for _, like := range kinds {
		kind, _ := a.kindOf(like) // which newPruning has checked
		isUnwanted := func(obj client.Object) bool { return rule.IsUnwanted(kind.GroupKind(), obj) }
		unwanted, err := a.store.ChildrenOf(ctx, owner, like, nil, isUnwanted)
		if err != nil {
			problems = append(problems, fmt.Errorf("prune: listing %s: %w", kind.Kind, err))
		}
		for _, obj := range unwanted {
			gone, err := a.remove(ctx, obj, isUnwanted, nil)
			if problems = append(problems, err); gone != nil {
				deleted = append(deleted, gone)
			}
		}
	}
	return deleted, errors.Join(problems...)
}

// newPruning checks all of Prune's arguments, so that nothing is deleted on bad input.
func (a *Applier) newPruning(owner client.Object, keep, kinds []client.Object) (*decide.Pruning, error) {
	if err := checkOwner(owner); err != nil {
		return nil, err
	}
	rule := &decide.Pruning{Owner: owner, Annotation: string(a.key)}
	for i, obj := range keep {
		kind, err := a.kindOf(obj)
		if err == nil && obj.GetName() == "" {
			err = errors.New("it has no name")
		}
		if err != nil {
			return nil, fmt.Errorf("keep[%d]: %w", i, err)
		}
		rule.Keep(kind.GroupKind(), obj)
	}
	for i, obj := range kinds {
		kind, err := a.kindOf(obj)
		if err == nil && decide.HoldsData(kind.GroupKind()) {
			err = fmt.Errorf("a %s is never pruned, since data would go with it", kind.Kind)
		}
		if err != nil {
			return nil, fmt.Errorf("kinds[%d]: %w", i, err)
		}
	}
	return rule, nil
}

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
	gone, err := store.Retry(ctx, func(pastCache bool) (client.Object, error) {
		judged := listed
		if pastCache { // the cache was behind, so the object is judged anew
			live, err := stored.Read(ctx, true)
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
