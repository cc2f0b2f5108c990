package apply

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
)

func TestRecreateOnlyFor(t *testing.T) {
	const size = "spec.volumeClaimTemplates[*].spec.resources.requests.storage"
	annotate := func(set *appsv1.StatefulSet) {
		set.Spec.VolumeClaimTemplates[0].Annotations = map[string]string{"a": "a"}
	}
	parallel := func(set *appsv1.StatefulSet) { set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement }
	mutable := func(set *appsv1.StatefulSet) { set.Spec.MinReadySeconds = 5 }
	for _, test := range []struct {
		reason string
		paths  []string
		// also is a change beside that of the size.
		also    func(*appsv1.StatefulSet)
		refused string
	}{
		{"a mutable change goes along", []string{size}, mutable, ""},
		{"a path allows all that is under it", []string{"spec.volumeClaimTemplates"}, annotate, ""},
		{"each change has its path", []string{size, "spec.podManagementPolicy"}, parallel, ""},
		{"another change in the same atomic list", []string{size}, annotate, "spec.volumeClaimTemplates"},
		{"another immutable field", []string{size}, parallel, "spec.podManagementPolicy"},
		{"a mistyped path", []string{"spec.volumeClaimTemplate"}, mutable, "spec.volumeClaimTemplates"},
		{"no path", nil, mutable, "spec.volumeClaimTemplates"},
	} {
		s, desired := running(t), database("2Gi")
		test.also(desired)
		result, err := s.start(t, Config{}).Recreate(t.Context(), desired, RecreateOnlyFor(test.paths...))
		if test.refused == "" {
			require.NoError(t, err, test.reason)
			require.Equal(t, Recreated, result.Action, test.reason)
			continue
		}
		require.ErrorIs(t, err, ErrImmutable, test.reason)
		require.ErrorContains(t, err, "does not allow the change to "+test.refused, test.reason)
		require.Empty(t, s.taken(), test.reason)
	}
}

func TestAMalformedPathFailsBeforeItIsNeeded(t *testing.T) {
	s := newServer()
	_, err := s.start(t, Config{}).Recreate(t.Context(), database("1Gi"), RecreateOnlyFor("spec["))
	require.ErrorContains(t, err, "RecreateOnlyFor")
	require.Empty(t, s.taken())
}
