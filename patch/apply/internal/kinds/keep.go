package kinds

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// KeepAnnotation lets anyone say of one object what HoldsData says of a whole kind: that it must not be deleted.
const KeepAnnotation = "objectmatcher/keep"

// IsAnnotatedKeep reports whether someone has asked that obj never be deleted.
// People type the value by hand, so its case and the spaces around it do not matter.
func IsAnnotatedKeep(obj metav1.Object) bool {
	return strings.EqualFold(strings.TrimSpace(obj.GetAnnotations()[KeepAnnotation]), "true")
}
