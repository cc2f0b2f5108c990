package kinds

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// KeepAnnotation lets anyone say of one object what HoldsData says of a whole kind: that it must not be deleted.
const KeepAnnotation = "objectmatcher/keep"

// IsAnnotatedKeep reports whether someone has asked that obj never be deleted.
func IsAnnotatedKeep(obj metav1.Object) bool { return obj.GetAnnotations()[KeepAnnotation] == "true" }
