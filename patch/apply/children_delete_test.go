package apply

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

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
