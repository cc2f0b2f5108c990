package apply

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// awaitGone waits for a deleted object to go. Only the call that has deleted it waits.
func (a *Applier) awaitGone(ctx context.Context, c *call, old client.Object) error {
	if old.GetDeletionTimestamp() != nil {
		return stillDeleting(old)
	}
	timeUp := time.After(a.maxWait)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		switch now, err := a.lookAtOld(ctx, c); {
		case err != nil && ctx.Err() == nil:
			return fmt.Errorf("waiting for the deleted object to go: %w", err)
		case err != nil: // the context has ended
		case now == nil:
			return nil
		default:
			old = now
		}
		select {
		case <-time.After(pause):
		case <-timeUp:
			return stillDeleting(old)
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", stillDeleting(old), ctx.Err())
		}
	}
}

// lookAtOld returns the object that is being deleted, or nil once it is gone. The successor is to have its latest spec.
func (a *Applier) lookAtOld(ctx context.Context, c *call) (client.Object, error) {
	now, err := c.handle.Untyped().Read(ctx, store.Server)
	remembered := a.predecessors.Get(c.handle.Name)
	if err != nil || !remembered.Is(now.Object) {
		return nil, err
	}
	if remembered.IsStale(now.Object) {
		a.remember(c, decide.NewPredecessor(now.Object.(*unstructured.Unstructured), false, c.object, a.now()))
	}
	return now.Object, nil
}
