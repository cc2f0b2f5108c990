package apply

import (
	"context"
	"errors"
	"fmt"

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
	rules := p.progress // a copy, so that trouble with one child does not hold up the others
	for _, kind := range p.kinds {
		isUnwanted := func(obj client.Object) bool {
			fate := rules.FateOf(p.owner.family, children.RefOf(kind.GroupKind(), obj), obj)
			return fate != children.Wanted && fate != children.NotOurs
		}
		for _, obj := range p.listNear(ctx, kind, store.Cache, isUnwanted) {
			p.pruneChild(ctx, &rules, children.RefOf(kind.GroupKind(), obj), obj)
		}
	}
	staying := p.pruneFar(ctx, &rules, store.Cache)
	if !p.progress.Stale {
		p.updateFar(ctx, staying)
	}
}

// pruneFar deals with the far children that were not named, and returns those that are to stay on the list.
func (p *Pass) pruneFar(ctx context.Context, rules *children.Progress, from store.Source) (staying []children.Ref) {
	for _, child := range p.owner.far {
		if rules.IsNamed(child) || p.pruneFarChild(ctx, rules, child, from) {
			staying = append(staying, child)
		}
	}
	return staying
}

func (p *Pass) pruneFarChild(ctx context.Context, rules *children.Progress, child children.Ref, from store.Source) (staysListed bool) {
	like := p.likeOf(child.Kind)
	if like == nil {
		return false
	}
	live, err := p.children.Applier.store.ReadListed(ctx, like, client.ObjectKey{Namespace: child.Namespace, Name: child.Name}, from)
	isChild := live != nil && rules.FateOf(p.owner.family, child, live) != children.NotOurs
	switch {
	case isChild:
		return p.pruneChild(ctx, rules, child, live)
	case from == store.Cache: // only the server can say that there is no such child
		return p.pruneFarChild(ctx, rules, child, store.Server)
	case err != nil && !store.SaysUnserved(err):
		p.warn(fmt.Errorf("far child %s: %w", child, err))
		p.progress.Note(child, children.Health{Reason: reasonFor(err)})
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
			p.pruneFar(ctx, &children.Progress{FarChildrenGo: true}, store.Server)
		}
	}
	if !p.progress.Erred && !p.progress.Stale {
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
