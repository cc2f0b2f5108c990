// Package apply makes an object be as desired with one call. Make one [Applier] with [ForManager],
// and call [Applier.Apply] for each object on each reconcile. It creates, patches or leaves alone.
//
// With a cached client an unchanged object costs no request, and an object that the server
// will not store as sent still settles.
//
// [Children] manages all the objects of one owner in one pass: it marks them as the owner's, works out
// whether they are ready, and prunes the rest once that is safe.
//
// Apply never deletes. [Children] and [Applier.Recreate] do, with care.
//
// An operator that stays on server-side apply needs no Applier. [SkipNoOps] spares it the requests that change nothing.
package apply

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// Apply creates desired, patches the stored object to match it, or does nothing.
// It never changes desired and never deletes anything.
//
// When it returns no error, the server holds desired apart from Result.Overridden, unless
// someone else has written since. Overridden fields cause no further write, also after a
// restart. A write that loses a race is tried again on a fresh read.
//
// Apply goes on from a Recreate that was cut off. It returns ErrPending while the object that this
// Applier has deleted lingers, and then creates the new one from the old.
//
// A change that can only be made by creating the object anew gives an *ImmutableError, and an
// object that another owner controls gives ErrOwned. The server's errors are wrapped, so
// apimachinery's errors.IsForbidden and the like work on them.
func (a *Applier) Apply(ctx context.Context, desired client.Object, opts ...patch.CalculateOption) (Result, error) {
	return a.run(ctx, request{verb: a.apply, desired: desired, options: opts})
}

func (a *Applier) apply(ctx context.Context, c *call, live store.Reading) (Result, error) {
	live, err := a.followUp(ctx, c, live)
	if err != nil {
		return Result{}, err
	}
	if live.Object == nil {
		return a.createMissing(ctx, c)
	}
	result, blocked, err := a.update(ctx, c, live)
	if blocked != nil {
		return Result{}, explainImmutable(ctx, c, blocked)
	}
	return result, err
}

// explainImmutable returns the error for a plan that immutable fields block. A caller who is told that may delete
// the object. But the server calls a field immutable even if its new value is invalid, and deleting cures no typo.
// So the server is first asked whether it would create the object anew.
func explainImmutable(ctx context.Context, c *call, blocked *decide.Plan) error {
	successor, err := blocked.Outcome.Replacement()
	if err != nil {
		return err
	}
	answer := c.tryCreate(ctx, blocked.Outcome.Live, successor)
	return cmp.Or(explainTrial(blocked, answer), immutableError(blocked))
}

// explainTrial returns the error that follows from the answer to a trial create. It
// returns nil if the object was accepted, or if the refusal was about the caller.
func explainTrial(blocked *decide.Plan, answer error) error {
	switch decide.TrialOf(answer) {
	case decide.ObjectRefused:
		return invalidAnew(blocked, answer)
	case decide.Unanswered:
		fields := strings.Join(blocked.ImmutableFields(), ", ")
		return fmt.Errorf("the change to %s needs a new object, and the dry run of that failed: %w", fields, answer)
	default:
		return nil
	}
}
