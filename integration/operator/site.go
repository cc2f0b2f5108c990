package operator

import (
	_ "embed"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// CRD defines Site, in YAML.
//
//go:embed crd.yaml
var CRD string

var version = schema.GroupVersion{Group: "example.com", Version: "v1"}

// Site is a web server that keeps its data on disk.
type Site struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec              SiteSpec   `json:"spec"`
	Status            SiteStatus `json:"status,omitzero"`
}

// SiteSpec is what a user asks for.
type SiteSpec struct {
	Image    string `json:"image"`
	Greeting string `json:"greeting,omitempty"`
	// Gibibytes is the size of each server's disk. It can only grow.
	Gibibytes int64 `json:"gibibytes,omitempty"`
	// Parallel starts all servers at once. A StatefulSet cannot change that in place.
	Parallel bool `json:"parallel,omitempty"`
	// Host, if set, is served through an Ingress.
	Host string `json:"host,omitempty"`
}

// SiteStatus is what the operator reports.
type SiteStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// SiteList is a list of Sites.
type SiteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Site `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (s *Site) DeepCopyObject() runtime.Object {
	return &Site{s.TypeMeta, *s.DeepCopy(), s.Spec, SiteStatus{slices.Clone(s.Status.Conditions)}}
}

// DeepCopyObject implements runtime.Object.
func (l *SiteList) DeepCopyObject() runtime.Object {
	items := slices.Clone(l.Items)
	for i := range items {
		items[i] = *items[i].DeepCopyObject().(*Site)
	}
	return &SiteList{l.TypeMeta, *l.DeepCopy(), items}
}

// AddToScheme registers Site.
func AddToScheme(scheme *runtime.Scheme) {
	scheme.AddKnownTypes(version, &Site{}, &SiteList{})
	metav1.AddToGroupVersion(scheme, version)
}
