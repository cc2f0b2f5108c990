package apply_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// This gives the race detector what it would otherwise see only beside a server: calls that share all that is remembered of one object.
func TestManyGoroutinesApplyOneObject(t *testing.T) {
	c := fake.NewClientBuilder().Build()
	applier, err := apply.New(c)
	require.NoError(t, err)
	desired := func(value string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a", Namespace: "b", UID: "u"}, Data: map[string]string{"key": value}}
	}
	var group sync.WaitGroup
	for worker := range 4 {
		group.Add(1)
		go func() {
			defer group.Done()
			for step := range 100 {
				if step%25 == worker {
					assert.NoError(t, client.IgnoreNotFound(c.Delete(t.Context(), desired(""))))
				}
				_, err := applier.Apply(t.Context(), desired(fmt.Sprint((worker+step/2)%3)))
				lostEveryRetry := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
				assert.True(t, err == nil || lostEveryRetry, err)
			}
		}()
	}
	group.Wait()

	_, err = applier.Apply(t.Context(), desired("last"))
	require.NoError(t, err)
	stored := desired("")
	require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(stored), stored))
	require.Equal(t, "last", stored.Data["key"])
}
