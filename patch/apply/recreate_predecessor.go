package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// This file keeps the object that Recreate deletes, from just before the delete until its successor is complete.

// keep stores an object that is about to be deleted.
func (a *Applier) keep(ctx context.Context, c *call, old *unstructured.Unstructured) error {
	var recorded bool
	if c.isStatefulSet() {
		var err error
		if recorded, err = a.writeRecord(ctx, c, old); err != nil {
			return fmt.Errorf("recording the old set: %w", namingRight(err))
		}
	}
	a.remember(c, decide.NewPredecessor(old, recorded, c.object, a.now()))
	return nil
}

func (a *Applier) remember(c *call, p decide.Predecessor) {
	if p.Object == nil || c.stored.DryRun {
		a.predecessors.Forget(c.stored.Name)
	} else {
		a.predecessors.Update(c.stored.Name, func(kept *decide.Predecessor) { *kept = p })
	}
}

// recall returns what is remembered of an earlier Recreate. Live is nil if there is no object.
func (a *Applier) recall(c *call, live client.Object) decide.Predecessor {
	kept := a.predecessors.Get(c.stored.Name)
	if kept.Object != nil {
		kept = kept.AtCall(c.object, live, a.now())
		a.remember(c, kept)
	}
	return kept
}

// predecessor returns the old object, from memory or from a set's record, and that record. Either may be nil.
func (a *Applier) predecessor(ctx context.Context, c *call) (old, record *unstructured.Unstructured, err error) {
	if record, err = a.readRecord(ctx, c); err != nil {
		return nil, nil, err
	}
	if kept := a.predecessors.Get(c.stored.Name); kept.Object != nil && !kept.Recorded {
		return kept.Object, record, nil
	}
	if record != nil {
		old, err = c.recordedSet(record)
	}
	return old, record, err
}

// complete ends a replacement: it gives the successor's fields back, and lets go of the predecessor. It returns the
// successor as it is then stored. A failure is no error, since the object is as desired. The next call tries again.
func (a *Applier) complete(ctx context.Context, c *call, successor client.Object, givesBack bool) client.Object {
	if c.stored.DryRun || successor.GetDeletionTimestamp() != nil {
		return successor
	}
	old, record, err := a.predecessor(ctx, c)
	if old != nil && old.GetUID() != "" && old.GetUID() == successor.GetUID() { // it is in its turn about to be replaced
		old, record = nil, nil
	}
	if err == nil && givesBack {
		successor, err = a.giveBack(ctx, c, old, successor)
	}
	if err == nil && record != nil {
		err = a.deleteRecord(ctx, c, record)
	}
	if err == nil {
		a.predecessors.Forget(c.stored.Name)
	}
	return successor
}

// giveBack returns the successor as it is stored afterwards, or as it was if there is an error.
func (a *Applier) giveBack(ctx context.Context, c *call, old *unstructured.Unstructured, successor client.Object) (client.Object, error) {
	// The new object's controller writes to it at once, so this often loses a race.
	reply, err := store.Retry(ctx, func(store.Source) (client.Object, error) {
		now, err := c.stored.Untyped().Read(ctx, store.Server)
		if err != nil || now.Object == nil || now.Object.GetUID() != successor.GetUID() {
			return nil, cmp.Or(err, errors.New("the successor is gone"))
		}
		body, err := decide.GiveBackPatch(a.manager, old, now.Object.(*unstructured.Unstructured))
		if body == nil {
			return successor, err
		}
		return c.stored.Patch(ctx, types.MergePatchType, body)
	})
	if err != nil {
		return successor, err
	}
	return reply, nil
}
