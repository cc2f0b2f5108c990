package children

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// Mark makes a copy of a desired object a child, and changes none of its maps or slices.
// One that holds a generated secret gets no label, so it is never pruned.
func (f *Family) Mark(child Ref, desired metav1.Object, holdsSecret bool) error {
	refs := slices.DeleteFunc(slices.Clone(desired.GetOwnerReferences()), f.namesOwner)
	if other := metav1.GetControllerOfNoCopy(&metav1.ObjectMeta{OwnerReferences: refs}); other != nil {
		return fmt.Errorf("it names another controller, %s %s", other.Kind, other.Name)
	}
	if f.IsNear(child) {
		refs = append(refs, f.Reference)
	}
	desired.SetOwnerReferences(nilIfEmpty(refs))
	desired.SetAnnotations(f.withMark(desired.GetAnnotations(), f.annotation))
	if holdsSecret || kinds.Of(child.Kind).HoldsData {
		desired.SetLabels(withEntry(desired.GetLabels(), f.ChildKey, ""))
	} else {
		desired.SetLabels(f.withMark(desired.GetLabels(), f.Label))
	}
	return nil
}

func (f *Family) withMark(entries, mark map[string]string) map[string]string {
	if len(entries) == 0 {
		return mark
	}
	return withEntry(entries, f.ChildKey, mark[f.ChildKey])
}

func nilIfEmpty[T any](items []T) []T {
	if len(items) == 0 {
		return nil
	}
	return items
}

// withEntry returns a copy of entries in which key has the value, or is missing if that is empty.
func withEntry(entries map[string]string, key, value string) map[string]string {
	if entries[key] == value {
		return entries
	}
	changed := make(map[string]string, len(entries)+1)
	maps.Copy(changed, entries)
	if changed[key] = value; value == "" {
		delete(changed, key)
	}
	return changed
}
