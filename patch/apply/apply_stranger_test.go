package apply

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAStrangersObjectIsNeitherGivenAnOwnerNorRecreated(t *testing.T) {
	s := newServer()
	require.NoError(t, s.Create(t.Context(), database("1Gi")))
	s.taken()
	a, _ := timed(t, s, Config{})
	owned := database("1Gi")
	owned.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "site", UID: "site"}}
	_, err := a.Apply(t.Context(), owned)
	require.ErrorIs(t, err, ErrOwned)
	_, err = a.Recreate(t.Context(), database("2Gi"))
	require.ErrorIs(t, err, ErrOwned)
	require.Empty(t, s.taken())
	require.Equal(t, Patched, mustApply(t, a, database("1Gi")).Action, "without an owner nothing will delete it")
}
