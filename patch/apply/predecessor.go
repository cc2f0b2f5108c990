package apply

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/decide"
)

// This file keeps the object that Recreate deletes, from just before the delete until its successor is complete.

// keep stores an object that is about to be deleted.
func (a *Applier) keep(ctx context.Context, c *call, old *unstructured.Unstructured, successor *decide.Successor) error {
	var recorded bool
	if c.isStatefulSet() {
		var err error
		if recorded, err = a.writeRecord(ctx, c, old, successor.Object.At("spec", "replicas")); err != nil && !c.doesWithoutRecord(err) {
			return fmt.Errorf("recording the old set: %w", err)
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

// complete ends a replacement whose successor exists. If that fails, the next call tries again: the object is as desired.
func (a *Applier) complete(ctx context.Context, c *call) {
	_, record, err := a.predecessor(ctx, c)
	if err == nil && record != nil {
		err = a.deleteRecord(ctx, c, record)
	}
	if err == nil {
		a.predecessors.Forget(c.stored.Name)
	}
}
