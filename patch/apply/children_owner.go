package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// owner is the owner of a pass, and what the pass has done on its behalf.
// This file holds the requests that a pass makes about the owner itself.
type owner struct {
	// object is the caller's. A pass changes in it only what it has changed on the server.
	object client.Object
	handle *store.Handle
	family *children.Family
	// adopt is Children.Adopt, and may be nil.
	adopt func(owner, live client.Object) bool
	// listing is what the server holds for the far children. Far is the list in it. If someone
	// has wiped the owner's annotations, far is the list that we remember.
	listing children.Listing
	far     children.FarList
	// witnessErr is the server's refusal to create the witness.
	witnessErr error
	// isPreview is true if nothing that the pass writes is stored, and hasWritten if it has written anything.
	isPreview, hasWritten bool
	// previewed holds the names of the children that a preview would have created.
	previewed []string
	// events are emitted when the pass ends.
	events []event

	store    *store.Store
	farLists *store.Memories[rememberedList]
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
	handle, err := c.Applier.store.Handle(obj)
	if err != nil {
		return nil, fmt.Errorf("owner: %w", err)
	}
	family := children.NewFamily(c.Domain, c.Applier.key, handle.Name.Kind, obj)
	o := &owner{
		object: obj, handle: handle, family: family, adopt: c.Adopt, listing: family.Listing(),
		isPreview: handle.DryRun, store: c.Applier.store, farLists: c.Applier.farLists,
	}
	o.far = family.ParseFarList(cmp.Or(o.listing.List, o.recallList()))
	o.rememberList()
	return o, nil
}

// checkIsOurs fails if a child's name is taken by another's object.
func (o *owner) checkIsOurs(ctx context.Context, live client.Object) error {
	return o.family.CheckOurs(live, children.Questions{
		Adopt:  func() bool { return o.adopt != nil && o.adopt(o.object, live) },
		IsGone: func(other children.Ref) (bool, error) { return o.isGone(ctx, other) },
	})
}

// isGone asks the server about another owner of the same kind. One that we may not read counts as living.
func (o *owner) isGone(ctx context.Context, other children.Ref) (bool, error) {
	found, err := o.handle.Named(client.ObjectKey{Namespace: other.Namespace, Name: other.Name}).Read(ctx, store.Server)
	switch {
	case apierrors.IsForbidden(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("its former owner: %w", err)
	default:
		return found.Object == nil, nil
	}
}

// checkIsAlive asks the server whether the owner still exists, and is not being deleted. Outside a pass, o is nil.
func (o *owner) checkIsAlive(ctx context.Context) error {
	return o.checkServer(ctx, (*children.Family).IsGoneOrGoing)
}

// checkIsCurrent asks the server whether ours is the newest version of the owner. The cache of the children
// may be ahead of the owner's, and show what a newer owner wants. Outside a pass, o is nil.
func (o *owner) checkIsCurrent(ctx context.Context) error {
	return o.checkServer(ctx, (*children.Family).IsStale)
}

func (o *owner) checkServer(ctx context.Context, hasChanged func(*children.Family, metav1.Object) bool) error {
	if o == nil {
		return nil
	}
	live, err := o.handle.Read(ctx, store.Server)
	if err != nil {
		return fmt.Errorf("the owner: %w", err)
	}
	if hasChanged(o.family, live.Object) {
		return errStaleOwner
	}
	return nil
}

// prepareFor makes sure that the owner may still want a child that is about to be written.
// It lists a far child first, so that a crash cannot leave one that nobody will delete.
func (o *owner) prepareFor(ctx context.Context, child children.Ref, live store.Reading, isKept bool) error {
	if o.family.IsNear(child) {
		if !isKept && o.family.WouldTie(child, live.Object) {
			return o.checkIsAlive(ctx)
		}
		return nil
	}
	needsListing := !isKept && o.family.MayList(child) && !o.isListed(child)
	if live.Object == nil {
		// The cache may hide an object that is another's, or that we may not read. Neither may go on the list.
		if needsListing && !live.FromServer {
			return store.StaleRead(errors.New("the cache may hide the object"))
		}
		// A newer owner may have had it deleted, and no garbage collector would take it again.
		if err := o.checkIsCurrent(ctx); err != nil {
			return err
		}
	}
	if needsListing {
		return o.addToList(ctx, child)
	}
	return nil
}

// release frees a kept child from the owner. It returns the child as it is then stored, and what has changed.
func (o *owner) release(
	ctx context.Context, handle *store.Handle, live client.Object,
) (client.Object, []patch.Change, error) {
	metadata, changes := o.family.Release(live)
	reply, err := handle.PatchMetadata(ctx, live.GetResourceVersion(), metadata)
	return reply, changes, err
}

// onlyMarked reports whether a write changed nothing but the pass's own marks, as after an upgrade.
// Outside a pass, o is nil.
func (o *owner) onlyMarked(result Result) bool {
	if o == nil || result.Action != Patched || len(result.Changes) == 0 || len(result.Contested) > 0 {
		return false
	}
	return !slices.ContainsFunc(result.Changes, func(c patch.Change) bool { return !o.family.IsAboutMarks(c) })
}

// noteWrite takes a write of the pass, to the owner or to any other object.
func (o *owner) noteWrite(handle *store.Handle) {
	o.hasWritten = true
	o.isPreview = o.isPreview || handle.DryRun
}

// ignorePreviewed returns nil for a create that the server refuses only because a preview has not stored an earlier
// child, such as the Namespace of a ConfigMap or the Role of a RoleBinding. Outside a pass, o is nil.
func (o *owner) ignorePreviewed(err error) error {
	var answer apierrors.APIStatus
	if o == nil || !apierrors.IsNotFound(err) || !errors.As(err, &answer) {
		return err
	}
	if missing := answer.Status().Details; missing != nil && slices.Contains(o.previewed, missing.Name) {
		return nil
	}
	return err
}
