package children

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhenFarChildrenOutliveTheOwner(t *testing.T) {
	require.True(t, siteFamily(t, "finalizers: [orphan]").AsksToOrphan())
	f := siteFamily(t, "finalizers: [foregroundDeletion]")
	orphan, child := metadata(t, siteLabel), metadata(t, siteLabel+siteReference)
	require.False(t, f.AsksToOrphan())
	require.True(t, f.IsMarked(orphan))
	require.True(t, f.IsMarked(metadata(t, "annotations: {d/child-of: Site.example.com//web}")), "a generated password")
	require.False(t, f.IsMarked(metadata(t, "labels: {d/child-of: older}, annotations: {d/child-of: Site.example.com//web}")))
	require.False(t, f.IsMarked(metadata(t, "")))
	require.True(t, f.WereOrphaned([]metav1.Object{orphan}), "the collector was first")
	require.False(t, f.WereOrphaned([]metav1.Object{orphan, child}), "one was released by hand")
	require.False(t, f.WereOrphaned(nil), "a foreground deletion leaves none")
}

func TestTheListOfFarChildren(t *testing.T) {
	for _, test := range []struct {
		reason, finalizers, list string
		want                     Listing
		differs                  bool
	}{
		{"an owner without far children is not written", "[a]", "", Listing{Finalizers: []string{"a"}}, false},
		{"nor is one whose list is right", "[d/children, a]", `["Node//a"]`, Listing{[]string{"d/children", "a"}, `["Node//a"]`}, false},
		{"the finalizer comes back", "[a]", `["Node//a"]`, Listing{[]string{"a", "d/children"}, `["Node//a"]`}, true},
		{"and goes with the last entry", "[a, d/children]", "{", Listing{Finalizers: []string{"a"}}, true},
		{
			"the list is sorted, and holds only what can be far", "[d/children]",
			`["Secret/x/b","Node//a","Node//a","Namespace//a","Secret/shop/near","a/b","Node//"]`,
			Listing{[]string{"d/children"}, `["Node//a","Secret/x/b"]`}, true,
		},
	} {
		f := siteFamily(t, "namespace: shop, finalizers: "+test.finalizers+", annotations: {d/children: '"+test.list+"'}")
		got, differs := f.Listing(f.FarChildren())
		require.Equal(t, test.want, got, test.reason)
		require.Equal(t, test.differs, differs, test.reason)
	}
	f := siteFamily(t, "annotations: {unsaved: a, d/children: old}")
	f.NoteListing(metadata(t, "resourceVersion: '2', finalizers: [a], labels: {a: b}"))
	require.Equal(t, metadata(t, "name: web, uid: uid, resourceVersion: '2', finalizers: [a], annotations: {unsaved: a}"), f.Owner)
}
