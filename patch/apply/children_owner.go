package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// owner is the owner of a pass. This file holds the requests that a pass makes about the owner itself.
type owner struct {
	// object is the caller's. A pass changes in it only what it has changed on the server.
	object client.Object
	stored *store.Object
	family *children.Family
	// adopt is Children.Adopt, and may be nil.
	adopt func(owner, live client.Object) bool
	// far is the owner's list of far children, as the server holds it.
	far []children.Ref
}

// errStaleOwner means that the server holds another version of the owner than the caller gave us, or none.
var errStaleOwner = waitingFor("the owner has changed")

func (c Children) newOwner(obj client.Object) (*owner, error) {
	if gotype.IsNil(obj) {
		return nil, fmt.Errorf("owner %w", patch.ErrNilObject)
	}
	if obj.GetUID() == "" {
		return nil, errors.New("the owner has no UID; pass the object as it was read from the cluster")
	}
	stored, err := c.Applier.store.Object(obj)
	if err != nil {
		return nil, fmt.Errorf("owner: %w", err)
	}
	family := children.NewFamily(c.Domain, stored.Name.Kind, obj)
	return &owner{object: obj, stored: stored, family: family, adopt: c.Adopt, far: family.FarChildren()}, nil
}

// checkMayWrite fails if a child's name is taken by another's object, or if the owner is too old to write it.
func (o *owner) checkMayWrite(ctx context.Context, child children.Ref, live store.Reading) error {
	if live.Object != nil {
		adopt := func() bool { return o.adopt != nil && o.adopt(o.object, live.Object) }
		if err := o.family.CheckOurs(live.Object, adopt); err != nil {
			return err
		}
	}
	if o.family.NeedsLivingOwner(child, live.Object) {
		return o.checkIsAlive(ctx)
	}
	return nil
}

// checkIsAlive asks the server whether the owner still exists, and is not being deleted. Outside a pass, o is nil.
func (o *owner) checkIsAlive(ctx context.Context) error {
	return o.checkServer(ctx, (*children.Family).IsGone)
}

// checkIsCurrent asks the server whether ours is the newest version of the owner. The cache of the children
// may be ahead of the owner's, and show what a newer owner wants. Outside a pass, o is nil.
func (o *owner) checkIsCurrent(ctx context.Context) error {
	return o.checkServer(ctx, (*children.Family).IsStale)
}

func (o *owner) checkServer(ctx context.Context, isOutdated func(*children.Family, metav1.Object) bool) error {
	if o == nil {
		return nil
	}
	stored, err := o.stored.Read(ctx, store.Server)
	if err != nil {
		return fmt.Errorf("the owner: %w", err)
	}
	if isOutdated(o.family, stored.Object) {
		return errStaleOwner
	}
	return nil
}

// listIfFar puts a far child on the owner's list before it is written, so that a crash cannot leave it unlisted.
func (o *owner) listIfFar(ctx context.Context, child children.Ref, live store.Reading) error {
	if !o.family.IsFar(child) || slices.Contains(o.far, child) {
		return nil
	}
	if live.Object == nil && !live.FromServer { // it may be another's, or where we may not read, and must not be listed then
		return store.Outdated(errors.New("the cache may hide the object"))
	}
	return o.saveFar(ctx, append(slices.Clone(o.far), child))
}

// saveFar makes the owner list these far children, and hold the finalizer while there are any.
func (o *owner) saveFar(ctx context.Context, far []children.Ref) error {
	if listing, differs := o.family.Listing(far); differs {
		reply, err := o.stored.PatchListing(ctx, o.object.GetResourceVersion(), listing.Finalizers, o.family.ListKey, listing.List)
		if store.LostRace(err) {
			return errStaleOwner
		} else if err != nil {
			return fmt.Errorf("listing the far children on the owner: %w", err)
		}
		o.family.NoteListing(reply)
	}
	o.far = far
	return nil
}
