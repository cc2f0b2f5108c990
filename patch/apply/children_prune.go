package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// This file holds the two ways in which a pass deletes: pruning, and the owner's end.

// prune deals with the children that were not named.
func (p *Pass) prune(ctx context.Context) {
	if !p.progress.MayLook() {
		return
	}
	found := p.progress // so that trouble with one kind does not hold up the others
	isCurrent := sync.OnceValue(func() bool { return p.ownerIsCurrent(ctx) })
	isDue := func(child children.Ref) bool { return found.Prunes(child.Kind) && !found.IsInUse(child) && isCurrent() }
	for _, kind := range p.kinds {
		isUnwanted := func(obj client.Object) bool {
			child := children.RefOf(kind.GroupKind(), obj)
			return !found.IsNamed(child) && p.owner.family.IsNear(child) && p.owner.family.MayPrune(child, obj)
		}
		for _, obj := range p.listNear(ctx, kind, store.Cache, isUnwanted) {
			switch child := children.RefOf(kind.GroupKind(), obj); {
			case obj.GetDeletionTimestamp() != nil:
				p.progress.NoteGoing(child)
			case isDue(child):
				p.remove(ctx, child, obj, p.owner.family.MayPrune)
			default:
				p.progress.NoteSpared(child)
			}
		}
	}
	p.updateFar(ctx, slices.DeleteFunc(slices.Clone(p.owner.far), func(child children.Ref) bool {
		return !found.IsNamed(child) && p.pruneFar(ctx, child, isDue)
	}))
}

// ownerIsCurrent asks the server, and notes why not.
func (p *Pass) ownerIsCurrent(ctx context.Context) bool {
	err := p.owner.checkIsCurrent(ctx)
	p.noteOwnerError(err)
	return err == nil
}

// pruneFar deals with a listed child that was not named, and reports whether it is to be taken off the list.
func (p *Pass) pruneFar(ctx context.Context, child children.Ref, isDue func(children.Ref) bool) (unlist bool) {
	switch live, ok := p.readFar(ctx, child, store.Cache); {
	case live == nil:
		return ok
	case !p.owner.family.MayPrune(child, live): // it stays listed, to go with the owner
		return false
	case isDue(child):
		return p.remove(ctx, child, live, p.owner.family.MayPrune)
	default:
		p.progress.NoteSpared(child)
		return false
	}
}

// finalize deletes the far children of an owner that is being deleted, and lets the owner go.
func (p *Pass) finalize(ctx context.Context) {
	if len(p.owner.far) > 0 && !p.owner.family.AsksToOrphan() {
		var near []metav1.Object
		for _, kind := range p.kinds {
			for _, obj := range p.listNear(ctx, kind, store.Server, func(obj client.Object) bool { return p.owner.family.IsMarked(obj) }) {
				near = append(near, obj)
			}
		}
		if !p.progress.Erred && !p.owner.family.WereOrphaned(near) {
			for _, child := range p.owner.far {
				if live, _ := p.readFar(ctx, child, store.Server); live != nil && p.owner.family.GoesWithOwner(child, live) {
					p.remove(ctx, child, live, p.owner.family.GoesWithOwner)
				}
			}
		}
	}
	if !p.progress.Erred {
		p.updateFar(ctx, nil)
	}
}

// listNear returns the objects of a kind in the owner's namespace that have its label, and match.
// With the cache index, and for Secrets past the cache, it is left to matches to look at the label.
func (p *Pass) listNear(ctx context.Context, kind prunableKind, from store.Source, matches store.Matcher) (found []client.Object) {
	s, namespace := p.children.Applier.store, p.owner.object.GetNamespace()
	if from == store.Cache && s.IsUnserved(kind.GroupVersionKind) { // asking for its scope would cost requests
		return nil
	}
	namespaced, err := s.IsNamespaced(kind.GroupVersionKind, true)
	switch allAreFar := namespace != "" && !namespaced; {
	case err != nil || allAreFar:
	case from == store.Server && kind.GroupKind() == kinds.Secret: // a generated one has no label
		found, err = s.ListFromServer(ctx, kind.like, matches, client.InNamespace(namespace))
	case from == store.Server:
		found, err = s.ListFromServer(ctx, kind.like, matches, client.MatchingLabels(p.owner.family.Label), client.InNamespace(namespace))
	default:
		found, err = s.ChildrenOf(ctx, p.owner.object, kind.like, p.owner.family.Label, matches)
	}
	if err != nil {
		p.warn(fmt.Errorf("listing %s: %w", kind.Kind, err))
	}
	return found
}

// readFar returns a listed child, or nil if there is no such child any more. Only the server can say that.
func (p *Pass) readFar(ctx context.Context, child children.Ref, from store.Source) (_ client.Object, ok bool) {
	like := p.likeOf(child.Kind)
	if like == nil {
		return nil, true
	}
	live, err := p.children.Applier.store.ReadListed(ctx, like, client.ObjectKey{Namespace: child.Namespace, Name: child.Name}, from)
	switch {
	case p.owner.family.HasFarChild(live):
		return live, true
	case from == store.Cache:
		return p.readFar(ctx, child, store.Server)
	case err != nil && !store.SaysUnserved(err):
		p.warn(fmt.Errorf("far child %s: %w", child, err))
		p.progress.Note(child, children.Health{Reason: reasonFor(err)})
		return nil, false
	default:
		return nil, true
	}
}

// remove deletes a child, unless a fresh read finds that the rule no longer allows it. It reports whether it did.
func (p *Pass) remove(ctx context.Context, child children.Ref, obj client.Object, rule func(children.Ref, metav1.Object) bool) bool {
	gone, err := p.children.Applier.remove(ctx, obj, func(live client.Object) bool { return rule(child, live) }, p.owner)
	if err != nil {
		p.fail(err)
		p.progress.Note(child, children.Health{Reason: "not deleted: " + reasonFor(err)})
	}
	return gone != nil
}

// updateFar is saveFar at the end of a pass.
func (p *Pass) updateFar(ctx context.Context, far []children.Ref) {
	p.noteOwnerError(p.owner.saveFar(ctx, far))
}

func (p *Pass) noteOwnerError(err error) {
	if errors.Is(err, errStaleOwner) {
		p.progress.Stale = true
	} else if err != nil {
		p.warn(err)
	}
}
