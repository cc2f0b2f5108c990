package apply

import (
	"context"
	"fmt"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// finalize is the pass for an owner that is being deleted. It deletes the
// far children unless they were orphaned, and then lets the owner go.
func (p *Pass) finalize(ctx context.Context) {
	var warning error
	switch o := p.owner; {
	case len(o.far) == 0 || o.family.AsksToOrphan():
	case !o.family.HasWitness(o.listing):
		warning = leftBehind(o.far)
	default:
		if isDone := p.deleteFarChildren(ctx); !isDone {
			return
		}
	}
	p.noteOwnerError(p.owner.unlistAll(ctx))
	if warning != nil && !p.progress.OwnerIsStale {
		p.warn(warning)
	}
}

// leftBehind is the error for far children that stay because nothing shows how their owner was deleted.
func leftBehind(far children.FarList) error {
	const cause = "the owner has no witness to show whether it was deleted with --cascade=orphan"
	return fmt.Errorf("%s, so these stay: %v", cause, far.Sorted())
}

// deleteFarChildren reports whether nothing is left to do for the far children.
func (p *Pass) deleteFarChildren(ctx context.Context) (isDone bool) {
	wasOrphaned, err := p.owner.wasOrphaned(ctx)
	if err != nil {
		p.warn(err)
		return false
	}
	if !wasOrphaned {
		rules := &children.Progress{FarChildrenGo: true}
		far, _ := p.farLeftovers(ctx, rules, store.Server)
		for _, left := range far {
			p.pruneChild(ctx, rules, left.ref, left.object)
		}
	}
	return !p.progress.Erred && !p.progress.OwnerIsStale && !p.progress.InDoubt
}
