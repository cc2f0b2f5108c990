package apply

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// These tests give a call a cache that is behind.

func TestPruneSparesWhatWasKeptSinceItWasListed(t *testing.T) {
	s, owner, child := newServer(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "owner"}}, settings(nil)
	child.OwnerReferences = []metav1.OwnerReference{{UID: "owner", Controller: ptr.To(true)}}
	a, _ := timed(t, s, Config{})
	mustApply(t, a, child)
	a, _ = timed(t, listedBefore(t, s, new(corev1.ConfigMapList), child, `{"metadata":{"annotations":{"objectmatcher/keep":"true"}}}`), Config{})
	deleted, err := a.Prune(t.Context(), owner, nil, new(corev1.ConfigMap))
	require.NoError(t, err)
	require.Empty(t, deleted)
	require.Equal(t, []string{"create ConfigMap", "delete ConfigMap"}, s.taken(), "the delete met a conflict")
}

func TestAClaimThatAnAdminHasJustGrownDoesNotShrink(t *testing.T) {
	s, claim := withClaim(t), &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "data-db-0"}}
	a, _ := timed(t, listedBefore(t, s, new(corev1.PersistentVolumeClaimList), claim, `{"spec":{"resources":{"requests":{"storage":"5Gi"}}}}`), Config{})
	results, err := a.GrowClaims(t.Context(), database("2Gi"))
	require.NoError(t, err)
	require.Empty(t, results)
}

func TestOnlyTheVersionThatWasRefusedIsReplaced(t *testing.T) {
	s := running(t)
	s.edit(t, `{"metadata":{"managedFields":[{"manager":"a","operation":"Update","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{"f:replicas":{}}}}]}}`) // or the cache is doubted anyway
	a, _ := timed(t, staleGet(t, s), Config{Reader: s})
	s.edit(t, `{"spec":{"volumeClaimTemplates":[{"metadata":{"name":"data"},"spec":{"resources":{"requests":{"storage":"2Gi"}}}}]}}`)
	mustKeepAll(t, a, database("2Gi"), Unchanged)
	require.Empty(t, s.taken())
}
