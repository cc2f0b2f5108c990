package decide

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/objectmatcher/objectmatcher/internal/ownership"
)

// incompleteAnnotation marks a new workload whose fields have yet to be given back. It tells a process
// that has just started to look for the record, which would otherwise cost a request for every workload.
const incompleteAnnotation = "objectmatcher/recreating"

// IsIncomplete reports whether an object has that mark.
func IsIncomplete(obj metav1.Object) bool { return obj.GetAnnotations()[incompleteAnnotation] != "" }

// GiveBackPatch returns the merge patch that gives the fields of a successor back to the managers that they had in old,
// or nil if none is needed. Our create has made all fields ours. If they stayed so, another manager's
// server-side apply would meet a conflict, and we would take its values for overrides.
func GiveBackPatch(manager string, old, successor *unstructured.Unstructured) ([]byte, error) {
	metadata := map[string]any{}
	if old != nil {
		if entries := ownership.GiveBack(manager, old.Object, successor.Object); entries != nil {
			metadata["managedFields"] = entries
		}
	}
	if IsIncomplete(successor) {
		metadata["annotations"] = map[string]any{incompleteAnnotation: nil}
	}
	if len(metadata) == 0 {
		return nil, nil
	}
	metadata["resourceVersion"] = successor.GetResourceVersion()
	return json.Marshal(map[string]any{"metadata": metadata})
}
