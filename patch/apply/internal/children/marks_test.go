package children

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHowAChildIsMarked(t *testing.T) {
	for _, test := range []struct {
		reason, child, given string
		holdsSecret          bool
		want                 string
	}{
		{"a near child gets all three", "ConfigMap/shop/a", "", false, siteLabel + siteAnnotation + siteReference},
		{"the operator's own reference is replaced", "ConfigMap/shop/a", olderReference, false, siteLabel + siteAnnotation + siteReference},
		{"its own labels stay", "Service/x/a", "labels: {a: b}", false, "labels: {a: b, d/child-of: uid}, " + siteAnnotation},
		{"the collector would delete a child in another namespace at once", "ConfigMap/x/a", siteReference, false, siteLabel + siteAnnotation},
		{"a cluster-scoped child is far too", "ClusterRole.rbac.authorization.k8s.io//a", "", false, siteLabel + siteAnnotation},
		{"a generated password goes only with its owner", "Secret/shop/a", "", true, siteAnnotation + siteReference},
		{"a claim outlives its owner, whatever builds its metadata", "PersistentVolumeClaim/shop/a", siteReference, false, siteAnnotation},
		{"so does a Namespace", "Namespace//a", "", false, siteAnnotation},
	} {
		child, desired := childAt(t, test.child, test.given)
		require.NoError(t, siteFamily(t, "namespace: shop").Mark(child, desired, test.holdsSecret), test.reason)
		_, want := childAt(t, test.child, test.want)
		require.Equal(t, want, desired, test.reason)
	}
	child, desired := childAt(t, "ConfigMap/shop/a", otherReference)
	require.ErrorContains(t, siteFamily(t, "namespace: shop").Mark(child, desired, false), "another controller")
	require.True(t, siteFamily(t, "").IsNear(child), "anything may refer to a cluster-scoped owner")
}
