package children

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MostFarChildren is how many far children an owner may list. The list is an annotation, and every change rewrites it.
const MostFarChildren = 1000

// FarList is a set of far children. It is never changed, so copies may share it.
type FarList map[Ref]bool

// With returns the list with one more child.
func (l FarList) With(child Ref) (FarList, error) {
	if !l[child] && len(l) >= MostFarChildren {
		const limit = "an owner can have %d far children, counting those that wait to be pruned"
		return nil, fmt.Errorf(limit, MostFarChildren)
	}
	longer := FarList{child: true}
	maps.Copy(longer, l)
	return longer, nil
}

// Sorted returns the children in the order of their names.
func (l FarList) Sorted() []Ref {
	return slices.SortedFunc(maps.Keys(l), func(a, b Ref) int {
		return cmp.Or(
			cmp.Compare(a.Kind.Kind, b.Kind.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
		)
	})
}

// ParseFarList reads the text of an owner's list. Anyone who may edit the owner may have written that.
func (f *Family) ParseFarList(text string) FarList {
	var entries []string
	if text == "" || json.Unmarshal([]byte(text), &entries) != nil {
		return nil
	}
	list := FarList{}
	for _, entry := range entries {
		if child, ok := ParseRef(entry); ok && f.MayList(child) {
			list[child] = true
		}
	}
	return list
}

// Listing is what an owner holds for its far children. The zero Listing is that of an owner without any.
type Listing struct {
	// List is the text of the list.
	List         string
	HasFinalizer bool
	// Witness is the UID for which a witness was made. It is the owner's, unless that was restored from a backup.
	Witness string
}

// Listing returns what the caller's copy of the owner holds.
func (f *Family) Listing() Listing {
	annotations := f.Owner.GetAnnotations()
	hasFinalizer := slices.Contains(f.Owner.GetFinalizers(), f.ListKey)
	return Listing{List: annotations[f.ListKey], HasFinalizer: hasFinalizer, Witness: annotations[f.witnessKey]}
}

// For returns the listing that names these children instead.
func (l Listing) For(list FarList) Listing {
	if len(list) == 0 {
		return Listing{}
	}
	entries := make([]string, 0, len(list))
	for child := range list {
		entries = append(entries, child.String())
	}
	slices.Sort(entries)
	text, _ := json.Marshal(entries) // which cannot fail for strings
	return Listing{List: string(text), HasFinalizer: true, Witness: l.Witness}
}

// Emptied returns the listing without children or a witness, and with the finalizer as it is.
// Its list is empty and not missing, so that no process takes it for a wiped one and puts the old one back.
func (l Listing) Emptied() Listing { return Listing{List: "[]", HasFinalizer: l.HasFinalizer} }

// Patch returns the merge patch of the owner's metadata that stores a listing.
func (f *Family) Patch(l Listing) map[string]any {
	finalizers := slices.Clone(f.Owner.GetFinalizers())
	if !l.HasFinalizer {
		finalizers = slices.DeleteFunc(finalizers, func(name string) bool { return name == f.ListKey })
	} else if !slices.Contains(finalizers, f.ListKey) {
		finalizers = append(finalizers, f.ListKey)
	}
	annotations := map[string]*string{f.ListKey: nullIfEmpty(l.List), f.witnessKey: nullIfEmpty(l.Witness)}
	return map[string]any{"finalizers": finalizers, "annotations": annotations}
}

func nullIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// NoteListing changes in the caller's owner what a patch of its listing has changed on the server, and nothing else.
func (f *Family) NoteListing(reply metav1.Object) {
	f.Owner.SetResourceVersion(reply.GetResourceVersion())
	f.Owner.SetFinalizers(reply.GetFinalizers())
	for _, key := range []string{f.ListKey, f.witnessKey} {
		f.Owner.SetAnnotations(withEntry(f.Owner.GetAnnotations(), key, reply.GetAnnotations()[key]))
	}
}
