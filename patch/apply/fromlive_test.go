package apply_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// connection generates a password unless one is stored, and counts its runs.
func connection(host string, runs *int) patch.CalculateOption {
	return apply.FromLive(func(live, desired *corev1.Secret) error {
		*runs++
		password := cmp.Or(string(live.Data["password"]), fmt.Sprint("generated-", *runs))
		desired.Data = map[string][]byte{"password": []byte(password), "url": []byte(password + "@" + host)}
		live.Data, live.Name = nil, "" // it is a copy
		return nil
	})
}

func TestFromLiveWritesOnlyWhatItMadeOfTheServersObject(t *testing.T) {
	h, given, runs := newHousehold(t), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}, 0
	var result apply.Result
	h.must("Ready", h.one(&result, given, connection("a", &runs)))
	require.False(t, h.isTied(given))
	require.Nil(t, given.Data)
	h.must("Ready", h.one(&result, given, connection("a", &runs)))
	require.Equal(t, "generated-1@a", string(result.Object.(*corev1.Secret).Data["url"]))
	require.Empty(t, h.requests)

	stripped := h.stored(given).(*corev1.Secret)
	stripped.Data = map[string][]byte{"url": stripped.Data["url"]}
	// With managedFields, nothing else makes the call doubt the cache.
	require.NoError(t, json.Unmarshal([]byte(`[{"manager":"a","operation":"Update","fieldsV1":{"f:data":{}}}]`), &stripped.ManagedFields))
	h.cache = interceptor.NewClient(fake.NewClientBuilder().Build(), interceptor.Funcs{
		Get: func(_ context.Context, _ client.WithWatch, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
			stripped.DeepCopyInto(into.(*corev1.Secret))
			return nil
		},
	})
	h.lagging = true
	h.must("Ready", h.one(&result, given, connection("b", &runs)))
	require.Equal(t, "generated-1@b", string(result.Object.(*corev1.Secret).Data["url"]))
}

func TestWhatFromLiveMakesCountsAsDesired(t *testing.T) {
	h := newHousehold(t)
	var result apply.Result
	h.must("Progressing", h.one(&result, job("a"), apply.FromLive(func(_, desired *batchv1.Job) error {
		desired.Annotations, desired.Spec.TTLSecondsAfterFinished = map[string]string{keep: "true"}, ptr.To[int32](1)
		return nil
	})))
	require.False(t, h.isTied(job("a")))
	require.Nil(t, result.Object.(*batchv1.Job).Spec.TTLSecondsAfterFinished)

	waits := apply.FromLive(func(_, _ client.Object) error { return apply.Waiting("no token yet") })
	require.Contains(t, h.must("Progressing", h.one(&result, configMap("b", ""), waits)), "ConfigMap shop/b (no token yet)")
	require.ErrorIs(t, result.NotReady, apply.ErrPending)
	h.has(false, configMap("b", ""))
}

func TestAMisusedFromLiveWritesNothing(t *testing.T) {
	harmless := apply.FromLive(func(_, _ *corev1.ConfigMap) error { return nil })
	for want, option := range map[string]patch.CalculateOption{
		"takes a *v1.Secret, but desired is a *v1.ConfigMap": connection("a", new(int)),
		"is nil": apply.FromLive[*corev1.ConfigMap](nil),
		"changed the name": apply.FromLive(func(_, desired *corev1.ConfigMap) error {
			desired.Name = "b"
			return nil
		}),
		"passed to the call itself": func(current, modified []byte) ([]byte, []byte, error) { return harmless(current, modified) },
	} {
		applier := applierFor(t, func(client.Object) error { panic("a write") })
		_, err := applier.Apply(t.Context(), configMap("a", ""), option)
		require.ErrorContains(t, err, want)
	}
	_, err := patch.CalculatePatch(configMap("a", ""), configMap("a", ""), harmless)
	require.ErrorContains(t, err, "FromLive works only in package apply")
}
