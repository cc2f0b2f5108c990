package children

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

func appliedAs(namespace, name string) string {
	return fmt.Sprintf(`annotations: {applied: '{"metadata":{"namespace":%q,"name":%q}}'}, `, namespace, name)
}

func TestWhichChildrenMayBeDeleted(t *testing.T) {
	for _, test := range []struct {
		reason, child, live string
		want                Fate
	}{
		{"a near child", "ConfigMap/shop/a", siteLabel + siteReference, Delete},
		{"last-applied names it", "ConfigMap/shop/a", siteLabel + siteReference + appliedAs("shop", "a"), Delete},
		{"a compact annotation has left its name out", "ConfigMap/shop/a", siteLabel + siteReference + appliedAs("", "redacted"), Delete},
		{"an admin's backup of a child", "ConfigMap/shop/backup", siteLabel + siteReference + appliedAs("shop", "a"), NotOurs},
		{"the pass has named it", "ConfigMap/shop/named", siteLabel + siteReference, Wanted},
		{"older code made it, such as a one-off backup Job", "Job.batch/shop/a", siteReference, NotOurs},
		{"Endpoints get their Service's labels", "Endpoints/shop/a", siteLabel, NotOurs},
		{"an older owner's", "ConfigMap/shop/a", siteLabel + olderReference, NotOurs},
		{"the label of another owner", "ConfigMap/shop/a", "labels: {d/child-of: other}, " + siteReference, NotOurs},
		{"someone has asked to keep it", "ConfigMap/shop/a", siteLabel + siteReference + keptAnnotation, Kept},
		{"data, whatever its marks", "PersistentVolumeClaim/shop/a", siteLabel + siteAnnotation + siteReference, Kept},
		{"a far child", "ConfigMap/x/a", siteLabel + siteAnnotation, Delete},
		{"a far child from before a restore", "ConfigMap/x/a", "labels: {d/child-of: older}, " + siteAnnotation, Delete},
		{"a far password that 29348d1 listed", "Secret/x/a", siteAnnotation, NotOurs},
		{"a user listed what is not the owner's", "ConfigMap/x/a", siteLabel, NotOurs},
		{"another controller has taken it", "ConfigMap/x/a", siteLabel + siteAnnotation + otherReference, NotOurs},
		{"a far child that is kept", "ConfigMap/x/a", siteLabel + keptAnnotation, Kept},
		{"it is going already", "ConfigMap/x/a", siteLabel + siteAnnotation + isGoing, Going},
	} {
		f := siteFamily(t, "namespace: shop")
		child, live := childAt(t, test.child, test.live)
		fateIn := func(p Progress) Fate {
			p.Name(Ref{kinds.ConfigMap, "shop", "named"})
			return p.FateOf(f, child, live)
		}
		require.Equal(t, test.want, fateIn(Progress{Complete: true}), test.reason)
		require.Equal(t, test.want, fateIn(Progress{FarChildrenGo: true}), test.reason)
		require.NotEqual(t, Delete, fateIn(Progress{}), "after an early return: "+test.reason)
	}
}
