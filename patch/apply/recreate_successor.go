package apply

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// This file creates the object that takes the place of a deleted one.

// createMissing creates an object that does not exist, from its predecessor if Recreate has deleted one.
func (a *Applier) createMissing(ctx context.Context, c *call) (Result, error) {
	old, record, err := a.predecessorOf(ctx, c)
	if err != nil {
		return Result{}, err
	}
	if old == nil {
		return a.createDesired(ctx, c)
	}
	successor, err := a.successorOf(c, old)
	if err != nil {
		return Result{}, fmt.Errorf("merging with the object that was deleted: %w", err)
	}
	if a.predecessors.Get(c.handle.Name).Object == nil { // after a restart
		a.remember(c, decide.NewPredecessor(old, record != nil, c.object, a.now()))
	}
	return a.createSuccessor(ctx, c, old, successor)
}

func (a *Applier) createSuccessor(
	ctx context.Context, c *call, old client.Object, next *decide.Successor,
) (Result, error) {
	if err := c.owner.checkIsAlive(ctx); err != nil {
		return Result{}, err
	}
	var reply client.Object
	create := func() (Result, error) {
		reply = c.untyped(next.Object)
		return a.create(ctx, c, reply)
	}
	result, err := create()
	for next.Refused(err) {
		result, err = create()
	}
	if err != nil {
		return Result{}, fmt.Errorf("the object was deleted, but not created anew: %w", err)
	}
	result.Object = a.endReplacement(ctx, c, result.Object, giveBackStep(next.GivesBack))
	stored, err := c.compare(reply) // admission may have changed the pod template
	if err != nil {
		return Result{}, err
	}
	result.RestartsPods = next.RestartsPods(stored.Live)
	return c.asRecreated(result, old, next)
}

// asRecreated completes the result of creating an object in place of old.
func (c *call) asRecreated(result Result, old client.Object, next *decide.Successor) (Result, error) {
	before, err := c.handle.InGoType(old.DeepCopyObject().(client.Object))
	if err != nil {
		return Result{}, fmt.Errorf("the object was recreated, but the old one could not be read: %w", err)
	}
	result.Action = Recreated
	result.Before = before
	result.Changes = next.Changes
	return result, nil
}

// previewSuccessor returns the result that creating the successor would have.
func (c *call) previewSuccessor(old client.Object, next *decide.Successor) (Result, error) {
	obj, err := c.handle.InGoType(c.untyped(next.Object))
	if err != nil {
		return Result{}, err
	}
	return c.asRecreated(Result{Object: obj, RestartsPods: next.RestartsPods(jsondoc.Node{})}, old, next)
}

func (a *Applier) successorOf(c *call, old client.Object) (*decide.Successor, error) {
	plan, err := a.plan(c, store.Reading{Object: old, FromServer: true})
	if err != nil {
		return nil, err
	}
	return plan.Successor()
}
