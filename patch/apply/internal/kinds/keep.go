package kinds

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// KeepAnnotation lets anyone say of one object what HoldsData says of a whole kind: that it must not be deleted.
const KeepAnnotation = "objectmatcher/keep"

// IsAnnotatedKeep reports whether someone has asked that obj never be deleted. People type that by hand, and "True" is no less a wish.
func IsAnnotatedKeep(obj metav1.Object) bool {
	return strings.EqualFold(strings.TrimSpace(obj.GetAnnotations()[KeepAnnotation]), "true")
}
