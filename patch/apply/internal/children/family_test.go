package children

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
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
	kind := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Site"}
	return NewFamily("d", "applied", kind, metadata(t, "name: web, uid: uid, "+members))
}

func childAt(t *testing.T, name, members string) (Ref, *metav1.ObjectMeta) {
	ref, ok := ParseRef(name)
	require.True(t, ok)
	require.Equal(t, name, ref.String())
	return ref, metadata(t, "namespace: '"+ref.Namespace+"', name: "+ref.Name+", "+members)
}

func TestWhenTheOwnerIsReadAndStale(t *testing.T) {
	f := siteFamily(t, "namespace: shop")
	require.True(t, f.WouldTie(childAt(t, "ConfigMap/shop/a", siteAnnotation)), "an orphan")
	require.True(t, f.WouldTie(childAt(t, "ConfigMap/shop/a", olderReference)), "the cached owner may be the older one")
	require.False(t, f.WouldTie(childAt(t, "ConfigMap/shop/a", siteReference)), "an idle pass sends no request")
	require.False(t, f.WouldTie(childAt(t, "ConfigMap/x/a", siteAnnotation)), "a far child never gets it")
	require.True(t, f.IsGoneOrGoing(nil), "it is gone")
	require.True(t, f.IsGoneOrGoing(metadata(t, "uid: newer")), "it was made anew")
	require.True(t, f.IsGoneOrGoing(metadata(t, isGoing+"uid: uid")), "it is going")
	require.False(t, f.IsGoneOrGoing(metadata(t, "uid: uid, generation: 9")), "an edit is no reason to withhold the reference")

	require.False(t, f.IsStale(nil), "it was never stored")
	f = siteFamily(t, "resourceVersion: '1'")
	require.False(t, f.IsStale(metadata(t, "uid: uid, resourceVersion: '1'")))
	require.True(t, f.IsStale(metadata(t, "uid: uid, resourceVersion: '2'")), "its labels or its status may name children too")
	require.True(t, f.IsStale(nil), "its children may have been orphaned")
}
