package children

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
)

// Questions are what CheckOurs may have to ask. It does so only about an object that is not the owner's yet.
type Questions struct {
	// Adopt says whether to take an object that nobody claims.
	Adopt func() bool
	// IsGone says whether the server lacks another owner of our owner's kind.
	IsGone func(other Ref) (bool, error)
}

// CheckOurs gives ErrOwned for an existing object that the owner must leave alone.
func (f *Family) CheckOurs(live metav1.Object, ask Questions) error {
	if err := f.checkController(live); err != nil {
		return err
	}
	for _, key := range f.marksOfOthers(live) {
		if err := f.checkIsVoid(live, key, ask); err != nil {
			return err
		}
	}
	if f.isControlledByOwner(live) || live.GetAnnotations()[f.ChildKey] == f.name || ask.Adopt() {
		return nil
	}
	return fmt.Errorf("%w: it was not made for this one, and Children.Adopt does not take it", decide.ErrOwned)
}

// checkController gives ErrOwned for an object that has another controller than the owner.
func (f *Family) checkController(live metav1.Object) error {
	if controller := metav1.GetControllerOfNoCopy(live); controller != nil && !f.isControlledByOwner(live) {
		return fmt.Errorf("%w: %s %s", decide.ErrOwned, controller.Kind, controller.Name)
	}
	return nil
}

// isControlledByOwner also holds for an earlier owner of the same name, such as the one that a backup was made of.
func (f *Family) isControlledByOwner(live metav1.Object) bool {
	controller := metav1.GetControllerOfNoCopy(live)
	if controller == nil {
		return false
	}
	// In another namespace the same name is that of another owner.
	hasOwnersName := f.namesOwner(*controller) && f.mayRefer(live.GetNamespace())
	return controller.UID == f.Owner.GetUID() || hasOwnersName
}

// marksOfOthers returns the keys of the annotations by which another owner, or another controller, claims an object.
func (f *Family) marksOfOthers(live metav1.Object) (keys []string) {
	annotations := live.GetAnnotations()
	isControlled := f.isControlledByOwner(live)
	if owner := annotations[f.ChildKey]; owner == f.name || (owner != "" && isControlled) {
		return nil
	}
	for key, owner := range annotations {
		_, isRef := ParseRef(owner)
		isMark := key == f.ChildKey || (isRef && strings.HasSuffix(key, ChildKey("")))
		// If our owner controls the object, a mark that names another owner is no claim. The operator has copied it
		// along with our owner's own annotations.
		if isMark && owner != "" && (owner == f.name || !isControlled) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// checkIsVoid gives ErrOwned for another's mark, unless the object is a copy or the owner that the mark names is gone.
// If every mark were void, Adopt could take a living owner's password. If none were, a backup
// could not be restored into another namespace.
func (f *Family) checkIsVoid(live metav1.Object, key string, ask Questions) error {
	mark := live.GetAnnotations()[key]
	if f.isCopy(live) {
		return nil
	}
	if other, _ := ParseRef(mark); other.Kind == f.kind && mark != f.name {
		if isGone, err := ask.IsGone(other); err != nil || isGone {
			return err
		}
	}
	return fmt.Errorf("%w: %s; to release the object, remove its annotation %s", decide.ErrOwned, mark, key)
}
