package apply

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These tests give a call a cache that is behind.

func TestAPassSparesWhatWasKeptSinceItWasListed(t *testing.T) {
	s, child := newServer(), settings(nil)
	owner := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "owner"}}
	require.NoError(t, s.Create(t.Context(), owner))
	reconcile := func(c client.Client, wanted ...client.Object) {
		a, _ := timed(t, c, Config{})
		children := Children{Applier: a, Domain: "example.com", Kinds: []client.Object{new(corev1.ConfigMap)}}
		_, err := children.Reconcile(t.Context(), owner, func(pass *Pass) (bool, error) {
			for _, desired := range wanted {
				pass.Apply(t.Context(), desired)
			}
			return true, nil
		})
		require.NoError(t, err)
	}
	reconcile(s, child)
	s.taken()
	reconcile(listedBefore(t, s, new(corev1.ConfigMapList), child, `{"metadata":{"annotations":{"objectmatcher/keep":"true"}}}`))
	require.Equal(t, []string{"delete ConfigMap"}, s.taken())
	require.NoError(t, s.Get(t.Context(), client.ObjectKeyFromObject(child), child), "the delete met a conflict")
}

func TestAClaimThatAnAdminHasJustGrownDoesNotShrink(t *testing.T) {
	s := withClaim(t)
	a := s.start(t, Config{})
	s.editClaim(t, `{"spec":{"resources":{"requests":{"storage":"5Gi"}}}}`)
	results, err := a.GrowClaims(t.Context(), database("2Gi"))
	require.NoError(t, err)
	require.Empty(t, results)
}

func TestOnlyTheVersionThatWasRefusedIsReplaced(t *testing.T) {
	s := running(t)
	s.edit(t, `{"metadata":{"managedFields":[{"manager":"a","operation":"Update","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{"f:replicas":{}}}}]}}`) // or the cache is doubted anyway
	a := s.start(t, Config{})
	s.edit(t, `{"spec":{"volumeClaimTemplates":[{"metadata":{"name":"data"},"spec":{"resources":{"requests":{"storage":"2Gi"}}}}]}}`)
	mustKeepAll(t, a, database("2Gi"), Unchanged)
	require.Empty(t, s.taken())
}

func TestACacheThatStripsManagedFieldsDoesNotUndoAnAdminsTuning(t *testing.T) {
	s := withClaim(t)
	s.editClaim(t, `{"metadata":{"labels":{"example.com/tier":"tuned"},"managedFields":[{"manager":"admin",
		"operation":"Update","fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"f:labels":{"f:example.com/tier":{}}}}}]}}`)
	s.stripsManagedFields = true
	results, err := s.start(t, Config{}).GrowClaims(t.Context(), labelled("1Gi"))
	require.NoError(t, err)
	require.Empty(t, results)
	require.Empty(t, s.taken())
}
