package children

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

func TestWhatAPassChangesInAWorkload(t *testing.T) {
	const pods = "template: {metadata: {labels: {a: pod}}}"
	for _, test := range []struct {
		reason      string
		kind        kinds.Kind
		typed       metav1.Object
		given, want string
	}{
		{"a Job that expired would run again", kinds.Job, new(batchv1.Job), "spec: {ttlSecondsAfterFinished: 9}", "spec: {}"},
		{"a Job gets its pods' labels", kinds.Job, new(batchv1.Job), "spec: {" + pods + "}", "metadata: {labels: {a: pod}}, spec: {" + pods + "}"},
		{"unless it has some", kinds.Job, new(batchv1.Job), "metadata: {labels: {b: job}}, spec: {" + pods + "}", ""},
		{
			"so does a ReplicationController", kinds.ReplicationController, new(corev1.ReplicationController),
			"spec: {" + pods + "}", "metadata: {labels: {a: pod}}, spec: {" + pods + "}",
		},
		{"which may lack a template", kinds.ReplicationController, new(corev1.ReplicationController), "spec: {}", ""},
		{"a Deployment gets none", kinds.Deployment, new(appsv1.Deployment), "spec: {" + pods + "}", ""},
	} {
		for _, form := range []metav1.Object{test.typed, new(unstructured.Unstructured)} {
			read := func(members string) metav1.Object {
				obj := form.(runtime.Object).DeepCopyObject()
				require.NoError(t, yaml.Unmarshal([]byte("{kind: A, "+members+"}"), obj))
				return obj.(metav1.Object)
			}
			desired := read(test.given)
			Adjust(test.kind, desired)
			require.Equal(t, read(cmp.Or(test.want, test.given)), desired, test.reason)
		}
	}
}
