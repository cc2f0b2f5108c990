package children

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
)

// CheckOurs gives ErrOwned for an existing object that the owner must leave alone. Adopt is asked about one that nobody claims.
func (f *Family) CheckOurs(live metav1.Object, adopt func() bool) error {
	if err := f.checkController(live); err != nil {
		return err
	}
	if metav1.GetControllerOfNoCopy(live) != nil {
		// The annotation of any other owner may be one that the operator has copied from this owner.
		return f.checkOtherDomains(live, func(parent string) bool { return parent == f.name })
	}
	if err := f.checkOtherDomains(live, func(string) bool { return true }); err != nil {
		return err
	}
	switch parent := live.GetAnnotations()[f.ChildKey]; {
	case parent == f.name:
		return nil
	case parent != "":
		return fmt.Errorf("%w: %s", decide.ErrOwned, parent)
	case adopt == nil || !adopt():
		return fmt.Errorf("%w: it was not made for this one, and Children.Adopt does not take it", decide.ErrOwned)
	default:
		return nil
	}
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
	hasOwnersName := f.namesOwner(*controller) && f.mayRefer(live.GetNamespace()) // in another namespace it is a namesake's
	return controller.UID == f.Owner.GetUID() || hasOwnersName
}

// checkOtherDomains gives ErrOwned for an object that another controller's pass has marked for a parent that counts, and ours has not.
func (f *Family) checkOtherDomains(live metav1.Object, counts func(parent string) bool) error {
	annotations := live.GetAnnotations()
	if annotations[f.ChildKey] != "" {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		domain, isChildKey := strings.CutSuffix(key, ChildKey(""))
		if _, isRef := ParseRef(annotations[key]); isChildKey && isRef && counts(annotations[key]) {
			return fmt.Errorf("%w: %s, under the Domain %s", decide.ErrOwned, annotations[key], domain)
		}
	}
	return nil
}
