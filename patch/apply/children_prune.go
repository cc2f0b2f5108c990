package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// leftover is a stored child that the pass has not named.
type leftover struct {
	ref    children.Ref
	object client.Object
}

// prune deals with the children that were not named.
func (p *Pass) prune(ctx context.Context) {
	if !p.progress.MayLookForLeftovers() {
		return
	}
	rules := p.progress // a copy, so that trouble with one child does not hold up the others
	near := p.nearLeftovers(ctx, &rules)
	far, staying := p.farLeftovers(ctx, &rules, store.Cache)
	if p.progress.Erred && !rules.Erred { // one of those two reads has failed
		rules.NoteUnseenLeftovers()
	}
	for _, left := range slices.Concat(near, far) {
		rules.NoteLeftover(left.ref, left.object)
	}
	for _, left := range near {
		p.pruneChild(ctx, &rules, left.ref, left.object)
	}
	for _, left := range far {
		remains := p.pruneChild(ctx, &rules, left.ref, left.object)
		if remains {
			staying[left.ref] = true
		}
	}
	if !p.progress.OwnerIsStale {
		p.noteOwnerError(p.owner.saveFar(ctx, staying))
	}
}

func (p *Pass) nearLeftovers(ctx context.Context, rules *children.Progress) (found []leftover) {
	for _, kind := range p.kinds {
		isLeftOver := func(obj client.Object) bool {
			fate := rules.FateOf(p.owner.family, children.RefOf(kind.GroupKind(), obj), obj)
			return fate != children.Wanted && fate != children.NotOurs
		}
		objects, err := p.owner.store.ChildrenOf(ctx, p.owner.object, kind.like, p.owner.family.Label, isLeftOver)
		if err != nil {
			p.warn(fmt.Errorf("listing %s: %w", kind.Kind, err))
		}
		slices.SortFunc(objects, func(a, b client.Object) int { return strings.Compare(a.GetName(), b.GetName()) })
		for _, obj := range objects {
			found = append(found, leftover{children.RefOf(kind.GroupKind(), obj), obj})
		}
	}
	return found
}

// farLeftovers reads the far children that were not named. It also returns the entries that stay on the list anyway.
func (p *Pass) farLeftovers(
	ctx context.Context, rules *children.Progress, from store.Source,
) (found []leftover, staying children.FarList) {
	staying = children.FarList{}
	unnamed := children.FarList{}
	for child := range p.owner.far {
		if rules.IsNamed(child) {
			staying[child] = true
		} else if p.likeOf(child.Kind) != nil {
			unnamed[child] = true
		}
	}
	for _, child := range unnamed.Sorted() {
		live, err := p.readFar(ctx, rules, child, from)
		switch {
		case live != nil:
			found = append(found, leftover{child, live})
		case err != nil:
			p.warn(fmt.Errorf("far child %s: %w", child, err))
			p.progress.Note(child, children.Health{Reason: reasonFor(err)})
			staying[child] = true
		case p.config.Applier.store.MayStillWrite(child.Kind, keyOf(child)):
			p.progress.NoteInDoubt(child)
			staying[child] = true
		}
	}
	return found, staying
}

// readFar returns a far child, or nil if there is no such child any more. Only the server can say that.
func (p *Pass) readFar(
	ctx context.Context, rules *children.Progress, child children.Ref, from store.Source,
) (client.Object, error) {
	live, err := p.config.Applier.store.ReadByKey(ctx, p.likeOf(child.Kind), keyOf(child), from)
	if live != nil && rules.FateOf(p.owner.family, child, live) != children.NotOurs {
		return live, nil
	}
	if from == store.Cache {
		return p.readFar(ctx, rules, child, store.Server)
	}
	return nil, err
}

func keyOf(child children.Ref) client.ObjectKey {
	return client.ObjectKey{Namespace: child.Namespace, Name: child.Name}
}

// pruneChild gives a child that was not named its fate, and reports whether a later pass must look at it again.
func (p *Pass) pruneChild(
	ctx context.Context, rules *children.Progress, child children.Ref, live client.Object,
) (remains bool) {
	switch rules.FateOf(p.owner.family, child, live) {
	case children.Delete:
		deleted := p.deleteChild(ctx, rules, child, live)
		if deleted != nil && len(deleted.GetFinalizers()) > 0 {
			p.progress.NoteGoing(child)
			return true
		}
		return deleted == nil
	case children.Going:
		p.progress.NoteGoing(child)
		return true
	case children.Kept:
		p.releaseChild(ctx, child, live)
		return false
	case children.Spared:
		sake, _ := rules.SparedFor(child)
		p.progress.NoteSpared(child, sake)
		return true
	default:
		return false
	}
}

func (p *Pass) noteOwnerError(err error) {
	if errors.Is(err, errStaleOwner) {
		p.progress.OwnerIsStale = true
	} else if err != nil {
		p.warn(err)
	}
}
