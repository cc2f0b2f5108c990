package apply

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// This file writes a named child: it marks the child as the owner's, or releases one that is kept.

// writeChild is an attempt in a pass. It writes the object with the owner's marks.
func (c *call) writeChild(ctx context.Context, write verb, live store.Reading) (Result, error) {
	children.Adjust(c.kind(), c.object) // in a pass the object is our own copy
	isGenerated := c.isGenerated()
	isKept := func(obj client.Object) bool { return children.IsKept(c.kind(), c.object, obj, isGenerated) }

	wasKept := isKept(live.Object)
	result, err := c.writeMarked(ctx, write, live, wasKept)
	if err != nil || result.Action == Unchanged || isKept(result.Object) == wasKept {
		return result, err
	}
	// The write has taken the annotation keep off, so the child needs other marks.
	next, err := c.writeMarked(ctx, write, store.Reading{Object: result.Object, FromServer: true}, !wasKept)
	return result.followedBy(next), err
}

// isGenerated reports whether desired is a Secret that leaves a value to the stored object.
func (c *call) isGenerated() bool {
	return c.kind() == kinds.Secret && (c.options.Has(compare.FromLive) || c.desired.HasSetOnce(c.options))
}

func (c *call) writeMarked(ctx context.Context, write verb, live store.Reading, isKept bool) (Result, error) {
	c.owner.family.Mark(c.ref(), c.object, isKept)
	if err := c.setDesired(c.object); err != nil {
		return Result{}, err
	}
	if err := c.owner.prepareFor(ctx, c.ref(), live, isKept); err != nil {
		return Result{}, err
	}
	if !isKept || live.Object == nil || c.owner.family.IsFree(live.Object) {
		return write(ctx, c, live)
	}
	if err := c.checkFillIsFresh(); err != nil {
		return Result{}, err
	}
	return c.writeAndRelease(ctx, write, live)
}

// writeAndRelease writes a kept child that is still tied to the owner. The write comes first, because the
// owner reference tells it which fields to take over. But the write removes that reference only if we applied it,
// and the garbage collector takes the child whoever did. So a patch removes the rest, even if the write failed.
func (c *call) writeAndRelease(ctx context.Context, write verb, live store.Reading) (Result, error) {
	result, writeErr := write(ctx, c, live)
	stored := cmp.Or(result.Object, live.Object)
	if store.LostRace(writeErr) || c.owner.family.IsFree(stored) {
		return result, writeErr
	}
	released, changes, err := c.owner.release(ctx, c.handle, stored)
	if err != nil || result.Object == nil {
		return Result{}, cmp.Or(err, writeErr)
	}
	if result.Action == Unchanged {
		result.Action, result.Before = Patched, live.Object
	}
	if !c.handle.DryRun { // in a dry run the second reply lacks the first write
		result.Object = released
	}
	result.Changes = append(result.Changes, changes...)
	return result, writeErr
}
