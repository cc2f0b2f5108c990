package claims

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/pods"
)

// This file says whether a set is the caller's, and whether a claim is the set's. Growing a volume cannot be undone.

// CheckIsOurs returns ErrOwned unless the live set, which is nil if there is none, is the one that desired stands for.
func CheckIsOurs(desired, live *appsv1.StatefulSet, annotationKey string) error {
	if live == nil {
		return nil
	}
	ours, theirs := metav1.GetControllerOfNoCopy(desired), metav1.GetControllerOfNoCopy(live)
	switch {
	case ours != nil && theirs != nil && isSameOwner(ours, theirs):
		return nil
	case ours != nil && theirs != nil:
		return fmt.Errorf("%w: %s %s", decide.ErrOwned, theirs.Kind, theirs.Name)
	case live.Annotations[annotationKey] == "":
		return fmt.Errorf("%w: the set lacks the annotation %s", decide.ErrOwned, annotationKey)
	case !equality.Semantic.DeepEqual(desired.Spec.Selector, live.Spec.Selector):
		return fmt.Errorf("%w: the set has another selector", decide.ErrOwned)
	default:
		return nil
	}
}

// isSameOwner leaves out the UID, since an owner that was restored has a new one.
func isSameOwner(a, b *metav1.OwnerReference) bool {
	kindOf := func(ref *metav1.OwnerReference) schema.GroupKind {
		return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
	}
	return kindOf(a) == kindOf(b) && a.Name == b.Name
}

// TemplateOf returns the template that a claim is named after, or nil. It also
// returns nil for a claim that is being deleted, or that another set owns.
func (c Claims) TemplateOf(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	template, _ := parseName(c.Set, claim.Name)
	isAnotherSet := func(ref metav1.OwnerReference) bool { return ref.Kind == "StatefulSet" && ref.Name != c.Set.Name }
	if claim.DeletionTimestamp != nil || slices.ContainsFunc(claim.OwnerReferences, isAnotherSet) {
		return nil
	}
	return template
}

// HasOtherLabels reports whether a claim's labels contradict the set's selector. A name alone does not show whose
// a claim is, since template a of set b-c shares it with template a-b of set c. One made by hand may have no labels.
func (c Claims) HasOtherLabels(claim metav1.Object) bool {
	for key, value := range c.selectorLabels() {
		if other, labelled := claim.GetLabels()[key]; labelled && other != value {
			return true
		}
	}
	return false
}

// isMounted reports whether a replica of the live set uses a claim. Kubernetes goes by the name alone for that.
func (c Claims) isMounted(claim *corev1.PersistentVolumeClaim) bool {
	if c.Live == nil {
		return false
	}
	template, ordinal := parseName(c.Live, claim.Name)
	first, end := pods.OrdinalsOf(c.Live)
	return template != nil && first <= ordinal && ordinal < end
}

// LacksAny reports whether a replica has a claim that is not among those found, which are keyed by name.
func (c Claims) LacksAny(found map[string]string) bool {
	first, end := pods.OrdinalsOf(c.Set)
	for ordinal := first; ordinal < end; ordinal++ {
		for i := range c.Set.Spec.VolumeClaimTemplates {
			name := namePrefix(c.Set, &c.Set.Spec.VolumeClaimTemplates[i]) + strconv.Itoa(ordinal)
			if _, exists := found[name]; !exists {
				return true
			}
		}
	}
	return false
}

// parseName returns the template and the ordinal for which a set would give a claim this name, or nil.
func parseName(set *appsv1.StatefulSet, name string) (*corev1.PersistentVolumeClaim, int) {
	for i := range set.Spec.VolumeClaimTemplates {
		template := &set.Spec.VolumeClaimTemplates[i]
		digits, isNamed := strings.CutPrefix(name, namePrefix(set, template))
		if !isNamed {
			continue
		}
		if n, err := strconv.ParseUint(digits, 10, 31); err == nil && strconv.FormatUint(n, 10) == digits {
			return template, int(n)
		}
	}
	return nil, 0
}

func namePrefix(set *appsv1.StatefulSet, template *corev1.PersistentVolumeClaim) string {
	return template.Name + "-" + set.Name + "-"
}
