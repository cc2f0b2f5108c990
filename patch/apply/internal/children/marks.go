package children

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/objectmatcher/objectmatcher/internal/change"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// IsKept reports whether a named child is to outlive its owner. Live is nil if there is no such object yet.
// IsGenerated is true if desired leaves a value to the stored object, as patch.SetOnce does.
func IsKept(kind kinds.Kind, desired, live metav1.Object, isGenerated bool) bool {
	if kinds.IsAnnotatedKeep(desired) || (live != nil && kinds.IsAnnotatedKeep(live)) {
		return true
	}
	// A password is kept even if no claim is, since its database may be elsewhere.
	cannotBeMadeAgain := kinds.Of(kind).HoldsData || (kind == kinds.Secret && isGenerated)
	return cannotBeMadeAgain && desired.GetAnnotations()[kinds.KeepAnnotation] != "false"
}

// CheckDesired fails for a desired object that cannot be the owner's child.
func (f *Family) CheckDesired(desired metav1.Object) error {
	if other := metav1.GetControllerOfNoCopy(desired); other != nil && !f.namesOwner(*other) {
		return fmt.Errorf("it names another controller, %s %s", other.Kind, other.Name)
	}
	return nil
}

// Mark makes a copy of a desired object a child, and changes none of its maps or slices. A kept child
// gets only the annotation: without the label no pass deletes it, and without the reference no garbage collector.
func (f *Family) Mark(child Ref, desired metav1.Object, isKept bool) {
	refs := slices.DeleteFunc(slices.Clone(desired.GetOwnerReferences()), f.namesOwner)
	if f.IsNear(child) && !isKept {
		refs = append(refs, f.Reference)
	}
	desired.SetOwnerReferences(nilIfEmpty(refs))
	desired.SetAnnotations(f.withMark(desired.GetAnnotations(), f.childOf))
	if isKept {
		desired.SetLabels(withEntry(desired.GetLabels(), f.ChildKey, ""))
	} else {
		desired.SetLabels(f.withMark(desired.GetLabels(), f.Label))
	}
}

// IsFree reports whether an object has neither our label nor the owner's controller reference.
// A reference that is no controller's does not count, since an admin chose it.
func (f *Family) IsFree(live metav1.Object) bool {
	return !f.isControlledByOwner(live) && live.GetLabels()[f.ChildKey] == ""
}

// Release returns the merge patch of metadata that makes an object free, and what that changes.
func (f *Family) Release(live metav1.Object) (metadata map[string]any, changes []change.Change) {
	// The annotation is then all that shows whose child it is.
	metadata = map[string]any{"annotations": f.childOf}
	if label := live.GetLabels()[f.ChildKey]; label != "" {
		metadata["labels"] = map[string]any{f.ChildKey: nil}
		path := "metadata.labels" + jsondoc.MemberStep(f.ChildKey)
		changes = append(changes, change.Change{Path: path, Op: change.Removed, Old: label})
	}
	if f.isControlledByOwner(live) {
		uid := metav1.GetControllerOfNoCopy(live).UID
		isController := func(ref metav1.OwnerReference) bool { return ref.UID == uid }
		others := slices.DeleteFunc(slices.Clone(live.GetOwnerReferences()), isController)
		metadata["ownerReferences"] = nilIfEmpty(others)
		changes = append(changes, change.Change{Path: referencePath(uid), Op: change.Removed, Old: string(uid)})
	}
	return metadata, changes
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
	changed[key] = value
	if value == "" {
		delete(changed, key)
	}
	return changed
}

// IsAboutMarks reports whether a change is to the label, the annotation or the reference that Mark gives.
func (f *Family) IsAboutMarks(c change.Change) bool {
	key := jsondoc.MemberStep(f.ChildKey)
	marks := []string{"metadata.labels" + key, "metadata.annotations" + key, referencePath(f.Owner.GetUID())}
	return slices.Contains(marks, c.Path)
}

func referencePath(uid types.UID) string { return "metadata.ownerReferences[uid=" + string(uid) + "]" }
