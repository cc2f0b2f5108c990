package children

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

func TestWhichChildrenAreKept(t *testing.T) {
	const keep, letGo = "annotations: {objectmatcher/keep: 'true'}", "annotations: {objectmatcher/keep: 'false'}"
	for _, test := range []struct {
		reason            string
		kind              kinds.Kind
		desired, live     string
		isGenerated, want bool
	}{
		{reason: "a manifest can make a Secret again", kind: kinds.Secret},
		{reason: "but not a generated one", kind: kinds.Secret, isGenerated: true, want: true},
		{reason: "SetOnce keeps no other kind", kind: kinds.ConfigMap, isGenerated: true},
		{reason: "a claim holds data", kind: kinds.Claim, want: true},
		{reason: "so does a CRD", kind: kinds.CRD, want: true},
		{reason: "the operator asks for it", kind: kinds.ConfigMap, desired: keep, want: true},
		{reason: "an admin asks for it", kind: kinds.ConfigMap, live: keep, want: true},
		{reason: "in other letters", kind: kinds.ConfigMap, live: "annotations: {objectmatcher/keep: 'True '}", want: true},
		{reason: "the operator lets a password go", kind: kinds.Secret, desired: letGo, isGenerated: true},
		{reason: "or a claim", kind: kinds.Claim, desired: letGo},
		{reason: "only desired can let it go", kind: kinds.Claim, live: letGo, want: true},
		{reason: "an admin's wish counts for as long as it is stored", kind: kinds.Claim, desired: letGo, live: keep, want: true},
	} {
		require.Equal(t, test.want, IsKept(test.kind, metadata(t, test.desired), metadata(t, test.live), test.isGenerated), test.reason)
	}
}

func TestHowAChildIsMarked(t *testing.T) {
	f := siteFamily(t, "namespace: shop")
	for _, test := range []struct {
		reason, child, given string
		isKept               bool
		want                 string
	}{
		{"a near child gets all three", "ConfigMap/shop/a", "", false, siteLabel + siteAnnotation + siteReference},
		{"the operator's own reference is replaced", "ConfigMap/shop/a", olderReference, false, siteLabel + siteAnnotation + siteReference},
		{"its own labels stay", "Service/x/a", "labels: {a: b}", false, "labels: {a: b, d/child-of: uid}, " + siteAnnotation},
		{"the collector would delete a child in another namespace at once", "ConfigMap/x/a", siteReference, false, siteLabel + siteAnnotation},
		{"a cluster-scoped child is far too", "ClusterRole.rbac.authorization.k8s.io//a", "", false, siteLabel + siteAnnotation},
		{"a kept child outlives its owner, whatever builds its metadata", "Secret/shop/a", siteReference, true, siteAnnotation},
		{"a claim that is not kept goes with its owner", "PersistentVolumeClaim/shop/a", "", false, siteLabel + siteAnnotation + siteReference},
	} {
		child, desired := childAt(t, test.child, test.given)
		require.NoError(t, f.CheckDesired(desired), test.reason)
		f.Mark(child, desired, test.isKept)
		_, want := childAt(t, test.child, test.want)
		require.Equal(t, want, desired, test.reason)
	}
	require.ErrorContains(t, f.CheckDesired(metadata(t, otherReference)), "another controller")
	require.True(t, siteFamily(t, "").IsNear(Ref{Namespace: "x"}), "anything may refer to a cluster-scoped owner")
}

func TestWhatAKeptChildLoses(t *testing.T) {
	const (
		marked  = `"annotations":{"d/child-of":"Site.example.com/shop/web"}`
		admins  = "{apiVersion: example.com/v1, kind: Site, name: web, uid: uid}"
		another = "{apiVersion: v1, kind: Pod, name: a, uid: a}"
	)
	for _, test := range []struct{ reason, live, want string }{
		{"it is free already", siteAnnotation, ""},
		{"the label and the reference", siteLabel + siteReference, `{` + marked + `,"labels":{"d/child-of":null},"ownerReferences":null}`},
		{"the reference to an earlier owner of that name", olderReference, `{` + marked + `,"ownerReferences":null}`},
		{"an admin chose a reference that is no controller's", "ownerReferences: [" + admins + "]", ""},
		{
			"another's reference stays", strings.Replace(siteReference, "[", "["+another+", ", 1),
			`{` + marked + `,"ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"a","uid":"a"}]}`,
		},
	} {
		f, live := siteFamily(t, "namespace: shop"), metadata(t, "namespace: shop, "+test.live)
		require.Equal(t, test.want == "", f.IsFree(live), test.reason)
		if test.want == "" {
			continue
		}
		patch, changes := f.Release(live)
		text, err := json.Marshal(patch)
		require.NoError(t, err)
		require.JSONEq(t, test.want, string(text), test.reason)
		require.Len(t, changes, len(patch)-1, test.reason)
	}
}
