package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/decide"
	"github.com/objectmatcher/objectmatcher/internal/store"
	"github.com/objectmatcher/objectmatcher/patch"
)

// Recreate is Apply, except that where Apply would return ErrImmutable it deletes the object,
// waits until it is gone or ctx ends, and creates it anew. Ignored paths and a workload's size
// keep their live values. The garbage collector takes what the old object owned, such as a Job's pods.
//
// A StatefulSet keeps its pods, claims and size, even if the process dies half way. For that,
// always use Recreate for such a set: Apply would create it with one pod.
//
// It deletes nothing unless a dry run shows that the new object is valid. In these cases it
// deletes nothing either, and the error matches ErrImmutable:
//   - the object is a claim, a volume, a Namespace or a CRD;
//   - it has an owner that desired does not name, or is annotated objectmatcher/keep: "true";
//   - it holds a value of patch.SetOnce;
//   - it is a Service, and desired pins another cluster IP;
//   - it is a StatefulSet whose pods would not fit the new one: the selector may not select
//     them, or serviceName or the names of the claim templates change.
func (a *Applier) Recreate(ctx context.Context, desired client.Object, opts ...patch.CalculateOption) (Result, error) {
	return a.run(ctx, desired, opts, a.recreateOnce)
}

func (a *Applier) recreateOnce(ctx context.Context, c *call, pastCache bool) (Result, error) {
	live, err := c.stored.Read(ctx, pastCache)
	if err != nil {
		return Result{}, err
	}
	if live.Object == nil {
		return a.createWithRecordedSize(ctx, c)
	}
	result, blocked, err := a.update(ctx, c, live)
	if blocked != nil {
		return a.replace(ctx, c, blocked, live)
	}
	return result, err
}

// replace deletes live and creates its successor.
func (a *Applier) replace(ctx context.Context, c *call, blocked *decide.Plan, live store.Reading) (Result, error) {
	old, err := c.readWhole(ctx, live.Object)
	if err != nil {
		return Result{}, err
	}
	successor, err := a.successorOf(c, old)
	if err != nil {
		return Result{}, err
	}
	if err = c.tryCreate(ctx, blocked.Outcome.Live, successor.Object); successor.Refused(err) {
		err = c.tryCreate(ctx, blocked.Outcome.Live, successor.Object)
	}
	if decide.FaultsObject(err) {
		return Result{}, invalidAnew(blocked, err)
	}
	// A full quota is a reason too. Usage falls only some time after a delete, and the quota may have been lowered.
	if err := cmp.Or(err, blocked.CheckReplaceable(old, successor)); err != nil {
		return Result{}, fmt.Errorf("it is not recreated, since %w: %w", err, immutableError(blocked))
	}
	if partition := successor.HeldPartition(); partition > 0 && old.GetDeletionTimestamp() == nil {
		return Result{}, a.holdCanary(ctx, *c, blocked, live, partition)
	}
	obj, err := c.stored.Untyped().Decode(successor.Object)
	if err != nil {
		return Result{}, err
	}
	if err := a.recordSize(ctx, c, successor.Object); err != nil {
		return Result{}, err
	}
	if err := client.IgnoreNotFound(c.stored.Delete(ctx, old, successor.Propagation())); err != nil {
		return Result{}, err
	}
	var result Result
	if c.stored.DryRun { // in which the object never goes
		if result.Object, err = c.stored.InGoType(obj); err != nil {
			return Result{}, err
		}
	} else {
		if err := c.awaitGone(ctx, old); err != nil {
			return Result{}, err
		}
		if result, err = a.create(ctx, c, obj); err != nil {
			return Result{}, fmt.Errorf("the object was deleted, but not created anew: %w", err)
		}
		a.forgetSize(ctx, c)
	}
	result.Action, result.Changes, result.RestartsPods = Recreated, blocked.Changes(), successor.RestartsPods()
	return result, nil
}

// holdCanary sends all but the immutable changes, or no canary could start, be fixed or be taken back.
func (a *Applier) holdCanary(ctx context.Context, c call, blocked *decide.Plan, live store.Reading, partition int32) error {
	fields := blocked.ImmutableFields()
	c.how.Filters = append(slices.Clip(c.how.Filters), patch.IgnorePaths(fields...))
	result, stillBlocked, err := a.update(ctx, &c, live)
	switch {
	case stillBlocked != nil:
		return immutableError(stillBlocked)
	case err != nil:
		return err
	case result.Action == Patched:
		a.reporter.report(c.subject(), result, nil)
	}
	return fmt.Errorf("%w: the change to %s waits while partition %d holds a rollout", ErrPending, strings.Join(fields, ", "), partition)
}

// readWhole reads a judged object again, with the fields that its Go type or a cache may lack.
func (c *call) readWhole(ctx context.Context, judged client.Object) (*unstructured.Unstructured, error) {
	whole, err := c.stored.Untyped().Read(ctx, true)
	if err != nil {
		return nil, err
	}
	if whole.Object == nil || whole.Object.GetResourceVersion() != judged.GetResourceVersion() {
		return nil, store.Outdated(errors.New("the object keeps changing"))
	}
	return whole.Object.(*unstructured.Unstructured), nil
}

func (a *Applier) successorOf(c *call, old client.Object) (*decide.Successor, error) {
	plan, err := a.plan(c, store.Reading{Object: old, FromServer: true})
	if err != nil {
		return nil, err
	}
	return plan.Successor()
}

// awaitGone waits for a deleted object to go. Only the call that has deleted it waits, unless there is no maxWait.
func (c *call) awaitGone(ctx context.Context, old client.Object) error {
	var timeUp <-chan time.Time
	if c.maxWait > 0 {
		if old.GetDeletionTimestamp() != nil {
			return stillDeleting(old)
		}
		timeUp = time.After(c.maxWait)
	}
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		switch now, err := c.stored.Read(ctx, true); {
		case err != nil && ctx.Err() == nil:
			return fmt.Errorf("waiting for the deleted object to go: %w", err)
		case err != nil: // the context has ended
		case now.Object == nil || now.Object.GetUID() != old.GetUID():
			return nil
		default:
			old = now.Object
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
