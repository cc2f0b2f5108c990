package apply

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// This file maintains what an owner holds for its far children: their list, a finalizer and a witness.

// isListed reports whether the owner lists a far child and has the finalizer and the witness, so that the child
// will be deleted with it. A witness that the operator has no right to create is not waited for.
func (o *owner) isListed(child children.Ref) bool {
	return o.far[child] && o.listing.List != "" && o.listing.HasFinalizer && !o.needsWitness()
}

func (o *owner) needsWitness() bool { return !o.family.HasWitness(o.listing) && o.witnessErr == nil }

// addToList adds a far child to the owner's list.
func (o *owner) addToList(ctx context.Context, child children.Ref) error {
	longer, err := o.far.With(child)
	if err != nil {
		return err
	}
	return o.saveFar(ctx, longer)
}

// saveFar makes the owner list these far children. While there are any, it has the finalizer and a witness.
func (o *owner) saveFar(ctx context.Context, far children.FarList) error {
	if len(far) == 0 {
		return o.unlistAll(ctx)
	}
	// The finalizer comes before the witness, so that the owner cannot go before we have deleted the witness.
	if err := o.saveListing(ctx, o.listing.For(far)); err != nil {
		return err
	}
	o.far = far
	if o.needsWitness() {
		return o.addWitness(ctx)
	}
	return nil
}

// addWitness creates the witness, and then says so on the owner. That patch fails if the owner has
// changed meanwhile, so a witness that came too late to see an orphaning delete is never believed.
func (o *owner) addWitness(ctx context.Context) error {
	err := client.IgnoreAlreadyExists(o.witnessHandle().Create(ctx, o.family.Witness()))
	if err != nil {
		err = fmt.Errorf("creating the owner's witness: %w", namingRight(err))
	}
	if apierrors.IsForbidden(err) { // an operator that has just been upgraded must go on working
		o.witnessErr = err
		return nil
	}
	if err != nil {
		return err
	}
	witnessed := o.listing
	witnessed.Witness = string(o.object.GetUID())
	return o.saveListing(ctx, witnessed)
}

// unlistAll takes from the owner all that it holds for far children. The owner stops naming its witness before that is
// deleted, since a missing witness would say that the far children go. The finalizer goes last, so that after a crash
// there is still someone to delete the witness.
func (o *owner) unlistAll(ctx context.Context) error {
	if o.listing == (children.Listing{}) {
		if len(o.far) > 0 && !o.isPreview { // the list was only remembered
			o.farLists.Forget(o.listName())
		}
		return nil
	}
	hadWitness := o.family.HasWitness(o.listing)
	if err := o.saveListing(ctx, o.listing.Emptied()); err != nil {
		return err
	}
	o.far = nil
	witnessErr := client.IgnoreNotFound(o.witnessHandle().DeleteAnyVersion(ctx))
	if witnessErr != nil {
		witnessErr = fmt.Errorf("deleting the owner's witness: %w", namingRight(witnessErr))
	}
	if witnessErr != nil && !apierrors.IsForbidden(witnessErr) { // a missing right must not hold the owner for ever
		return witnessErr
	}
	if err := o.saveListing(ctx, children.Listing{}); err != nil {
		return err
	}
	if hadWitness {
		return witnessErr
	}
	return nil
}

func (o *owner) saveListing(ctx context.Context, listing children.Listing) error {
	if listing == o.listing {
		return nil
	}
	reply, err := o.handle.PatchMetadata(ctx, o.object.GetResourceVersion(), o.family.Patch(listing))
	if store.LostRace(err) {
		return errStaleOwner
	} else if err != nil {
		return fmt.Errorf("listing the far children on the owner: %w", err)
	}
	o.listing = listing
	o.noteWrite(o.handle)
	if !o.isPreview {
		o.family.NoteListing(reply)
		o.farLists.Forget(o.listName())
		o.rememberList()
	}
	return nil
}

// rememberedList is an owner's list as we saw it last. kubectl replace wipes an owner's annotations.
type rememberedList struct{ text, version string }

// listName tells apart the lives of an owner, and the Domains that it has lists under.
func (o *owner) listName() store.Name {
	return store.Name{Key: client.ObjectKey{Namespace: o.family.ListKey, Name: string(o.object.GetUID())}}
}

func (o *owner) recallList() string { return o.farLists.Get(o.listName()).text }

func (o *owner) rememberList() {
	if o.listing.List == "" || o.isPreview {
		return
	}
	seen := rememberedList{o.listing.List, o.object.GetResourceVersion()}
	o.farLists.Update(o.listName(), func(known *rememberedList) {
		if known.version == "" || store.IsAtLeast(seen.version, known.version) { // a cache may show an older owner
			*known = seen
		}
	})
}

func (o *owner) witnessHandle() *store.Handle {
	handle, _ := o.store.Handle(o.family.Witness()) // which has a kind and a name
	return handle.Unwatched()
}

// wasOrphaned reports whether the owner, which has a witness, is being deleted without its children.
func (o *owner) wasOrphaned(ctx context.Context) (bool, error) {
	witness, err := o.witnessHandle().Read(ctx, store.Server)
	if err != nil {
		return false, fmt.Errorf("the owner's witness: %w", namingRight(err))
	}
	return o.family.WasOrphaned(witness.Object), nil
}
