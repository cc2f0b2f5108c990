package podhash

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
)

func TestRecogniserAgreesWithTheRealDump(t *testing.T) {
	source := randobj.New(1)
	for i := range int32(1000) {
		var template corev1.PodTemplateSpec
		source.Fill(&template)
		if i%10 == 0 {
			template.CreationTimestamp = metav1.Unix(1e9, 0)
			template.ManagedFields = []metav1.ManagedFieldsEntry{{FieldsV1: new(metav1.FieldsV1)}}
		}
		count := randobj.Pick(source, nil, &i)
		label := Deployment(&template, count)
		require.Equal(t, label, RecogniseDeployment(&template, count))
		require.True(t, MayBeLegacy(label))
	}
}
