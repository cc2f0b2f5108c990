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
		switch live, err := a.lookAtOld(ctx, c); {
		case err != nil && ctx.Err() == nil:
			return fmt.Errorf("waiting for the deleted object to go: %w", err)
		case err != nil: // the context has ended
		case live == nil:
			return nil
		default:
			old = live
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

// lookAtOld returns the object that is being deleted, or nil once it is gone.
// If its spec has changed, that version is remembered, since the successor is to have the latest.
func (a *Applier) lookAtOld(ctx context.Context, c *call) (client.Object, error) {
	live, err := c.handle.Untyped().Read(ctx, store.Server)
	remembered := a.predecessors.Get(c.handle.Name)
	if err != nil || !remembered.Is(live.Object) {
		return nil, err
	}
	if remembered.IsStale(live.Object) {
		const isRecorded = false // the record has the older spec
		a.remember(c, decide.NewPredecessor(live.Object.(*unstructured.Unstructured), isRecorded, c.object, a.now()))
	}
	return live.Object, nil
}
