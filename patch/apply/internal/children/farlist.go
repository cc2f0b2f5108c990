package children

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// FarChildren returns the far children that the owner lists. Anyone who may edit the owner may have written the list.
func (f *Family) FarChildren() (far []Ref) {
	var entries []string
	if text := f.Owner.GetAnnotations()[f.ListKey]; text == "" || json.Unmarshal([]byte(text), &entries) != nil {
		return nil
	}
	for _, entry := range entries {
		if child, ok := ParseRef(entry); ok && f.MayList(child) && !slices.Contains(far, child) {
			far = append(far, child)
		}
	}
	return far
}

// Listing is what an owner holds for its far children.
type Listing struct {
	Finalizers []string
	// List is the value of the annotation, or empty for none.
	List string
}

// Patch returns the merge patch of the owner's metadata that stores a listing.
func (f *Family) Patch(l Listing) map[string]any {
	annotations := map[string]any{f.ListKey: nil}
	if l.List != "" {
		annotations[f.ListKey] = l.List
	}
	return map[string]any{"finalizers": l.Finalizers, "annotations": annotations}
}

// Listing returns what the owner is to hold for these far children, and whether it holds something else now.
func (f *Family) Listing(far []Ref) (wanted Listing, differs bool) {
	wanted.Finalizers = slices.Clone(f.Owner.GetFinalizers())
	if len(far) == 0 {
		wanted.Finalizers = slices.DeleteFunc(wanted.Finalizers, func(name string) bool { return name == f.ListKey })
	} else {
		var entries []string
		for _, child := range far {
			entries = append(entries, child.String())
		}
		slices.Sort(entries)
		text, _ := json.Marshal(slices.Compact(entries)) // which cannot fail for strings
		if wanted.List = string(text); !slices.Contains(wanted.Finalizers, f.ListKey) {
			wanted.Finalizers = append(wanted.Finalizers, f.ListKey)
		}
	}
	return wanted, wanted.List != f.Owner.GetAnnotations()[f.ListKey] || !slices.Equal(wanted.Finalizers, f.Owner.GetFinalizers())
}

// NoteListing changes in the caller's owner what a patch of its listing has changed on the server, and nothing else.
func (f *Family) NoteListing(reply metav1.Object) {
	f.Owner.SetResourceVersion(reply.GetResourceVersion())
	f.Owner.SetFinalizers(reply.GetFinalizers())
	f.Owner.SetAnnotations(withEntry(f.Owner.GetAnnotations(), f.ListKey, reply.GetAnnotations()[f.ListKey]))
}

// AsksToOrphan reports whether the owner is being deleted without its children.
func (f *Family) AsksToOrphan() bool {
	return slices.Contains(f.Owner.GetFinalizers(), metav1.FinalizerOrphanDependents)
}

// IsMarked reports whether an object has the owner's label or, as a generated Secret does, its annotation and no label.
func (f *Family) IsMarked(obj metav1.Object) bool {
	if label := obj.GetLabels()[f.ChildKey]; label != "" {
		return label == string(f.Owner.GetUID())
	}
	return obj.GetAnnotations()[f.ChildKey] == f.name
}

// WereOrphaned reports whether the marked objects of the owner's namespace show that it
// asked to orphan them. The garbage collector may remove that finalizer before we see it.
func (f *Family) WereOrphaned(marked []metav1.Object) (orphaned bool) {
	for _, obj := range marked {
		if slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == f.Owner.GetUID() }) {
			return false
		}
		orphaned = true
	}
	return orphaned
}
