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

// This file holds on to the object that Recreate deletes, from just before the delete until its successor is complete.

// followUp does what an earlier Recreate has left to do about an object that exists, and returns the object as it
// then is. It sends no request unless such a call is remembered, or has left its mark on the object.
func (a *Applier) followUp(ctx context.Context, c *call, live store.Reading) (store.Reading, error) {
	old := a.recall(c, live.Object)
	switch {
	case live.Object == nil:
	case old.Is(live.Object):
		return live, a.checkIsNotLingering(ctx, c, old, live.Object)
	case old.Object != nil || (c.hasRecord() && decide.IsIncomplete(live.Object)):
		live.Object = a.endReplacement(ctx, c, live.Object, withGiveBack)
	}
	return live, nil
}

// checkIsNotLingering returns ErrPending if our delete of the old object has landed.
func (a *Applier) checkIsNotLingering(ctx context.Context, c *call, old decide.Predecessor, live client.Object) error {
	if live.GetDeletionTimestamp() == nil {
		return nil
	}
	if old.IsStale(live) {
		if _, err := a.lookAtOld(ctx, c); err != nil {
			return err
		}
	}
	return stillDeleting(live)
}

// savePredecessor stores an object that is about to be deleted.
func (a *Applier) savePredecessor(ctx context.Context, c *call, old *unstructured.Unstructured) error {
	recorded, err := a.writeRecord(ctx, c, old)
	if err != nil && !c.doesWithoutRecord(err) {
		return fmt.Errorf("recording the old object: %w", namingRight(err))
	}
	a.remember(c, decide.NewPredecessor(old, recorded, c.object, a.now()))
	return nil
}

func (a *Applier) remember(c *call, p decide.Predecessor) {
	if p.Object == nil || c.handle.DryRun {
		a.predecessors.Forget(c.handle.Name)
	} else {
		a.predecessors.Update(c.handle.Name, func(remembered *decide.Predecessor) { *remembered = p })
	}
}

// recall returns what is remembered of an earlier Recreate. Live is nil if there is no object.
func (a *Applier) recall(c *call, live client.Object) decide.Predecessor {
	remembered := a.predecessors.Get(c.handle.Name)
	if remembered.Object != nil {
		remembered = remembered.AtCall(c.object, live, a.now())
		a.remember(c, remembered)
	}
	return remembered
}

// predecessorOf returns the object that Recreate has deleted, from memory or from its record, and that record.
// Either may be nil. The caller must not change them.
func (a *Applier) predecessorOf(ctx context.Context, c *call) (old, record *unstructured.Unstructured, err error) {
	remembered := a.predecessors.Get(c.handle.Name)
	record, err = a.readRecord(ctx, c)
	switch {
	case c.doesWithoutRecord(err):
		return remembered.Object, nil, nil
	case err != nil:
		return nil, nil, fmt.Errorf("looking for the record of an old object: %w", namingRight(err))
	case remembered.Object != nil && !remembered.Recorded:
		return remembered.Object, record, nil
	case record == nil:
		return nil, nil, nil
	}
	old, err = c.recordedWorkload(record)
	return old, record, err
}

// giveBackStep says whether a successor may carry fields that are to be given back to other managers.
type giveBackStep bool

const withGiveBack giveBackStep = true

// endReplacement gives the successor's fields back, and lets go of the predecessor. It returns the
// successor as it is then stored. A failure is no error, since the object is as desired. The next call tries again.
func (a *Applier) endReplacement(
	ctx context.Context, c *call, successor client.Object, step giveBackStep,
) client.Object {
	if c.handle.DryRun {
		a.predecessors.Forget(c.handle.Name)
		return successor
	}
	if successor.GetDeletionTimestamp() != nil {
		return successor
	}
	old, record, err := a.predecessorOf(ctx, c)
	isAboutToBeReplaced := old != nil && old.GetUID() != "" && old.GetUID() == successor.GetUID()
	if isAboutToBeReplaced { // the predecessor is this very object, so it belongs to the next replacement
		old, record = nil, nil
	}
	if err == nil && step == withGiveBack {
		successor, err = a.giveBack(ctx, c, old, successor)
	}
	if err == nil && record != nil {
		err = a.deleteRecord(ctx, c, record)
	}
	if err == nil || c.doesWithoutRecord(err) {
		a.predecessors.Forget(c.handle.Name)
	}
	return successor
}

// giveBack returns the successor as it is stored afterwards, or as it was if there is an error.
func (a *Applier) giveBack(
	ctx context.Context, c *call, old *unstructured.Unstructured, successor client.Object,
) (client.Object, error) {
	// The new object's controller writes to it at once, so this often loses a race.
	reply, err := store.Retry(ctx, func(store.Source) (client.Object, error) {
		live, err := c.handle.Untyped().Read(ctx, store.Server)
		if err != nil || live.Object == nil || live.Object.GetUID() != successor.GetUID() {
			return nil, cmp.Or(err, errors.New("the successor is gone"))
		}
		body, err := decide.GiveBackPatch(a.manager, old, live.Object.(*unstructured.Unstructured))
		if body == nil {
			return successor, err
		}
		return c.handle.Patch(ctx, types.MergePatchType, body)
	})
	if err != nil {
		return successor, err
	}
	return reply, nil
}
