package decide

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
)

// ErrOwned is apply.ErrOwned.
var ErrOwned = errors.New("the object belongs to another owner")

func ownedBy(ref jsondoc.Node) error {
	return fmt.Errorf("%w: %s %s", ErrOwned, ref.Get("kind").Text(), ref.Get("name").Text())
}

// CheckController gives ErrOwned if desired names another controller than the live object has.
// Otherwise one owner could take another's object, and the object would be deleted with the wrong owner.
func CheckController(o *compare.Outcome) error {
	if ours := schema.ControllerOf(o.Desired); ours.Exists() {
		if theirs := schema.ControllerOf(o.Live); theirs.Exists() && !schema.SameOwner(ours, theirs) {
			return ownedBy(theirs)
		}
	}
	return nil
}

// checkSoleOwner fails if the object has any owner that desired does not name.
func checkSoleOwner(o *compare.Outcome) error {
	ours := schema.OwnerReferences(o.Desired).Items()
	for theirs := range schema.OwnerReferences(o.Live).Children {
		if !slices.ContainsFunc(ours, func(ref jsondoc.Node) bool { return schema.SameOwner(ref, theirs) }) {
			return ownedBy(theirs)
		}
	}
	return nil
}

// ownerToRead returns a reference that the write would put back, and whose owner has not been read yet.
// The garbage collector removes a reference when its owner is deleted with --cascade=orphan. If we put
// that back, the collector would delete the object.
func (p *Plan) ownerToRead() jsondoc.Node {
	o := p.Outcome
	if !o.Live.At("metadata", "uid").Exists() { // a fake client's, whose owners are often not stored
		return jsondoc.Node{}
	}
	for ref := range schema.OwnerReferences(o.Desired).Children {
		uid := ref.Get("uid")
		live, applied := schema.OwnerReferences(o.Live), schema.OwnerReferences(o.LastApplied())
		// On a shared object last-applied may list only another owner's reference, which was removed along with ours.
		wasRemoved := !refersTo(live, uid) && (refersTo(applied, uid) || (live.Len() == 0 && applied.Len() > 0))
		if wasRemoved && !slices.Contains(p.ownersRead, uid.Text()) {
			return ref
		}
	}
	return jsondoc.Node{}
}

// refersTo reports whether a reference, or a list of them, has this UID.
func refersTo(refs, uid jsondoc.Node) bool {
	return refs.Any(func(ref jsondoc.Node) bool { return ref.Get("uid").Equal(uid) })
}

// OwnerToRead names the owner that the step ReadOwner is about.
func (p *Plan) OwnerToRead() metav1.OwnerReference {
	ref := p.ownerToRead()
	return metav1.OwnerReference{
		APIVersion: ref.Get("apiVersion").Text(), Kind: ref.Get("kind").Text(), Name: ref.Get("name").Text(),
	}
}

// OwnerIs takes the answer to ReadOwner: the owner, or the error of reading it. If the owner is gone or being deleted,
// its reference is left out of the write. Failing instead would prevent the operator from removing its own finalizer.
//
// An owner that we may not read, or whose kind is not served, is taken to exist. Any other failure
// leaves open whether it does, and that error is returned.
func (p *Plan) OwnerIs(owner metav1.Object, err error) error {
	uid := p.ownerToRead().Get("uid")
	var isGone bool
	switch {
	case err == nil:
		isGone = owner.GetDeletionTimestamp() != nil || string(owner.GetUID()) != uid.Text()
	case apierrors.IsNotFound(err):
		isGone = refusal.NamesObject(err) // otherwise it is the kind that was not found
	case !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err):
		return err
	}
	p.ownersRead = append(p.ownersRead, uid.Text())
	for d := range p.each {
		if isGone && strings.HasPrefix(d.Path.String(), "metadata.ownerReferences") && refersTo(d.New, uid) {
			d.hold(byGoneOwner)
		}
	}
	return nil
}
