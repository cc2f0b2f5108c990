package apply

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// keepAnnotation, set to "true" by anyone, keeps Prune and Recreate from deleting an object.
const keepAnnotation = "objectmatcher/keep"

func isKept(obj client.Object) bool { return obj.GetAnnotations()[keepAnnotation] == "true" }

// holdsData reports whether deleting an object of this kind takes data with it that no manifest can bring back.
func holdsData(kind schema.GroupKind) bool {
	return slices.Contains([]schema.GroupKind{
		{Kind: "PersistentVolumeClaim"}, {Kind: "PersistentVolume"}, {Kind: "Namespace"},
		{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
	}, kind)
}

// delete deletes exactly the version of the object that was judged. The policy is always
// given, since the server's default for a Job leaves its pods running.
func (t *target) delete(ctx context.Context, judged client.Object, policy metav1.DeletionPropagation) error {
	exactly := client.Preconditions{UID: ptr.To(judged.GetUID()), ResourceVersion: ptr.To(judged.GetResourceVersion())}
	return t.write(func(probe dryRunProbe) (client.Object, error) {
		return nil, t.client.Delete(ctx, t.blank(), exactly, client.PropagationPolicy(policy), probe)
	})
}
