package oracle

import (
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	featuretesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/objectmatcher/objectmatcher/integration/internal/kinds"
	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/patch"
)

// losses lists the rewrites that are meant to show, because the server stores something else
// than was asked for. Each key matches a kind and a path without its list items.
var losses = map[string]string{
	`PersistentVolumeClaim spec.dataSource$`: "a source of an unknown kind is dropped, and the volume starts empty",
	`Node spec.configSource`:                 "the feature is gone",
	`Node spec.podCIDRs`:                     "podCIDR wins when the two disagree",

	`(Deployment|DaemonSet) spec.\w+.rollingUpdate.max`: "under another strategy, half of rollingUpdate is completed with a 0; only an exclusive path shows it",
}

var listItems = regexp.MustCompile(`\[[^"\]][^\]]*\]`)

// asCreated returns what the server stores for obj, validation and admission aside. It is nil if obj cannot be converted.
func asCreated(t *testing.T, gvk schema.GroupVersionKind, obj runtime.Object) runtime.Object {
	obj = obj.DeepCopyObject()
	obj.(metav1.Object).SetUID("given by the server")
	legacyscheme.Scheme.Default(obj)
	internal, err := legacyscheme.Scheme.ConvertToVersion(obj, schema.GroupVersion{Group: gvk.Group, Version: runtime.APIVersionInternal})
	if err != nil {
		return nil
	}
	ctx := request.WithRequestInfo(request.WithUser(t.Context(), &user.DefaultInfo{Name: "someone"}), &request.RequestInfo{APIGroup: gvk.Group, APIVersion: gvk.Version})
	strategies[gvk.Kind].PrepareForCreate(ctx, internal)
	strategies[gvk.Kind].Canonicalize(internal)
	stored, err := legacyscheme.Scheme.ConvertToVersion(internal, gvk.GroupVersion())
	require.NoError(t, err)
	legacyscheme.Scheme.Default(stored) // as on every read
	return stored
}

// A rewrite by conversion or by a create strategy fails this test, until it is a row of
// internal/schema/rules.go or of losses. So does a default that the tables lack, since
// with every path exclusive it would be drift.
func TestWhatTheServerRewritesIsQuiet(t *testing.T) {
	// A closed gate drops a field, which is a loss, and would hide that field's rewrites.
	featuretesting.SetFeatureGatesDuringTest(t, utilfeature.DefaultFeatureGate, featuretesting.FeatureOverrides{"AllAlpha": true, "AllBeta": true})
	exclusive, err := patch.New(patch.WithExclusivePaths("[*]"))
	require.NoError(t, err)
	shown := map[string]string{}
	for _, gvk := range kinds.Stable() {
		if slices.Contains(neverStored, gvk.Kind) {
			continue
		}
		require.Contains(t, strategies, gvk.Kind)
		source, compared := randobj.New(1), 0
		for range 200 {
			desired, err := kinds.Scheme.New(gvk)
			require.NoError(t, err)
			source.Density = randobj.Pick(source, 0.3, 0.6, 0.9)
			source.Fill(desired)
			desired.(metav1.Object).SetName("name")
			sent := desired.DeepCopyObject()
			require.NoError(t, patch.SetLastAppliedAnnotation(sent))
			live := asCreated(t, gvk, sent)
			if live == nil {
				continue
			}
			compared++
			result, err := exclusive.Calculate(live, desired)
			require.NoError(t, err)
			for _, change := range result.Changes() {
				shown[gvk.Kind+" "+listItems.ReplaceAllString(change.Path, "")] = change.String()
			}
		}
		require.Greater(t, compared, 20, "%s", gvk)
	}
	for pattern := range losses {
		before, isLoss := len(shown), regexp.MustCompile("^(?:"+pattern+")").MatchString
		maps.DeleteFunc(shown, func(place, _ string) bool { return isLoss(place) })
		assert.Less(t, len(shown), before, "this loss no longer happens: %s", pattern)
	}
	for _, place := range slices.Sorted(maps.Keys(shown)) {
		t.Errorf("%s, as in %.600s", place, shown[place])
	}
}
