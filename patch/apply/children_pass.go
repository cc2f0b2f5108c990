package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// Pass takes the children that an owner wants. It is for one goroutine, until the function that it was given to returns.
type Pass struct {
	children Children
	kinds    []prunableKind

	owner       client.Object
	storedOwner *store.Object
	// onBehalfOf has the owner as its controller, and so sends it the events.
	onBehalfOf client.Object
	family     *children.Family
	// far is the owner's list of far children, as the server holds it.
	far []children.Ref

	progress children.Progress
	problems []error
}

// Apply is Applier.Apply for a child, and also says whether the child is ready. It runs at once. It writes a copy of
// desired that is marked as the owner's and, if desired gives no namespace, is in the owner's.
//
// A call that fails gives a zero Result and false, and Children.Reconcile returns its error. Later calls still run.
// It is no error, only not ready, if the cluster does not serve the kind yet, or the cached owner is out of date.
func (p *Pass) Apply(ctx context.Context, desired client.Object, opts ...patch.CalculateOption) (result Result, ready bool) {
	return p.run(ctx, desired, opts, p.children.Applier.applyOnce)
}

// Recreate is Pass.Apply through Applier.Recreate. ErrPending is no error here, only not ready.
func (p *Pass) Recreate(ctx context.Context, desired client.Object, opts ...patch.CalculateOption) (result Result, ready bool) {
	return p.run(ctx, desired, opts, p.children.Applier.recreateOnce)
}

// PruneEarly says that this pass names all the children that the owner wants of these kinds, which must be in
// Children.Kinds. The others are deleted when the function returns, whatever it returns and whichever call has failed.
// So name those children before any early return. It is for revoking an Ingress, or freeing quota for a successor.
func (p *Pass) PruneEarly(kinds ...client.Object) {
	for i, like := range kinds {
		kind, err := p.children.Applier.kindOf(like)
		if err == nil && p.likeOf(kind.GroupKind()) == nil {
			err = fmt.Errorf("a %s is not pruned: it is not in Children.Kinds, or it holds data", kind.Kind)
		}
		if err != nil {
			p.reject(fmt.Errorf("PruneEarly: kinds[%d]: %w", i, err))
		}
		p.progress.Early = append(p.progress.Early, kind.GroupKind())
	}
}

// likeOf returns the entry of Children.Kinds for a kind that may be deleted, or nil.
func (p *Pass) likeOf(kind kinds.Kind) client.Object {
	if i := slices.IndexFunc(p.kinds, func(k prunableKind) bool { return k.GroupKind() == kind }); i >= 0 {
		return p.kinds[i].like
	}
	return nil
}

func (p *Pass) run(ctx context.Context, desired client.Object, opts []patch.CalculateOption, try attempt) (Result, bool) {
	a := p.children.Applier
	child, err := p.newChild(ctx, desired, opts)
	if err != nil {
		p.reject(err)
		return Result{}, false
	}
	result, err := a.run(ctx, child.object, opts, func(ctx context.Context, c *call, from store.Source) (Result, error) {
		c.onBehalfOf = p.onBehalfOf
		c.how.Mark = p.family.ChildKey
		c.admit = func(ctx context.Context, live store.Reading) error { return p.admit(ctx, child.ref, live) }
		if child.scopeErr != nil {
			return Result{}, child.scopeErr
		}
		result, err := try(ctx, c, from)
		return result, asWaiting(err)
	})
	var wait waiting
	switch {
	case err == nil:
		a.store.NoteServed(child.kind)
		if len(opts) > 0 {
			p.progress.NoteOptions(child.object, result.Object)
		}
		return result, p.progress.Note(child.ref, children.HealthOf(child.ref.Kind, result.Object))
	case errors.As(err, &wait):
		p.progress.Stale = p.progress.Stale || wait == errStaleOwner
		p.progress.Note(child.ref, children.Health{Reason: string(wait)})
	default:
		p.fail(err)
		p.progress.Note(child.ref, children.Health{Reason: reasonFor(err)})
	}
	return Result{}, false
}

// waiting is an error that only says why a child is not ready. Its words are ours, and stay the same while the cause does.
type waiting string

func (w waiting) Error() string { return string(w) }

// Unwrap has the call counted as pending.
func (waiting) Unwrap() error { return ErrPending }

const errStaleOwner waiting = "the owner has changed"

func asWaiting(err error) error {
	switch {
	case errors.Is(err, ErrPending):
		return waiting(err.Error())
	case store.SaysUnserved(err):
		return waiting("its kind is not served")
	default:
		return err
	}
}

// admit runs before each write of a child, with the object that is about to be changed, if there is one.
func (p *Pass) admit(ctx context.Context, child children.Ref, live store.Reading) error {
	if live.Object != nil {
		adopt := func() bool { return p.children.Adopt != nil && p.children.Adopt(p.owner, live.Object) }
		if err := p.family.CheckOurs(live.Object, adopt); err != nil {
			return err
		}
	}
	if p.family.NeedsLivingOwner(child, live.Object) {
		owner, err := p.storedOwner.Read(ctx, store.Server)
		if err != nil {
			return fmt.Errorf("the owner: %w", err)
		}
		if p.family.IsStale(owner.Object) {
			return errStaleOwner
		}
	}
	if !p.family.IsFar(child) || slices.Contains(p.far, child) {
		return nil
	}
	if live.Object == nil && !live.FromServer { // it may be another's, or where we may not read, and must not be listed then
		return store.Outdated(errors.New("the cache may hide the object"))
	}
	return p.saveFar(ctx, append(slices.Clone(p.far), child))
}

// reasonFor names the cause of an error in words that do not vary, as a server's message may.
func reasonFor(err error) string {
	switch {
	case errors.Is(err, ErrOwned):
		return "it belongs to another owner"
	case errors.Is(err, ErrImmutable):
		return "an immutable field would change"
	default:
		return children.ServersReason(err)
	}
}

// fail takes an error that a call has reported. That records an event only for a refusal.
func (p *Pass) fail(err error) {
	if isRefusal(err) {
		p.problems, p.progress.Erred = append(p.problems, err), true
	} else {
		p.warn(err)
	}
}

// warn takes an error that has no event yet. The Report holds no error's text, so the event is how the owner's user learns it.
func (p *Pass) warn(err error) {
	p.problems, p.progress.Erred = append(p.problems, err), true
	if p.storedOwner != nil && p.children.Applier.reporter.recorder != nil {
		p.children.Applier.reporter.event(subject{p.storedOwner, p.owner, p.onBehalfOf}, corev1.EventTypeWarning, "Failed", err.Error())
	}
}

// reject takes a fault in the operator's own arguments, after which nothing is pruned.
func (p *Pass) reject(err error) {
	p.warn(fmt.Errorf("children: %w", err))
	p.progress.BadInput = true
}
