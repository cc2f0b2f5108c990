package apply

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
)

var errSetChanged = waitingFor("it has changed, so its claims wait for the next pass")

// growClaims is Children.GrowClaims for a StatefulSet that the pass has accepted and stored.
func (p *Pass) growClaims(ctx context.Context, stored client.Object) ([]Result, error) {
	a := p.config.Applier
	set, err := asStatefulSet(stored)
	if err != nil || set.DeletionTimestamp != nil {
		return nil, err
	}
	// Growth cannot be undone, so it must not rest on a cached set or owner that has since been corrected.
	return a.growClaims(ctx, set, p.owner, func(ctx context.Context) error {
		live, err := a.store.ReadSet(ctx, set)
		if err != nil {
			return err
		}
		// The same UID means the same claim templates, since those are immutable.
		isCurrent := live != nil && live.UID == set.UID && live.DeletionTimestamp == nil
		if !isCurrent && !p.owner.isPreview { // a preview has not stored its set
			return errSetChanged
		}
		return p.owner.checkIsCurrent(ctx)
	})
}

func (p *Pass) noteClaimError(set children.Ref, err error) {
	if wait := asWaiting(err); wait != nil {
		p.progress.Note(set, p.healthWhile(wait))
		return
	}
	p.fail(err)
	p.progress.Note(set, children.Health{Reason: "a claim cannot follow its template"})
}
