package podhash

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
)

func TestMayBeLegacyHoldsForEveryOlderLabel(t *testing.T) {
	source := randobj.New(1)
	for i := range int32(200) {
		var template corev1.PodTemplateSpec
		source.Fill(&template)
		count := randobj.Pick(source, nil, &i)
		withNull, withoutNull := JSON(&template, count)
		for _, label := range []string{Deployment(&template, count), withNull, withoutNull} {
			require.True(t, MayBeLegacy(label), label)
		}
	}
}
