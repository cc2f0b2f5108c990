package store

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

type indexerFunc func(client.Object, string, client.IndexerFunc) error

func (f indexerFunc) IndexField(_ context.Context, obj client.Object, field string, keys client.IndexerFunc) error {
	return f(obj, field, keys)
}

func TestTheIndexNarrowsAList(t *testing.T) {
	claim := func(name string) *corev1.PersistentVolumeClaim {
		return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
	}
	child := func(name string, controller types.UID) *corev1.ConfigMap {
		refs := []metav1.OwnerReference{{UID: controller, Controller: ptr.To(controller != "")}}
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, OwnerReferences: refs}}
	}
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "my-db", UID: "uid"}}
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*claim("data"), *claim("write-log"), *claim("data")}
	ours := []string{"ours", "data-my-db-0", "write-log-my-db-12"}
	all := append([]string{"theirs", "nobodys", "data-my-db-2-0", "plain"}, ours...)
	for _, test := range []struct {
		reason   string
		hasIndex bool
		answer   error
		want     []string
	}{
		{"only what may be the owner's is looked at", true, nil, ours},
		{"two Appliers share one index", true, errors.New("indexer conflict: map[field:x:{}]"), ours},
		{"a kind that is not served yet goes without", false, &meta.NoKindMatchError{}, all},
		{"a client that does not read from that cache lists all", false, nil, all},
	} {
		builder := fake.NewClientBuilder().WithObjects(child("ours", "uid"), child("theirs", "other"), child("nobodys", ""),
			claim("data-my-db-0"), claim("write-log-my-db-12"), claim("data-my-db-2-0"), claim("plain"))
		s := New(fake.NewClientBuilder().Build(), nil, "test", time.Now)
		for _, like := range []client.Object{new(corev1.ConfigMap), new(corev1.PersistentVolumeClaim)} {
			require.NoError(t, s.Index(t.Context(), indexerFunc(func(obj client.Object, field string, keys client.IndexerFunc) error {
				if test.hasIndex {
					builder.WithIndex(obj, field, keys)
				}
				return test.answer
			}), like), test.reason)
		}
		s.client = builder.Build()
		var seen []string
		note := func(obj client.Object) bool {
			seen = append(seen, obj.GetName())
			return true
		}
		children, err := s.ChildrenOf(t.Context(), set, new(corev1.ConfigMap), nil, note)
		require.NoError(t, err, test.reason)
		claims, err := s.ClaimsOf(t.Context(), set, note)
		require.NoError(t, err, test.reason)
		require.ElementsMatch(t, test.want, seen, test.reason)
		require.Len(t, append(children, claims...), len(test.want), test.reason)
	}
}
