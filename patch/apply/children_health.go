package apply

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// This file turns what became of a call into Result.NotReady, and into the pass's notes for Ready and for pruning.

// judge takes a child that is stored. Err is the error of a later step of its call, or nil.
func (p *Pass) judge(c *call, result Result, err error) (notReady error) {
	if p.owner.isPreview && result.Action != Unchanged && err == nil {
		// A write that is not stored can never turn ready. It counts as ready, so that the preview
		// goes on to the children that the operator names after it, and to the pruning.
		return nil
	}
	judged := children.Stored{Kind: c.kind(), Object: result.Object, Desired: c.object, Now: p.config.Applier.now()}
	if root := c.schema.Comparer.Kinds.RootOf(result.Object); !root.BuiltIn {
		judged.Schema = root
	}
	health := children.HealthOf(judged)
	p.progress.NoteSparer(c.ref(), result.Object, health.Spares)
	if wait := asWaiting(err); wait != nil {
		health = p.healthWhile(wait)
	} else if err != nil {
		return p.noteError(c.ref(), err)
	}
	verdict := verdictOn(health)
	if p.config.Health != nil {
		ours := verdict
		verdict = p.config.Health(result.Object, ours)
		if !isOrWraps(verdict, ours) {
			health = p.healthFrom(verdict)
		}
	}
	p.progress.Note(c.ref(), health)
	return verdict
}

// isOrWraps is errors.Is, except that it does not look into joined errors. An error that Children.Health
// joins to our verdict must not be overlooked.
func isOrWraps(err, target error) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if err == target { //nolint:errorlint // as said above
			return true
		}
	}
	return false
}

// healthFrom reads the answer of Children.Health.
func (p *Pass) healthFrom(answer error) children.Health {
	if answer == nil {
		return children.Health{}
	}
	if wait := asWaiting(answer); wait != nil {
		return p.healthWhile(wait)
	}
	return children.Health{Reason: cmp.Or(answer.Error(), "failed"), Failed: true}
}

// healthWhile returns the health of a child that is waited for, and notes what the reason means for the whole pass.
func (p *Pass) healthWhile(wait *waiting) children.Health {
	p.progress.OwnerIsStale = p.progress.OwnerIsStale || errors.Is(wait, errStaleOwner)
	p.progress.OperatorWaits = p.progress.OperatorWaits || wait.byOperator
	return children.Health{Reason: wait.reason}
}

func verdictOn(health children.Health) error {
	switch {
	case health.Reason == "":
		return nil
	case health.Failed:
		return errors.New(health.Reason)
	default:
		return &waiting{reason: health.Reason}
	}
}

// noteError takes the error of a call that has stored nothing. Some errors only mean that the child is not ready.
func (p *Pass) noteError(child children.Ref, err error) (notReady error) {
	if wait := asWaiting(err); wait != nil {
		p.progress.Note(child, p.healthWhile(wait))
		return err
	}
	if store.SaysUnserved(err) {
		p.progress.Note(child, children.Health{Reason: "its kind is not served"})
		return fmt.Errorf("%w: %w", ErrPending, err)
	}
	p.fail(err)
	p.progress.Note(child, children.Health{Reason: reasonFor(err)})
	return err
}

// reasonFor names the cause of an error in words that do not vary, as a server's message may.
func reasonFor(err error) string {
	switch {
	case errors.Is(err, ErrOwned):
		return "it belongs to another owner"
	case errors.Is(err, ErrImmutable):
		return "an immutable field would change"
	default:
		return refusal.Reason(err)
	}
}
