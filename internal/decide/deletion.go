package decide

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a kind in any version.
type Kind = runtimeschema.GroupKind

// KeepAnnotation keeps the library from deleting an object if anyone sets it to "true".
const KeepAnnotation = "objectmatcher/keep"

// IsKept reports whether someone has asked that obj never be deleted.
func IsKept(obj metav1.Object) bool { return obj.GetAnnotations()[KeepAnnotation] == "true" }

// HoldsData reports whether deleting an object of this kind takes data with it that no manifest can bring back.
func HoldsData(kind Kind) bool {
	return slices.Contains([]Kind{
		{Kind: "PersistentVolumeClaim"}, {Kind: "PersistentVolume"}, {Kind: "Namespace"},
		{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
	}, kind)
}

// Pruning says which objects an owner no longer wants.
type Pruning struct {
	Owner metav1.Object
	// Annotation is the key of our last-applied annotation.
	Annotation string
	// wanted gives the namespaces in which an object is to be kept.
	wanted map[kindAndName][]string
}

type kindAndName struct {
	kind Kind
	name string
}

// Keep notes an object that the owner wants.
func (p *Pruning) Keep(kind Kind, obj metav1.Object) {
	if p.wanted == nil {
		p.wanted = map[kindAndName][]string{}
	}
	id := kindAndName{kind, obj.GetName()}
	p.wanted[id] = append(p.wanted[id], obj.GetNamespace())
}

// IsUnwanted reports whether a stored object is to be deleted.
func (p *Pruning) IsUnwanted(kind Kind, obj metav1.Object) bool {
	isOurs := metav1.IsControlledBy(obj, p.Owner) && obj.GetAnnotations()[p.Annotation] != ""
	if !isOurs || IsKept(obj) || obj.GetDeletionTimestamp() != nil {
		return false
	}
	// The server drops the namespace of a cluster-scoped object, and a namespaced client fills in a missing one.
	return !slices.ContainsFunc(p.wanted[kindAndName{kind, obj.GetName()}], func(namespace string) bool {
		return namespace == obj.GetNamespace() || namespace == "" || obj.GetNamespace() == ""
	})
}
