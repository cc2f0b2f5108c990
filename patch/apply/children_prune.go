package apply

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// prune deals with the children that were not named.
func (p *Pass) prune(ctx context.Context) {
	if !p.progress.MayLook() {
		return
	}
	rules := p.progress // a copy, so that trouble with one child does not hold up the others
	for _, kind := range p.kinds {
		isUnwanted := func(obj client.Object) bool {
			fate := rules.FateOf(p.owner.family, children.RefOf(kind.GroupKind(), obj), obj)
			return fate != children.Wanted && fate != children.NotOurs
		}
		for _, obj := range p.listNear(ctx, kind, isUnwanted) {
			p.pruneChild(ctx, &rules, children.RefOf(kind.GroupKind(), obj), obj)
		}
	}
	staying := p.pruneFar(ctx, &rules, store.Cache)
	if !p.progress.Stale {
		p.noteOwnerError(p.owner.saveFar(ctx, staying))
	}
}

// pruneFar deals with the far children that were not named, and returns those that are to stay on the list.
func (p *Pass) pruneFar(ctx context.Context, rules *children.Progress, from store.Source) children.FarList {
	staying, unnamed := children.FarList{}, children.FarList{}
	for child := range p.owner.far {
		if rules.IsNamed(child) {
			staying[child] = true
		} else {
			unnamed[child] = true
		}
	}
	for _, child := range unnamed.Sorted() {
		if p.pruneFarChild(ctx, rules, child, from) {
			staying[child] = true
		}
	}
	return staying
}

func (p *Pass) pruneFarChild(ctx context.Context, rules *children.Progress, child children.Ref, from store.Source) (staysListed bool) {
	like := p.likeOf(child.Kind)
	if like == nil {
		return false
	}
	s, key := p.children.Applier.store, client.ObjectKey{Namespace: child.Namespace, Name: child.Name}
	live, err := s.ReadListed(ctx, like, key, from)
	isChild := live != nil && rules.FateOf(p.owner.family, child, live) != children.NotOurs
	switch {
	case isChild:
		return p.pruneChild(ctx, rules, child, live)
	case from == store.Cache: // only the server can say that there is no such child
		return p.pruneFarChild(ctx, rules, child, store.Server)
	case err != nil:
		p.warn(fmt.Errorf("far child %s: %w", child, err))
		p.progress.Note(child, children.Health{Reason: reasonFor(err)})
		return true
	case s.MayStillWrite(child.Kind, key):
		p.progress.NoteInDoubt(child)
		return true
	default:
		return false
	}
}

// pruneChild gives a child that was not named its fate, and reports whether a later pass must look at it again.
func (p *Pass) pruneChild(ctx context.Context, rules *children.Progress, child children.Ref, live client.Object) (remains bool) {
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
		p.progress.NoteSpared(child)
		return true
	default:
		return false
	}
}

// listNear returns the objects of a kind in the owner's namespace that have its label, and match.
// With the cache index, it is left to matches to look at the label.
func (p *Pass) listNear(ctx context.Context, kind prunableKind, matches store.Matcher) []client.Object {
	found, err := p.children.Applier.store.ChildrenOf(ctx, p.owner.object, kind.like, p.owner.family.Label, matches)
	if err != nil {
		p.warn(fmt.Errorf("listing %s: %w", kind.Kind, err))
	}
	return found
}

func (p *Pass) noteOwnerError(err error) {
	if errors.Is(err, errStaleOwner) {
		p.progress.Stale = true
	} else if err != nil {
		p.warn(err)
	}
}
