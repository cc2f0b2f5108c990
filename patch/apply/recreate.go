package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// Recreate is Apply, except that where Apply would return ErrImmutable it deletes the object and creates it anew.
// A built-in object other than a Pod or a Job keeps what other writers have put in it. A StatefulSet keeps its pods,
// claims and size too, even if the process dies half way. Otherwise the garbage collector takes what the old object
// owned, such as a Job's pods.
//
// It returns ErrPending while the old object is still being deleted after Config.MaxWait, while
// a StatefulSet's partition holds a rollout, and while ReplacePods replaces a pod. Call it again later.
//
// It deletes nothing unless a dry run shows that the new object is valid. Nor does it delete a claim, a volume,
// a Namespace, a CRD, a Secret that is filled by FromLive, or an object that has another owner, holds a value of
// patch.SetOnce, or is annotated objectmatcher/keep: "true". The error then matches ErrImmutable. All the rules are
// in docs/recreate.md.
func (a *Applier) Recreate(ctx context.Context, desired client.Object, opts ...patch.CalculateOption) (Result, error) {
	return a.run(ctx, request{verb: a.recreate, desired: desired, options: opts})
}

func (a *Applier) recreate(ctx context.Context, c *call, live store.Reading) (Result, error) {
	if _, err := c.options.Paths(compare.RecreateOnlyFor); err != nil { // a bad path fails at once, not months later
		return Result{}, err
	}
	c.needsRecord = c.kind() == kinds.StatefulSet
	live, err := a.followUp(ctx, c, live)
	if err != nil {
		return Result{}, err
	}
	if live.Object == nil {
		return a.createMissing(ctx, c)
	}
	result, blocked, err := a.update(ctx, c, live)
	if blocked != nil {
		return a.replace(ctx, c, blocked, live)
	}
	if err != nil {
		return Result{}, err
	}
	return result, a.replaceStuckPod(ctx, c, result.Object)
}

// replace deletes live and creates its successor, if that is safe.
func (a *Applier) replace(ctx context.Context, c *call, blocked *decide.Plan, live store.Reading) (Result, error) {
	if err := a.checkNotAStrangers(c, blocked); err != nil {
		return Result{}, err
	}
	old, err := c.readWhole(ctx, live.Object)
	if err != nil {
		return Result{}, err
	}
	successor, err := a.successorOf(c, old)
	if err != nil {
		return Result{}, err
	}
	if err := c.checkReplaceable(ctx, blocked, old, successor); err != nil {
		return Result{}, err
	}
	if err := a.checkOnlyFor(c, blocked, live); err != nil {
		return Result{}, notRecreated(blocked, err)
	}
	if partition := successor.HeldPartition(); partition > 0 && old.GetDeletionTimestamp() == nil {
		return Result{}, a.holdCanary(ctx, c, blocked, live, partition)
	}
	if err := c.owner.checkIsCurrent(ctx); err != nil {
		return Result{}, err
	}
	if err := a.savePredecessor(ctx, c, old); err != nil {
		return Result{}, err
	}
	if old.GetDeletionTimestamp() == nil {
		if err := client.IgnoreNotFound(c.handle.Delete(ctx, old, successor.Propagation())); err != nil {
			return Result{}, err
		}
		a.reporter.claimsDiffer(c.subject(), successor.ClaimsDiffer())
	}
	if c.handle.DryRun { // in which the object never goes
		a.predecessors.Forget(c.handle.Name)
		return c.previewSuccessor(old, successor)
	}
	if err := a.awaitGone(ctx, c, old); err != nil {
		return Result{}, err
	}
	return a.createMissing(ctx, c)
}

// checkReplaceable fails unless the server would create the successor, and the rules allow deleting old.
func (c *call) checkReplaceable(
	ctx context.Context, blocked *decide.Plan, old client.Object, next *decide.Successor,
) error {
	err := c.tryCreate(ctx, blocked.Outcome.Live, next.Object)
	for next.Refused(err) {
		err = c.tryCreate(ctx, blocked.Outcome.Live, next.Object)
	}
	if err := explainTrial(blocked, err); err != nil {
		return err
	}
	// A full quota is a reason too. Usage falls only some time after a delete, and the quota may have been lowered.
	if err := cmp.Or(err, blocked.CheckReplaceable(old, next, c.options)); err != nil {
		return notRecreated(blocked, err)
	}
	return nil
}

func notRecreated(blocked *decide.Plan, reason error) error {
	return fmt.Errorf("it is not recreated, since %w: %w", reason, immutableError(blocked))
}

// holdCanary is for a StatefulSet that must not be replaced while its partition holds a rollout. It sends all but
// the immutable changes, or no canary could start, be fixed or be taken back. It never returns nil.
func (a *Applier) holdCanary(
	ctx context.Context, c *call, blocked *decide.Plan, live store.Reading, partition int32,
) error {
	fields := blocked.ImmutableFields()
	result, stillBlocked, err := a.update(ctx, c.ignoring(fields), live)
	switch {
	case stillBlocked != nil:
		return immutableError(stillBlocked)
	case err != nil:
		return err
	case result.Action == Patched:
		a.reporter.report(c.subject(), result, nil)
	}
	if err := a.replaceStuckPod(ctx, c, result.Object); err != nil { // or a bad canary could not be mended
		return err
	}
	paths := strings.Join(fields, ", ")
	return waitingFor("the change to %s waits while partition %d holds a rollout", paths, partition)
}

// readWhole reads a judged object again, with the fields that its Go type or a cache may lack.
func (c *call) readWhole(ctx context.Context, judged client.Object) (*unstructured.Unstructured, error) {
	whole, err := c.handle.Untyped().Read(ctx, store.Server)
	if err != nil {
		return nil, err
	}
	if whole.Object == nil || whole.Object.GetResourceVersion() != judged.GetResourceVersion() {
		return nil, store.StaleRead(errors.New("the object keeps changing"))
	}
	return whole.Object.(*unstructured.Unstructured), nil
}
