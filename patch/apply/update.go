package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/refusal"
)

func (c *call) compare(live client.Object, goWhole []string) (*compare.Outcome, error) {
	return c.desired.Compare(live, compare.Call{Filters: c.filters, Manager: c.manager, GoWhole: goWhole})
}

// update makes the write that an existing object needs, if any.
func (c *call) update(ctx context.Context, live reading) (Result, error) {
	unchanged := Result{Action: Unchanged, Object: live.Object, Terminating: live.GetDeletionTimestamp() != nil}
	version := c.quietVersion(live)
	if c.memory.wasQuiet(version) {
		return unchanged, nil
	}
	o, err := c.compare(live.Object, nil)
	if err != nil {
		return Result{}, err
	}
	if err := checkController(o); err != nil {
		return Result{}, err
	}
	if o.Quiet() && !o.NeedsAnnotation() {
		c.memory.setQuiet(version)
		return unchanged, nil
	}
	p := c.plan(o, live.GetUID())
	if p.needsWrite() && o.Owners() == nil && !live.fromServer {
		// The cache may strip managedFields, which decide what a removal takes, and what is an override.
		switch whole, err := c.read(ctx, true); {
		case err != nil:
			return Result{}, err
		case whole.Object == nil:
			return Result{}, outdated{errGone}
		default:
			return c.update(ctx, whole)
		}
	}
	return c.carryOut(ctx, p, unchanged)
}

var errGone = errors.New("the object was deleted meanwhile")

// carryOut sends a plan. While the server refuses it, it tries the plan less what may be the cause.
func (c *call) carryOut(ctx context.Context, p *plan, unchanged Result) (Result, error) {
	live, triedWhole := unchanged.Object, false
	for p.needsWrite() {
		reply, err := c.patch(ctx, p)
		if err == nil {
			return c.learn(ctx, Result{Action: Patched, Object: reply, Changes: p.show(toSend)}, p)
		}
		if errors.As(err, new(outdated)) {
			return Result{}, err
		}
		answer := refusal.In(err)
		if p.holdBackAfter(answer) {
			continue
		}
		blocks := suspects(answer, p.Shared)
		if len(blocks) == 0 || triedWhole {
			return c.refused(ctx, p, live, answer)
		}
		// What another writer has in a block that we dropped may be invalid without our members.
		o, err := c.compare(live, blocks)
		if err != nil {
			return Result{}, err
		}
		p, triedWhole = c.plan(o, live.GetUID()), true
	}
	if !c.preview {
		c.remember(live.GetUID(), p.overrides())
	}
	unchanged.Overridden = p.show(held)
	return unchanged, nil
}

func (c *call) patch(ctx context.Context, p *plan) (client.Object, error) {
	if err := p.checkRemovals(c.name); err != nil {
		return nil, err
	}
	o := p.Without(p.changes(held))
	patchType, build := o.PatchType(), o.Request
	if o.SetsNull() {
		patchType, build = types.JSONPatchType, o.JSONPatch
	}
	body, err := build()
	if err != nil {
		return nil, err
	}
	reply := c.blank()
	err = c.write(func(probe dryRunProbe) (client.Object, error) {
		return reply, c.client.Patch(ctx, reply, client.RawPatch(patchType, body), client.FieldOwner(c.manager), probe)
	})
	// The server runs a JSON patch before it looks at the resourceVersion, and names no cause if a path is gone.
	pathIsGone := patchType == types.JSONPatchType && apierrors.IsInvalid(err) && len(refusal.In(err).Causes) == 0 && !refusal.In(err).ByAdmission
	if apierrors.IsNotFound(err) || pathIsGone {
		err = outdated{c.withoutSecrets(err)}
	}
	return reply, err
}

// learn completes the result of a write from the server's reply. Sent is nil after a create.
func (c *call) learn(ctx context.Context, result Result, sent *plan) (Result, error) {
	reply := result.Object
	o, err := c.compare(reply, nil)
	if err == nil && (!o.Quiet() || o.Root.Type.Lacks(o.Live)) {
		// The server did something that our copy of the schema does not explain.
		if newer := c.schemas.doubt(ctx, c.name.gvk, c.comparer); newer != c.comparer {
			c.comparer = newer
			c.desired.Use(newer)
			o, err = c.compare(reply, nil)
		}
	}
	if err != nil {
		return Result{}, fmt.Errorf("the object was %s, but the reply could not be compared: %w", result.Action, err)
	}
	left := c.settled(o)
	result.Terminating = reply.GetDeletionTimestamp() != nil
	result.Overridden = o.Show(slices.Concat(left.changes(held), sent.undoneIn(o)))
	if !c.preview {
		c.remember(reply.GetUID(), left.overrides())
		result.Contested = c.countRepairs(sent, left)
	}
	return result, nil
}
