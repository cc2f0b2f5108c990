package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/digest"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// This file holds the two writes that Apply and Recreate share.

var errCacheMayStrip = errors.New("the cached object may lack something")

func (a *Applier) createDesired(ctx context.Context, c *call) (Result, error) {
	obj, err := c.annotated()
	if err != nil {
		return Result{}, err
	}
	return a.create(ctx, c, obj)
}

// create creates obj, and overwrites it with the reply.
func (a *Applier) create(ctx context.Context, c *call, obj client.Object) (Result, error) {
	err := c.owner.ignorePreviewed(c.handle.Create(ctx, obj))
	if err == nil {
		obj, err = c.handle.InGoType(obj)
		if err != nil {
			return Result{}, fmt.Errorf("the object was created, but the reply could not be read: %w", err)
		}
		return a.learn(ctx, c, Result{Action: Created, Object: obj}, nil)
	}
	if refusal.In(err).IsDefinite() && !store.LostRace(err) {
		// A filtered cache may hide the object. The server then need not say AlreadyExists:
		// it may first find that the node port is taken, or the quota used up.
		if hidden, _ := c.handle.Read(ctx, store.Server); hidden.Object != nil {
			err = store.StaleRead(err)
		}
	}
	return Result{}, err
}

// update makes the write that an existing object needs, if any. Where immutable fields
// stand in the way, it returns neither a result nor an error, but the plan that they block.
func (a *Applier) update(ctx context.Context, c *call, live store.Reading) (_ Result, blocked *decide.Plan, _ error) {
	unchanged := Result{Action: Unchanged, Object: live.Object, Terminating: live.Object.GetDeletionTimestamp() != nil}
	inputs := c.inputs(live)
	if a.quiet.has(c.handle.Name, inputs) {
		return unchanged, nil, nil
	}
	plan, err := a.plan(c, live)
	for err == nil {
		switch plan.Next() {
		case decide.Nothing:
			a.noteUnchanged(c, plan, inputs)
			unchanged.Overridden = plan.Overridden()
			return unchanged, nil, nil
		case decide.ReadServer:
			err = store.StaleRead(errCacheMayStrip)
		case decide.ReadOwner:
			err = plan.OwnerIs(a.store.ReadOwner(ctx, live.Object.GetNamespace(), plan.OwnerToRead()))
		case decide.Write:
			if err := a.checkMayPatch(c, plan); err != nil {
				return Result{}, nil, err
			}
			reply, sendErr := send(ctx, c, plan)
			if sendErr == nil {
				patched := Result{Action: Patched, Object: reply, Before: live.Object, Changes: plan.Changes()}
				result, err := a.learn(ctx, c, patched, plan)
				return result, nil, err
			}
			if store.LostRace(sendErr) {
				return Result{}, nil, sendErr
			}
			plan.Refused(sendErr)
		case decide.DropBlocks:
			plan, err = a.plan(c, live, plan.SuspectBlocks()...)
		case decide.Refuse:
			if len(plan.ImmutableFields()) > 0 {
				return Result{}, plan, nil
			}
			err = plan.Err()
		}
	}
	return Result{}, nil, err
}

// checkMayPatch fails for a write that FromLive has filled from the cache, or would take an object from someone else.
func (a *Applier) checkMayPatch(c *call, plan *decide.Plan) error {
	if err := cmp.Or(c.checkFillIsFresh(), plan.CheckNoRival()); err != nil {
		return err
	}
	if decide.GivesAnOwner(plan.Outcome) {
		return a.checkNotAStrangers(c, plan)
	}
	return nil
}

func (a *Applier) checkNotAStrangers(c *call, plan *decide.Plan) error {
	if c.owner != nil { // a pass has asked Children.Adopt
		return nil
	}
	return decide.CheckNotAStrangers(plan.Outcome, a.otherNames)
}

func (a *Applier) plan(c *call, live store.Reading, goWhole ...string) (*decide.Plan, error) {
	o, err := c.compare(live.Object, goWhole...)
	if err != nil {
		return nil, err
	}
	return decide.NewPlan(o, a.facts(c, live)), decide.CheckController(o)
}

func (a *Applier) facts(c *call, live store.Reading) decide.Facts {
	kind := c.kind()
	return decide.Facts{
		Kind: kind, Manager: a.manager, Immutable: c.schema.Comparer.Immutable[kind],
		FromServer: live.FromServer, Memory: a.memories.Get(c.handle.Name), Now: a.now(),
	}
}

func send(ctx context.Context, c *call, plan *decide.Plan) (reply client.Object, err error) {
	patchType, body, err := plan.Request()
	if err != nil {
		return nil, err
	}
	return c.handle.Patch(ctx, patchType, body)
}

func (a *Applier) noteUnchanged(c *call, plan *decide.Plan, inputs digest.Digest) {
	if plan.IsQuiet() {
		a.quiet.add(c.handle.Name, inputs)
	}
	if !plan.LeavesNothingToNote() && !c.handle.DryRun {
		a.memories.Update(c.handle.Name, func(m *decide.Memory) { m.NoteUnchanged(plan) })
	}
}

// learn completes the result of a write from the server's reply, and remembers what the server overrode.
// Sent is the plan that was written, or nil after a create.
func (a *Applier) learn(ctx context.Context, c *call, result Result, sent *decide.Plan) (Result, error) {
	o, err := a.compareReply(ctx, c, result.Object)
	if err != nil {
		return Result{}, fmt.Errorf("the object was %s, but the reply could not be compared: %w", result.Action, err)
	}
	left := decide.AfterWrite(o, a.facts(c, store.Reading{Object: result.Object, FromServer: true}))
	result.Overridden = left.OverriddenAfter(sent)
	result.Terminating = result.Object.GetDeletionTimestamp() != nil
	if sent != nil { // judged by the reply, since admission may undo a change, or add one
		result.RestartsPods = compare.Between(o.Root, sent.Outcome.Live, o.Live).RestartsPods()
	}
	if !c.handle.DryRun {
		a.memories.Update(c.handle.Name, func(m *decide.Memory) {
			for _, contest := range m.NoteWrite(sent, left) {
				result.Contested = append(result.Contested, Contest(contest))
			}
		})
	}
	return result, nil
}

// compareReply fetches the schema again if the server did something that our copy does not explain.
func (a *Applier) compareReply(ctx context.Context, c *call, reply client.Object) (*compare.Outcome, error) {
	o, err := c.compare(reply)
	if err != nil || (o.Quiet() && !o.Root.Type.Lacks(o.Live)) {
		return o, err
	}
	newer := a.schemas.Doubt(ctx, c.handle.Name.Kind, c.schema)
	if newer.Comparer == c.schema.Comparer {
		return o, nil
	}
	c.schema = newer
	c.desired.Use(newer.Comparer)
	return c.compare(reply)
}
