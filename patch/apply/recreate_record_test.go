package apply

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func TestApplyGoesOnFromARecreateThatWasCutOff(t *testing.T) {
	s := cutShort(t, database("2Gi"))
	result := mustApply(t, s.start(t, Config{}), database("2Gi"))
	require.EqualValues(t, 7, *result.Object.(*appsv1.StatefulSet).Spec.Replicas)
	require.Equal(t, []string{"create StatefulSet", "delete ControllerRevision"}, s.taken())
}

func TestApplyLooksForARecordOnlyWhenItCreatesAWorkload(t *testing.T) {
	s := newServer()
	s.fail["get ControllerRevision"] = errForbidden
	a := s.start(t, Config{})
	for _, want := range []Action{Created, Unchanged} {
		for _, desired := range []client.Object{balancer("a"), database("1Gi"), frontEnd("a")} {
			require.Equal(t, want, mustApply(t, a, desired).Action)
		}
		s.sync(t)
	}
	require.Equal(t, []string{"get ControllerRevision", "get ControllerRevision"}, s.reads)
}

func TestNoSetIsCreatedWhileItsRecordMayExist(t *testing.T) {
	s := cutShort(t, database("2Gi"))
	s.fail["get ControllerRevision"] = io.EOF
	_, err := s.start(t, Config{}).Apply(t.Context(), database("2Gi"))
	require.ErrorIs(t, err, io.EOF)
	s.fail["get ControllerRevision"] = errForbidden
	_, err = s.start(t, Config{}).Recreate(t.Context(), database("2Gi"))
	require.ErrorContains(t, err, "needs get, create and delete on controllerrevisions")
	require.Empty(t, s.taken())
}

// frontEnd is a Deployment with the name of the set of database.
func frontEnd(app string) *appsv1.Deployment {
	deployment := &appsv1.Deployment{ObjectMeta: database("1Gi").ObjectMeta}
	deployment.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
	return deployment
}

func TestADeploymentKeepsItsSize(t *testing.T) {
	for _, test := range []struct {
		reason, forbidden string
		restarts          bool
	}{
		{reason: "its record outlives the process", restarts: true},
		{reason: "memory stands in for a record that cannot be written", forbidden: "create"},
		{reason: "and for one that cannot be read", forbidden: "get"},
		{reason: "one that cannot be deleted is not tried for ever", forbidden: "delete"},
	} {
		s := cutShort(t, database("2Gi")) // whose record is not the Deployment's
		s.fail[test.forbidden+" ControllerRevision"] = errForbidden
		a := s.start(t, Config{})
		require.Equal(t, Created, mustApply(t, a, frontEnd("a")).Action, test.reason)
		scale := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":4}}`))
		require.NoError(t, s.Patch(t.Context(), frontEnd("a"), scale))
		s.fail["create Deployment"] = io.EOF
		_, err := a.Recreate(t.Context(), frontEnd("b"))
		require.ErrorContains(t, err, "deleted, but not created", test.reason)
		delete(s.fail, "create Deployment")
		if test.restarts {
			a = s.start(t, Config{})
		}
		result := mustApply(t, a, frontEnd("b"))
		require.EqualValues(t, 4, *result.Object.(*appsv1.Deployment).Spec.Replicas, test.reason)
		s.taken()
		mustApply(t, a, frontEnd("b"))
		require.Empty(t, s.taken(), test.reason)
	}
}

func TestTheRecordOfAProcessThatWasFasterStays(t *testing.T) {
	s, overtaken := running(t), false
	slow := interceptor.NewClient(s, interceptor.Funcs{
		Create: func(ctx context.Context, _ client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			if !overtaken && obj.GetObjectKind().GroupVersionKind().Kind == "ControllerRevision" {
				overtaken = true
				s.edit(t, `{"spec":{"replicas":9}}`)
				s.fail["create StatefulSet"] = io.EOF
				_, err := s.start(t, Config{}).Recreate(ctx, database("2Gi"))
				require.ErrorIs(t, err, io.EOF)
				clear(s.fail)
			}
			return s.Create(ctx, obj, opts...)
		},
	})
	a, _ := timed(t, slow, Config{})
	result, err := a.Recreate(t.Context(), database("2Gi"))
	require.NoError(t, err)
	require.EqualValues(t, 9, *result.Object.(*appsv1.StatefulSet).Spec.Replicas)
}

func TestAPreviewOfAResumedRecreateRemembersNothing(t *testing.T) {
	s := cutShort(t, database("2Gi"))
	preview, _ := timed(t, client.NewDryRunClient(s), Config{Reader: uncached{s}})
	mustKeepAll(t, preview, database("2Gi"), Recreated)
	require.Empty(t, s.taken())
	mustKeepAll(t, s.start(t, Config{}), database("2Gi"), Recreated)
	s.reads = nil
	mustKeepAll(t, preview, database("2Gi"), Unchanged)
	require.NotContains(t, s.reads, "get ControllerRevision")
}

func TestARecordThatTheCacheDoesNotShowYetIsFound(t *testing.T) {
	s := cutShort(t, database("2Gi"))
	a := s.start(t, Config{})
	s.cache = newFake()
	mustKeepAll(t, a, database("2Gi"), Recreated)
}
