package apply

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// deleteChild deletes a child whose fate is Delete. It returns the version that it deleted, or nil
// if the child turns out to be gone, or to have changed so that the rules no longer allow it.
func (p *Pass) deleteChild(
	ctx context.Context, rules *children.Progress, child children.Ref, seen client.Object,
) client.Object {
	a := p.config.Applier
	if p.progress.OwnerIsStale || a.store.HasDeleted(seen) {
		return nil
	}
	if err := p.owner.checkIsCurrent(ctx); err != nil {
		p.noteOwnerError(err)
		return nil
	}
	handle, _ := a.store.Handle(seen) // which has a kind and a name
	deleted, err := store.Retry(ctx, func(from store.Source) (client.Object, error) {
		judged := seen
		// If the cached object was stale, or may hide that the object is a copy, it is judged anew.
		if from == store.Server || !p.owner.family.ShowsLastApplied(seen) {
			live, err := a.store.ReadByKey(ctx, seen, keyOf(child), store.Server) // in any version that is served
			if live == nil || rules.FateOf(p.owner.family, child, live) != children.Delete {
				return nil, err
			}
			judged = live
		}
		if err := handle.Delete(ctx, judged, metav1.DeletePropagationBackground); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return judged, nil
	})
	if err != nil {
		p.reportFailure(handle, fmt.Errorf("prune %s: %w", handle.Name, err))
		p.progress.Note(child, children.Health{Reason: "not deleted: " + reasonFor(err)})
	} else if deleted != nil {
		p.reportResult(handle, Result{Action: Pruned, Object: deleted})
	}
	return deleted
}

// releaseChild frees a kept child that is no longer named from the garbage collector.
func (p *Pass) releaseChild(ctx context.Context, child children.Ref, seen client.Object) {
	if !p.owner.family.IsNear(child) || p.progress.OwnerIsStale {
		return
	}
	handle, _ := p.config.Applier.store.Handle(seen) // which has a kind and a name
	result, err := store.Retry(ctx, func(from store.Source) (Result, error) {
		live, err := handle.Read(ctx, from)
		if live.Object == nil || p.progress.FateOf(p.owner.family, child, live.Object) != children.Kept {
			return Result{}, err
		}
		released, changes, err := p.owner.release(ctx, handle, live.Object)
		return Result{Action: Patched, Object: released, Before: live.Object, Changes: changes}, err
	})
	if err != nil {
		p.reportFailure(handle, fmt.Errorf("release %s: %w", handle.Name, err))
	} else if result.Object != nil {
		p.reportResult(handle, result)
	}
}

// reportResult takes what was done to a child that was not named.
func (p *Pass) reportResult(handle *store.Handle, result Result) {
	result.Ref = referenceTo(handle.Name, result.Object)
	p.config.Applier.reporter.report(subject{handle: handle, owner: p.owner}, result, nil)
	p.results = append(p.results, result)
}

// reportFailure takes the error of a write to such a child.
func (p *Pass) reportFailure(handle *store.Handle, err error) {
	p.config.Applier.reporter.report(subject{handle: handle, owner: p.owner}, Result{}, err)
	p.fail(err)
}
