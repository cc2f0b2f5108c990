package children

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// Adjust changes the fields of a desired object that would do harm in a child. Desired must be a copy. A typed one
// may share its maps with the caller's, since Adjust changes none of them.
func Adjust(kind kinds.Kind, desired metav1.Object) {
	if kind == kinds.Job {
		dropTTL(desired)
	}
	// The server gives these kinds their template's labels if they have none. Our label would prevent that.
	if (kind == kinds.Job || kind == kinds.ReplicationController) && len(desired.GetLabels()) == 0 {
		desired.SetLabels(templateLabels(desired))
	}
}

// dropTTL prevents a finished Job from being deleted. A pass would find it missing, and run it again and again.
func dropTTL(job metav1.Object) {
	switch job := job.(type) {
	case *batchv1.Job:
		job.Spec.TTLSecondsAfterFinished = nil
	case *unstructured.Unstructured:
		unstructured.RemoveNestedField(job.Object, "spec", "ttlSecondsAfterFinished")
	}
}

func templateLabels(workload metav1.Object) map[string]string {
	switch workload := workload.(type) {
	case *batchv1.Job:
		return workload.Spec.Template.Labels
	case *corev1.ReplicationController:
		return ptr.Deref(workload.Spec.Template, corev1.PodTemplateSpec{}).Labels
	case *unstructured.Unstructured:
		found, _, _ := unstructured.NestedStringMap(workload.Object, "spec", "template", "metadata", "labels")
		return found // if they are malformed, the server says so
	default:
		return nil
	}
}
