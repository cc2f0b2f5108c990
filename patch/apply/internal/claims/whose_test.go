package claims

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
)

func TestWhoseASetIs(t *testing.T) {
	set := func(metadata, app string) (set *appsv1.StatefulSet) {
		text := "{metadata: {" + metadata + "}, spec: {selector: {matchLabels: {app: " + app + "}}}}"
		require.NoError(t, yaml.UnmarshalStrict([]byte(text), &set))
		return set
	}
	controller := func(ref string) string { return "ownerReferences: [{controller: true, kind: Site, " + ref + "}]," }
	ours, annotated := controller("apiVersion: a/v1, name: a, uid: new"), "annotations: {key: '{}'}"
	for _, test := range []struct {
		reason        string
		desired, live *appsv1.StatefulSet
		want          error
	}{
		{"there is none", set(ours, "a"), nil, nil},
		{"it has our controller", set(ours, "a"), set(ours, "b"), nil},
		{"which was restored", set(ours, "a"), set(controller("apiVersion: a/v2, name: a, uid: old"), "a"), nil},
		{"it has another", set(ours, "a"), set(controller("apiVersion: a/v1, name: b")+annotated, "a"), decide.ErrOwned},
		{"of another group", set(ours, "a"), set(controller("apiVersion: b/v1, name: a"), "a"), decide.ErrOwned},
		{"it was orphaned", set(ours, "a"), set(annotated, "a"), nil},
		{"desired names no controller", set("", "a"), set(ours+annotated, "a"), nil},
		{"we never wrote it", set(ours, "a"), set("", "a"), decide.ErrOwned},
		{"another operator uses the same key", set("", "a"), set(annotated, "b"), decide.ErrOwned},
	} {
		require.ErrorIs(t, CheckIsOurs(test.desired, test.live, "key"), test.want, test.reason)
	}
}

func TestAClaimThatAReplicaUsesIsTheSetsWhateverItsLabels(t *testing.T) {
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: "data-db-2", Labels: map[string]string{"app": "restored"}},
	}
	rules := claimsOf(t, "replicas: 9,")
	require.True(t, rules.MayNeedWrite(claim))
	require.True(t, rules.WritesFor(claim).IsEmpty(), "there is no live set, and desired's replicas prove nothing")
	for live, want := range map[string]bool{
		"replicas: 3,": true, "replicas: 2,": false, "ordinals: {start: 2},": true, "ordinals: {start: 3},": false,
	} {
		rules.Live = claimsOf(t, live).Set
		require.Equal(t, want, len(rules.WritesFor(claim).Size) > 0, live)
	}
}
