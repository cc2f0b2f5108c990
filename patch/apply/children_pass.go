package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// Pass takes the children that an owner wants. Use it from one goroutine, and only
// until the function that it was given to returns.
type Pass struct {
	config Children
	kinds  []prunableKind

	// owner is nil if the caller gave none that can be used.
	owner *owner

	progress children.Progress
	results  []Result
	problems []error
}

// Apply is Applier.Apply for a child, and also says whether the child is ready. It runs at once. It writes a copy of
// desired that is marked as the owner's and, if desired gives no namespace, is in the owner's.
//
// A call that fails gives false and a Result without an Object, and Children.Reconcile returns its error.
// Later calls still run.
// It is no error, only not ready, if the cluster does not serve the kind yet, or the cached owner is out of date.
func (p *Pass) Apply(
	ctx context.Context, desired client.Object, opts ...patch.CalculateOption,
) (result Result, ready bool) {
	return p.run(ctx, desired, opts, p.config.Applier.apply)
}

// Recreate is Pass.Apply through Applier.Recreate. ErrPending is no error here, only not ready.
func (p *Pass) Recreate(
	ctx context.Context, desired client.Object, opts ...patch.CalculateOption,
) (result Result, ready bool) {
	return p.run(ctx, desired, opts, p.config.Applier.recreate)
}

// PruneEarly says that this pass names all the children that the owner wants of these kinds, which must be in
// Children.Kinds. The others are deleted when the function returns, whatever it returns and whichever call has failed.
// Naming such a child afterwards is an error. It is for revoking an Ingress, or freeing quota for a successor.
func (p *Pass) PruneEarly(kinds ...client.Object) {
	for i, like := range kinds {
		kind, err := p.config.Applier.kindOf(like)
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

func (p *Pass) run(
	ctx context.Context, desired client.Object, opts []patch.CalculateOption, write verb,
) (Result, bool) {
	result := p.write(ctx, desired, opts, write)
	var claims []Result
	var err error
	isSet := result.Object != nil && result.Ref.GroupVersionKind().GroupKind() == kinds.StatefulSet
	if p.config.GrowClaims && isSet {
		claims, err = p.growClaims(ctx, result.Object)
	}
	if err != nil {
		result.NotReady = err
		p.noteClaimError(children.RefOf(kinds.StatefulSet, result.Object), err)
	}
	p.results = append(p.results, result)
	p.results = append(p.results, claims...)
	return result, result.NotReady == nil
}

func (p *Pass) write(ctx context.Context, desired client.Object, opts []patch.CalculateOption, write verb) Result {
	child, err := p.nameChild(desired)
	unwritten := Result{Ref: referenceTo(store.Name{Kind: child.kind, Key: keyOf(child.ref)}, nil)}
	switch {
	case err != nil:
		p.reject(err)
		unwritten.NotReady = err
		return unwritten
	case p.progress.OwnerIsStale: // a newer owner may not want this child
		unwritten.NotReady = p.noteError(child.ref, errStaleOwner)
		return unwritten
	case child.scopeErr != nil:
		unwritten.NotReady = p.noteError(child.ref, child.scopeErr)
		return unwritten
	}

	a := p.config.Applier
	r := request{verb: write, desired: child.object, options: opts, owner: p.owner}
	c, _ := a.newCall(ctx, r) // nameChild has checked the object
	result, err := a.carryOut(ctx, c, r)
	if result.Object == nil {
		result.NotReady = p.noteError(child.ref, err)
		return result
	}
	if c.handle.DryRun && result.Action == Created {
		p.owner.previewed = append(p.owner.previewed, child.ref.Name)
	}
	a.store.NoteServed(child.kind)
	if len(c.how.Filters) > 0 {
		p.progress.NoteOptions(child.ref, c.object, result.Object)
	}
	result.NotReady = p.judge(c, result, err)
	return result
}

// fail notes an error that the reporter has been given. That emits an event only for a refusal, so any other
// error gets its event here.
func (p *Pass) fail(err error) {
	if isRefusal(err) {
		p.problems = append(p.problems, err)
		p.progress.Erred = true
	} else {
		p.warn(err)
	}
}

// warn notes an error that has no event yet. The Ready message leaves out the text of errors, so the
// event is how the owner's user learns of it.
func (p *Pass) warn(err error) {
	p.problems = append(p.problems, err)
	p.progress.Erred = true
	if p.owner != nil {
		message := refusal.WithoutValues(err)
		p.config.Applier.reporter.event(subject{owner: p.owner}, corev1.EventTypeWarning, "Failed", message)
	}
}

// reject takes a fault in the operator's own arguments, after which nothing is pruned.
func (p *Pass) reject(err error) {
	p.warn(fmt.Errorf("children: %w", err))
	p.progress.BadInput = true
}

// prunableKind is one of Children.Kinds that may be listed and deleted.
type prunableKind struct {
	schema.GroupVersionKind
	like client.Object
}

// begin checks the owner and the settings, so that nothing is written on bad input.
func (p *Pass) begin(owner client.Object) (err error) {
	c := p.config
	if c.Applier == nil {
		return errors.New("the Applier is nil")
	}
	p.owner, err = c.newOwner(owner)
	if err != nil {
		return err
	}
	if problems := validation.IsDNS1123Subdomain(c.Domain); len(problems) > 0 {
		return fmt.Errorf("the Domain %q is not like sites.example.com: %s", c.Domain, strings.Join(problems, "; "))
	}
	for i, like := range c.Kinds {
		kind, err := c.Applier.kindOf(like)
		if err != nil {
			return fmt.Errorf("in Kinds[%d]: %w", i, err)
		}
		if !kinds.Of(kind.GroupKind()).HoldsData {
			p.kinds = append(p.kinds, prunableKind{kind, like})
		}
	}
	return nil
}

// nameChildren runs the function that names the children.
func (p *Pass) nameChildren(name func(*Pass) (complete bool, err error)) {
	complete, err := name(p)
	p.progress.Complete = complete
	if wait := asWaiting(err); wait != nil {
		p.progress.NoteWait(wait.reason)
	} else if err != nil {
		p.warn(err)
	}
}
