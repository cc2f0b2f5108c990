// Package kinds registers every built-in kind of the linked Kubernetes.
package kinds

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

// Scheme knows the built-in kinds. Nothing may be added to it.
var Scheme = NewScheme()

// NewScheme returns a scheme with the built-in kinds, for a test to add its own to.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme))
	utilruntime.Must(apiregistrationv1.AddToScheme(scheme))
	return scheme
}

// IsStable reports whether an API version is neither alpha nor beta.
var IsStable = regexp.MustCompile(`^v\d+$`).MatchString

// Stable lists the kinds with object metadata in stable API versions, sorted.
func Stable() []schema.GroupVersionKind {
	var stable []schema.GroupVersionKind
	for gvk, t := range Scheme.AllKnownTypes() {
		if _, ok := reflect.New(t).Interface().(metav1.Object); ok && IsStable(gvk.Version) {
			stable = append(stable, gvk)
		}
	}
	slices.SortFunc(stable, func(a, b schema.GroupVersionKind) int { return strings.Compare(a.String(), b.String()) })
	return stable
}
