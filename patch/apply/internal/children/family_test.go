package children

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// Parts of the metadata of a child of the Site shop/web.
const (
	siteLabel      = "labels: {d/child-of: uid}, "
	siteAnnotation = "annotations: {d/child-of: Site.example.com/shop/web}, "
	siteReference  = "ownerReferences: [{apiVersion: example.com/v1, kind: Site, name: web, uid: uid, controller: true, blockOwnerDeletion: true}], "
	olderReference = "ownerReferences: [{apiVersion: example.com/v0, kind: Site, name: web, uid: older, controller: true}], "
	otherReference = "ownerReferences: [{apiVersion: other.com/v1, kind: Site, name: web, uid: other, controller: true}], "
	keptAnnotation = "annotations: {d/child-of: Site.example.com/shop/web, objectmatcher/keep: 'true'}, "
	isGoing        = "deletionTimestamp: '2026-01-01T00:00:00Z', "
)

func metadata(t *testing.T, members string) *metav1.ObjectMeta {
	meta := new(metav1.ObjectMeta)
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+members+"}"), meta))
	return meta
}

func siteFamily(t *testing.T, members string) *Family {
	kind := runtimeschema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Site"}
	return NewFamily("d", kind, metadata(t, "name: web, uid: uid, "+members))
}

func childAt(t *testing.T, name, members string) (Ref, *metav1.ObjectMeta) {
	ref, ok := ParseRef(name)
	require.True(t, ok)
	require.Equal(t, name, ref.String())
	return ref, metadata(t, "namespace: '"+ref.Namespace+"', name: "+ref.Name+", "+members)
}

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

func TestWhoseAnObjectIs(t *testing.T) {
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
		{"that key is another tool's", "ConfigMap/x/a", "annotations: {e/child-of: a}", true, true},
		{"a label proves nothing", "ConfigMap/shop/a", siteLabel, false, false},
		{"nobody claims it, and the operator takes it", "ConfigMap/shop/a", "", true, true},
	} {
		_, live := childAt(t, test.child, test.live)
		err := siteFamily(t, "namespace: shop").CheckOurs(live, func() bool { return test.adopt })
		if require.Equal(t, test.ours, err == nil, test.reason); err != nil {
			require.ErrorIs(t, err, decide.ErrOwned)
		}
	}
}

func TestWhenTheOwnerIsReadAndStale(t *testing.T) {
	f := siteFamily(t, "namespace: shop")
	require.True(t, f.NeedsLivingOwner(childAt(t, "ConfigMap/shop/a", siteAnnotation)), "an orphan")
	require.True(t, f.NeedsLivingOwner(childAt(t, "ConfigMap/shop/a", olderReference)), "the cached owner may be the older one")
	require.False(t, f.NeedsLivingOwner(childAt(t, "ConfigMap/shop/a", siteReference)), "an idle pass sends no request")
	require.False(t, f.NeedsLivingOwner(childAt(t, "ConfigMap/x/a", siteAnnotation)), "a far child never gets it")
	listing, far := siteFamily(t, `namespace: shop, annotations: {d/children: '["Node//a"]'}`), Ref{Kind: kinds.Kind{Kind: "Node"}, Name: "a"}
	require.True(t, listing.NeedsLivingOwner(far, nil), "it may have gone with its owner")
	require.False(t, f.NeedsLivingOwner(far, nil), "the patch of the list is that check")
	require.True(t, f.IsGone(nil), "it is gone")
	require.True(t, f.IsGone(metadata(t, "uid: newer")), "it was made anew")
	require.True(t, f.IsGone(metadata(t, isGoing+"uid: uid")), "it is going")
	require.False(t, f.IsGone(metadata(t, "uid: uid, generation: 9")), "an edit is no reason to withhold the reference")

	require.False(t, f.IsStale(nil), "it was never stored")
	f = siteFamily(t, "resourceVersion: '1'")
	require.False(t, f.IsStale(metadata(t, "uid: uid, resourceVersion: '1'")))
	require.True(t, f.IsStale(metadata(t, "uid: uid, resourceVersion: '2'")), "its labels or its status may name children too")
	require.True(t, f.IsStale(nil), "its children may have been orphaned")
}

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
