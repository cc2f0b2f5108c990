// Package claims says what the existing claims of a StatefulSet need, to be as its templates ask.
// It sends no request and reads no clock.
package claims

import (
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/internal/change"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
)

// Claims says what the existing claims of a StatefulSet need, to be as its templates.
type Claims struct {
	Set *appsv1.StatefulSet
	// Live is the set as the server holds it, or nil. Only a claim that HasOtherLabels needs it.
	Live *appsv1.StatefulSet
	// Manager is the field manager that we write under.
	Manager string
}

// selectorLabels are those that the controller gives to each claim, whatever its template says.
func (c Claims) selectorLabels() map[string]string {
	if c.Set.Spec.Selector == nil {
		return nil
	}
	return c.Set.Spec.Selector.MatchLabels
}

// Setting is a value that a claim is to take from its template.
type Setting struct {
	// Keys lead to it from the top of the claim.
	Keys []string
	// Old is nil if the claim has no such value.
	Old *string
	New string
}

// Writes lists the writes to one claim. Size has one setting at most. It is sent first and
// alone, so that a refusal of the others stops no growth.
type Writes struct {
	Size, Others []Setting
	// NeedsManagedFields is true if the writes depend on managedFields, and the claim has none.
	// A cache may have stripped them.
	NeedsManagedFields bool
}

// IsEmpty reports whether the claim is sure to need nothing.
func (w Writes) IsEmpty() bool { return len(w.Size)+len(w.Others) == 0 && !w.NeedsManagedFields }

var sizeKeys = []string{"spec", "resources", "requests", "storage"}

// WritesFor says what a claim needs. The claim may be the cache's own, and is not changed.
func (c Claims) WritesFor(claim *corev1.PersistentVolumeClaim) Writes {
	if c.HasOtherLabels(claim) && !c.isMounted(claim) {
		return Writes{}
	}
	return c.writesByName(claim)
}

// MayNeedWrite reports whether WritesFor may have work for a claim, whatever the live set turns out to be.
func (c Claims) MayNeedWrite(claim *corev1.PersistentVolumeClaim) bool {
	return !c.writesByName(claim).IsEmpty()
}

func (c Claims) writesByName(claim *corev1.PersistentVolumeClaim) (writes Writes) {
	template := c.TemplateOf(claim)
	if template == nil {
		return writes
	}
	managedFields := sync.OnceValue(func() *ownership.FieldSet {
		tree := ownership.Read(ownership.EntriesOf(claim))
		if tree == nil {
			writes.NeedsManagedFields = true
			return nil
		}
		return tree.FieldSet
	})
	size, request := template.Spec.Resources.Requests.Storage(), claim.Spec.Resources.Requests.Storage()
	// Lowering any other request would undo an admin's expansion.
	isOurMistake := func() bool {
		us, fields := ownership.Named(c.Manager), memberAt(managedFields(), sizeKeys...)
		return fields.OwnedBy(us) && !fields.OwnedBy(func(w *ownership.Writer) bool { return !us(w) })
	}
	capacity := claim.Status.Capacity.Storage()
	isTooSmall := request.Cmp(*size) < 0 && capacity.Cmp(*size) < 0 // a provisioner may have given more than was asked
	isUnreached := !size.IsZero() && request.Cmp(*size) > 0 && capacity.Cmp(*request) < 0
	if isTooSmall || (isUnreached && isOurMistake()) {
		writes.Size = []Setting{{sizeKeys, ptr.To(request.String()), size.String()}}
	}
	for _, s := range c.differences(template, claim) {
		if s.Old == nil || !c.isTuned(managedFields(), s.Keys) {
			writes.Others = append(writes.Others, s)
		}
	}
	return writes
}

func memberAt(fields *ownership.FieldSet, keys ...string) *ownership.FieldSet {
	for _, key := range keys {
		fields = fields.Member([]byte(jsondoc.Escape(key)))
	}
	return fields
}

// isTuned reports whether a value has a manager besides us and the claim's creator, who took it from a template.
func (c Claims) isTuned(managedFields *ownership.FieldSet, keys []string) bool {
	accessModes := memberAt(managedFields, "spec", "accessModes")
	return memberAt(managedFields, keys...).OwnedBy(func(w *ownership.Writer) bool {
		return w.Name != c.Manager && !accessModes.OwnedBy(ownership.Named(w.Name))
	})
}

// differences lists the values of a template, other than its size, that a claim could have and does not.
func (c Claims) differences(template, claim *corev1.PersistentVolumeClaim) (settings []Setting) {
	carry := func(field string, wanted, live, skipped map[string]string) {
		for key, value := range wanted {
			old, exists := live[key]
			if _, isSkipped := skipped[key]; isSkipped || (exists && old == value) {
				continue
			}
			s := Setting{Keys: []string{"metadata", field, key}, New: value}
			if exists {
				s.Old = ptr.To(old)
			}
			settings = append(settings, s)
		}
	}
	carry("labels", template.Labels, claim.Labels, c.selectorLabels())
	carry("annotations", template.Annotations, claim.Annotations, classAnnotation)
	slices.SortFunc(settings, func(a, b Setting) int { return slices.Compare(a.Keys, b.Keys) })
	class, old := ptr.Deref(template.Spec.VolumeAttributesClassName, ""), claim.Spec.VolumeAttributesClassName
	// The server takes one only for a bound claim, and the others would be refused along with it.
	if class != "" && class != ptr.Deref(old, "") && claim.Status.Phase == corev1.ClaimBound {
		settings = append(settings, Setting{[]string{"spec", "volumeAttributesClassName"}, old, class})
	}
	return settings
}

// classAnnotation is the old way to give a storage class, and cannot be changed either.
var classAnnotation = map[string]string{corev1.BetaStorageClassAnnotation: ""}

// ChangesIn returns the settings that the reply to their patch shows as changed.
// A feature gate or a webhook may drop some.
func ChangesIn(settings []Setting, reply *corev1.PersistentVolumeClaim) (changes []change.Change) {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(reply) // which takes any claim
	for _, s := range settings {
		value, exists, _ := unstructured.NestedString(content, s.Keys...)
		if !exists || (s.Old != nil && value == *s.Old) {
			continue
		}
		c := change.Change{Op: change.Added, New: value}
		for _, key := range s.Keys {
			c.Path = strings.TrimPrefix(c.Path+jsondoc.MemberStep(key), ".")
		}
		if s.Old != nil {
			c.Op, c.Old = change.Changed, *s.Old
		}
		changes = append(changes, c)
	}
	return changes
}
