package children

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhichChildrenMayBeDeleted(t *testing.T) {
	for _, test := range []struct {
		reason, child, live string
		pruned, withOwner   bool
	}{
		{"a near child", "ConfigMap/shop/a", siteLabel + siteReference, true, false},
		{"a plain Apply made it, or it holds a password", "Secret/shop/a", siteReference, false, false},
		{"Endpoints get their Service's labels", "Endpoints/shop/a", siteLabel, false, false},
		{"an older owner's", "ConfigMap/shop/a", siteLabel + olderReference, false, false},
		{"the label of another owner", "ConfigMap/shop/a", "labels: {d/child-of: other}, " + siteReference, false, false},
		{"someone has asked to keep it", "ConfigMap/shop/a", siteLabel + siteReference + keptAnnotation, false, false},
		{"data", "PersistentVolumeClaim/shop/a", siteLabel + siteReference, false, false},
		{"a far child", "ConfigMap/x/a", siteLabel + siteAnnotation, true, true},
		{"a far child from before a restore", "ConfigMap/x/a", "labels: {d/child-of: older}, " + siteAnnotation, true, true},
		{"a far password", "Secret/x/a", siteAnnotation, false, true},
		{"a user listed what is not the owner's", "ConfigMap/x/a", siteLabel, false, false},
		{"another controller has taken it", "ConfigMap/x/a", siteLabel + siteAnnotation + otherReference, false, false},
		{"a far child that is kept", "ConfigMap/x/a", siteLabel + keptAnnotation, false, false},
		{"it is going already", "ConfigMap/x/a", siteLabel + siteAnnotation + isGoing, false, false},
	} {
		f := siteFamily(t, "namespace: shop")
		child, live := childAt(t, test.child, test.live)
		require.Equal(t, test.pruned, f.MayPrune(child, live), test.reason)
		require.Equal(t, test.withOwner, f.GoesWithOwner(child, live), test.reason)
	}
}
