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

	// owner is nil if the caller gave none that can be used.
	owner *owner

	progress children.Progress
	problems []error
}

// Apply is Applier.Apply for a child, and also says whether the child is ready. It runs at once. It writes a copy of
// desired that is marked as the owner's and, if desired gives no namespace, is in the owner's.
//
// A call that fails gives a zero Result and false, and Children.Reconcile returns its error. Later calls still run.
// It is no error, only not ready, if the cluster does not serve the kind yet, or the cached owner is out of date.
func (p *Pass) Apply(ctx context.Context, desired client.Object, opts ...patch.CalculateOption) (result Result, ready bool) {
	return p.run(ctx, desired, opts, p.children.Applier.apply)
}

// Recreate is Pass.Apply through Applier.Recreate. ErrPending is no error here, only not ready.
func (p *Pass) Recreate(ctx context.Context, desired client.Object, opts ...patch.CalculateOption) (result Result, ready bool) {
	return p.run(ctx, desired, opts, p.children.Applier.recreate)
}

// PruneEarly says that this pass names all the children that the owner wants of these kinds, which must be in
// Children.Kinds. The others are deleted when the function returns, whatever it returns and whichever call has failed.
// Naming such a child afterwards is an error. It is for revoking an Ingress, or freeing quota for a successor.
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

func (p *Pass) run(ctx context.Context, desired client.Object, opts []patch.CalculateOption, write verb) (Result, bool) {
	a := p.children.Applier
	child, err := p.newChild(desired)
	if err != nil {
		p.reject(err)
		return Result{}, false
	}
	var result Result
	switch {
	case p.progress.Stale: // what it wants may no longer be wanted
		err = errStaleOwner
	case child.scopeErr != nil:
		err = child.scopeErr
	default:
		result, err = a.run(ctx, request{verb: write, desired: child.object, options: opts, owner: p.owner})
	}
	var wait *waiting
	switch {
	case err == nil:
		a.store.NoteServed(child.kind)
		if len(opts) > 0 {
			p.progress.NoteOptions(child.ref, child.object, result.Object)
		}
		health := p.healthOf(ctx, child, result.Object)
		p.progress.NoteSparer(child.ref, result.Object, health.Spares)
		return result, p.progress.Note(child.ref, health)
	case errors.As(err, &wait):
		p.progress.Stale = p.progress.Stale || errors.Is(err, errStaleOwner)
		p.progress.Note(child.ref, children.Health{Reason: wait.reason})
	case store.SaysUnserved(err):
		p.progress.Note(child.ref, children.Health{Reason: "its kind is not served"})
	default:
		p.fail(err)
		p.progress.Note(child.ref, children.Health{Reason: reasonFor(err)})
	}
	return Result{}, false
}

func (p *Pass) healthOf(ctx context.Context, c child, stored client.Object) children.Health {
	a := p.children.Applier
	judged := children.Stored{Kind: c.ref.Kind, Object: stored, Desired: c.object, Now: a.now()}
	if root := a.schemas.For(ctx, c.kind, stored).Comparer.Kinds.RootOf(stored); !root.BuiltIn {
		judged.Schema = root
	}
	return children.HealthOf(judged)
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
	if p.owner != nil && p.children.Applier.reporter.recorder != nil {
		p.children.Applier.reporter.event(subject{owner: p.owner}, corev1.EventTypeWarning, "Failed", err.Error())
	}
}

// reject takes a fault in the operator's own arguments, after which nothing is pruned.
func (p *Pass) reject(err error) {
	p.warn(fmt.Errorf("children: %w", err))
	p.progress.BadInput = true
}
