// Package children holds the rules that tie an owner to its children: how they are marked, whose an existing
// object is, when a child is ready, and when it may be deleted. It sends no request and reads no clock.
package children

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// Ref names an object across its lives and the versions of its kind.
type Ref struct {
	Kind            kinds.Kind
	Namespace, Name string
}

// RefOf returns the name of an object of a kind.
func RefOf(kind kinds.Kind, obj metav1.Object) Ref {
	return Ref{kind, obj.GetNamespace(), obj.GetName()}
}

// String returns Kind.group/namespace/name. That text is stored in clusters, and may never change.
func (r Ref) String() string { return r.Kind.String() + "/" + r.Namespace + "/" + r.Name }

// ParseRef reads what String wrote.
func ParseRef(text string) (ref Ref, ok bool) {
	parts := strings.Split(text, "/")
	if len(parts) != 3 || parts[0] == "" || parts[2] == "" {
		return Ref{}, false
	}
	return Ref{runtimeschema.ParseGroupKind(parts[0]), parts[1], parts[2]}, true
}

// ChildKey returns the key of the label and of the annotation that a child gets.
func ChildKey(domain string) string { return domain + "/child-of" }

// Family holds the rules that tie one owner to its children.
type Family struct {
	Owner metav1.Object
	// Reference is the controller reference to the owner.
	Reference metav1.OwnerReference
	// ChildKey is on the children. ListKey is on the owner, as a finalizer and as the annotation that lists its far children.
	ChildKey, ListKey string
	// Label, like annotation, holds one entry and must not be changed. All children that have no others share it.
	Label map[string]string

	annotation map[string]string
	kind       kinds.Kind
	name       string
}

// NewFamily returns the rules for an owner of a kind, under a controller's domain.
func NewFamily(domain string, kind runtimeschema.GroupVersionKind, owner metav1.Object) *Family {
	f := &Family{
		Owner: owner, Reference: *metav1.NewControllerRef(owner, kind), ChildKey: ChildKey(domain), ListKey: domain + "/children",
		kind: kind.GroupKind(), name: RefOf(kind.GroupKind(), owner).String(),
	}
	f.Label, f.annotation = map[string]string{f.ChildKey: string(owner.GetUID())}, map[string]string{f.ChildKey: f.name}
	return f
}

// mayRefer reports whether an object in a namespace may have a reference to the owner.
func (f *Family) mayRefer(namespace string) bool {
	return f.Owner.GetNamespace() == "" || f.Owner.GetNamespace() == namespace
}

// IsNear reports whether a child gets the controller reference.
func (f *Family) IsNear(child Ref) bool {
	return !kinds.Of(child.Kind).HoldsData && f.mayRefer(child.Namespace)
}

// IsFar reports whether a child cannot have the reference, and so is listed on the owner.
func (f *Family) IsFar(child Ref) bool {
	return !kinds.Of(child.Kind).HoldsData && !f.mayRefer(child.Namespace)
}

// namesOwner reports whether a reference has the owner's group, kind and name.
func (f *Family) namesOwner(ref metav1.OwnerReference) bool {
	return ref.Name == f.Owner.GetName() && runtimeschema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() == f.kind
}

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

// CheckOurs gives ErrOwned for an existing object that the owner must leave alone. Adopt is asked about one that nobody claims.
func (f *Family) CheckOurs(live metav1.Object, adopt func() bool) error {
	if controller := metav1.GetControllerOfNoCopy(live); controller != nil {
		hasOwnersName := f.namesOwner(*controller) && f.mayRefer(live.GetNamespace()) // in another namespace it is a namesake's
		if controller.UID != f.Owner.GetUID() && !hasOwnersName {
			return fmt.Errorf("%w: %s %s", decide.ErrOwned, controller.Kind, controller.Name)
		}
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

// NeedsLivingOwner reports whether writing a child does harm if the owner is gone or going. An existing object would
// be tied to its deletion, though it may have been orphaned. A new far one would have nobody to delete it.
func (f *Family) NeedsLivingOwner(child Ref, live metav1.Object) bool {
	if live == nil {
		return f.IsFar(child) && slices.Contains(f.FarChildren(), child) // listing it would show a stale owner
	}
	return f.IsNear(child) && !metav1.IsControlledBy(live, f.Owner)
}

// IsGone reports whether the owner is gone or going, given what the server holds under its name.
func (f *Family) IsGone(stored metav1.Object) bool {
	return stored == nil || stored.GetUID() != f.Owner.GetUID() || stored.GetDeletionTimestamp() != nil
}

// IsStale reports whether the server holds another version of the owner, which may want other children.
func (f *Family) IsStale(stored metav1.Object) bool {
	version := f.Owner.GetResourceVersion() // which a test's owner lacks if it was never stored
	return version != "" && (f.IsGone(stored) || stored.GetResourceVersion() != version)
}

// FarChildren returns the far children that the owner lists. Anyone who may edit the owner may have written the list.
func (f *Family) FarChildren() (far []Ref) {
	var entries []string
	if text := f.Owner.GetAnnotations()[f.ListKey]; text == "" || json.Unmarshal([]byte(text), &entries) != nil {
		return nil
	}
	for _, entry := range entries {
		if child, ok := ParseRef(entry); ok && f.IsFar(child) && !slices.Contains(far, child) {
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
