// Package revisions is the part of an example controller that keeps its history in ControllerRevisions.
package revisions

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/matcher/revision"
)

// Current returns the revision that the owner's pods should run, and deletes old ones beyond limit.
// On AlreadyExists try again later. If that goes on, raise h.CollisionCount.
func Current[T any](ctx context.Context, c client.Client, h revision.History, spec *T, limit int) (*appsv1.ControllerRevision, error) {
	all, err := list(ctx, c, h)
	if err != nil {
		return nil, err
	}
	current, err := revision.Find(h, spec, all)
	if err != nil {
		return nil, err
	}
	if current == nil { // a new spec
		if current, err = revision.New(h, spec, all); err == nil {
			err = c.Create(ctx, current)
		}
	} else if synced, changed := revision.Sync(h, current, all); changed { // a rollback
		current, err = synced, c.Update(ctx, synced)
	}
	if err != nil {
		return nil, err
	}
	h.InUse = append([]string{current.Name}, h.InUse...)
	for _, old := range revision.Prune(h, all, limit) {
		if err := c.Delete(ctx, old); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	return current, nil
}

func list(ctx context.Context, c client.Client, h revision.History) (all []*appsv1.ControllerRevision, err error) {
	var found appsv1.ControllerRevisionList
	err = c.List(ctx, &found, client.InNamespace(h.Owner.GetNamespace()), client.MatchingLabels{revision.OwnerLabel: string(h.Owner.GetUID())})
	for i := range found.Items {
		all = append(all, &found.Items[i])
	}
	return all, err
}
