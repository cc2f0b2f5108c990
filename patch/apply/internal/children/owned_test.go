package children

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
)

func TestWhoseAnObjectIs(t *testing.T) {
	const restored = `annotations: {d/child-of: Site.example.com/x/web, applied: '{"metadata":{"namespace":"x","name":"a"}}'}`
	for _, test := range []struct {
		reason, child, live string
		adopt, ours         bool
	}{
		{"the owner controls it", "ConfigMap/shop/a", siteReference, false, true},
		{"the owner was restored under a new UID", "ConfigMap/shop/a", olderReference, false, true},
		{"that name is another Site's in another namespace", "ConfigMap/x/a", olderReference, true, false},
		{"an older operator gave a far child the reference", "Node//a", siteReference, false, true},
		{"a controller counts for more than the annotation", "ConfigMap/shop/a", otherReference + siteAnnotation, true, false},
		{"it was orphaned", "ConfigMap/shop/a", siteAnnotation, false, true},
		{"it is another owner's far child", "ConfigMap/shop/a", "annotations: {d/child-of: Site.example.com/x/web}", true, false},
		{"the owner's other controller keeps it", "ConfigMap/shop/a", siteReference + "annotations: {e/child-of: Site.example.com/shop/web}", true, false},
		{"the owner's own annotations were copied to it", "ConfigMap/shop/a", siteReference + "annotations: {e/child-of: Shop/shop/a}", false, true},
		{"it is a far child under another Domain", "ConfigMap/x/a", "annotations: {e/child-of: Shop/shop/a}", true, false},
		{"its owner is gone", "Secret/shop/a", "annotations: {d/child-of: Site.example.com/gone/web}", true, true},
		{"even then the operator must want it", "Secret/shop/a", "annotations: {d/child-of: Site.example.com/gone/web}", false, false},
		{"an owner of another kind is not looked for", "Secret/shop/a", "annotations: {e/child-of: Shop/gone/web}", true, false},
		{"it was restored from another namespace", "Secret/shop/a", restored, true, true},
		{"which is no reason to take it either", "Secret/shop/a", restored, false, false},
		{"the original stays its living owner's", "Secret/x/a", restored, true, false},
		{"that key is another tool's", "ConfigMap/x/a", "annotations: {e/child-of: a}", true, true},
		{"a label proves nothing", "ConfigMap/shop/a", siteLabel, false, false},
		{"nobody claims it, and the operator takes it", "ConfigMap/shop/a", "", true, true},
	} {
		_, live := childAt(t, test.child, test.live)
		err := siteFamily(t, "namespace: shop").CheckOurs(live, Questions{
			Adopt:  func() bool { return test.adopt },
			IsGone: func(other Ref) (bool, error) { return other.Namespace == "gone", nil },
		})
		require.Equal(t, test.ours, err == nil, test.reason)
		if err != nil {
			require.ErrorIs(t, err, decide.ErrOwned)
		}
	}
}
