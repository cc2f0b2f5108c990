package children

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

func TestWhenFarChildrenOutliveTheOwner(t *testing.T) {
	require.True(t, siteFamily(t, "finalizers: [orphan]").AsksToOrphan())
	f := siteFamily(t, "finalizers: [foregroundDeletion], annotations: {d/witness: uid}")
	require.False(t, f.AsksToOrphan())
	require.True(t, f.HasWitness(f.Listing()))
	require.False(t, f.HasWitness(Listing{Witness: "older"}), "the owner was restored")
	require.False(t, f.WasOrphaned(f.Witness()), "a background delete leaves it as it is")
	require.False(t, f.WasOrphaned(nil), "a foreground delete takes it")
	require.True(t, f.WasOrphaned(metadata(t, "")), "the collector was first")
}

func TestEachOwnerAndDomainHasItsOwnWitness(t *testing.T) {
	name := func(domain, uid string) string {
		return NewFamily(domain, "applied", schema.GroupVersionKind{}, metadata(t, "uid: "+uid)).Witness().GetName()
	}
	require.Equal(t, "objectmatcher-witness-18e9a46ad81905a10cb8", name("d", "a"), "clusters hold this name, so it may never change")
	require.NotEqual(t, name("d", "a"), name("d", "b"))
	require.NotEqual(t, name("d", "a"), name("e", "a"))
}

func TestTheListOfFarChildren(t *testing.T) {
	for _, test := range []struct {
		reason, finalizers, list string
		// want is the patch, or empty for none.
		want string
	}{
		{"an owner without far children is not written", "[a]", "", ""},
		{"nor is one whose list is right", "[d/children, a]", `["Node//a"]`, ""},
		{"the finalizer comes back", "[a]", `["Node//a"]`, `{finalizers: [a, d/children], annotations: {d/children: '["Node//a"]', d/witness: null}}`},
		{"and goes with the last entry", "[a, d/children]", "{", "{finalizers: [a], annotations: {d/children: null, d/witness: null}}"},
		{
			"the list is sorted, and holds only what can be far", "[d/children]",
			`["Secret/x/b","Node//a","Node//a","Namespace//a","Secret/shop/near","a/b","Node//"]`,
			`{finalizers: [d/children], annotations: {d/children: '["Node//a","Secret/x/b"]', d/witness: null}}`,
		},
	} {
		f := siteFamily(t, "namespace: shop, finalizers: "+test.finalizers+", annotations: {d/children: '"+test.list+"'}")
		wanted := f.Listing().For(f.ParseFarList(test.list))
		require.Equal(t, test.want == "", wanted == f.Listing(), test.reason)
		if test.want != "" {
			got, err := yaml.Marshal(f.Patch(wanted))
			require.NoError(t, err)
			require.YAMLEq(t, test.want, string(got), test.reason)
		}
	}
	f := siteFamily(t, "annotations: {unsaved: a, d/children: old, d/witness: uid}")
	f.NoteListing(metadata(t, "resourceVersion: '2', finalizers: [a], labels: {a: b}"))
	require.Equal(t, metadata(t, "name: web, uid: uid, resourceVersion: '2', finalizers: [a], annotations: {unsaved: a}"), f.Owner)
}

func TestTheListHasALimit(t *testing.T) {
	full := FarList{}
	for i := range MostFarChildren {
		full[Ref{Name: fmt.Sprint(i)}] = true
	}
	_, err := full.With(Ref{Name: "0"})
	require.NoError(t, err)
	_, err = full.With(Ref{Name: "more"})
	require.ErrorContains(t, err, "1000 far children")
}
