package apply

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/patch"
)

func TestRememberingAQuietVersionChangesNoAnswer(t *testing.T) {
	source, clients := randobj.New(1), []client.Client{withUIDs(""), withUIDs("")}
	remembering, _ := timed(t, clients[0], Config{})
	plain, _ := timed(t, clients[1], Config{})
	data, hits := map[string]string{}, 0
	for range 3000 {
		key, value := randobj.Pick(source, "a", "b"), randobj.Pick(source, "", "1", "2")
		var opts []patch.CalculateOption
		switch event := source.IntN(16); event {
		case 0:
			data[key] = value
		case 1:
			delete(data, key)
		case 2:
			opts = append(opts, patch.IgnorePaths("data."+key))
			data[key] = value
		case 5, 6:
			opts = append(opts, patch.IgnorePaths("data."+key))
		case 7:
			opts = append(opts, patch.ExclusivePaths("data."+key))
		case 3, 4:
			for _, c := range clients {
				err := c.Patch(t.Context(), settings(nil), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"data":{%q:%q}}`, key, value)))
				if event == 4 {
					err = c.Delete(t.Context(), settings(nil))
				}
				require.NoError(t, client.IgnoreNotFound(err))
			}
		}
		before := maps.Clone(plain.quiet.recent)
		clear(plain.quiet.recent)
		require.Equal(t, mustApply(t, plain, settings(data), opts...), mustApply(t, remembering, settings(data), opts...))
		if len(before) > 0 && maps.Equal(before, plain.quiet.recent) {
			hits++
		}
	}
	require.Greater(t, hits, 500)
}

func TestAGeneratedPasswordChangesNoRememberedAnswer(t *testing.T) {
	source, clients := randobj.New(1), []*server{newServer(), newServer()}
	remembering, _ := timed(t, clients[0], Config{})
	plain, _ := timed(t, clients[1], Config{})
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "a"}, Data: map[string][]byte{}}
	hits := 0
	for step := range 600 {
		secret.Data["password"] = fmt.Append(nil, step)
		switch source.IntN(12) {
		case 0:
			secret.Data["user"] = fmt.Append(nil, step)
		case 1:
			secret.Data["password"] = []byte{}
		case 2:
			edit := randobj.Pick(source, `{"data":{"password":null}}`, `{"data":{"password":""}}`, `{"data":{"user":null}}`)
			for _, c := range clients {
				require.NoError(t, client.IgnoreNotFound(c.Patch(t.Context(), secret.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(edit)))))
			}
		}
		once, before := patch.SetOnce("data.password"), maps.Clone(plain.quiet.recent)
		clear(plain.quiet.recent)
		want, got := mustApply(t, plain, secret, once), mustApply(t, remembering, secret, once)
		require.Equal(t, want.Action, got.Action)
		require.Equal(t, want.Changes, got.Changes)
		if len(before) > 0 && maps.Equal(before, plain.quiet.recent) {
			hits++
		}
	}
	require.Greater(t, hits, 100)
}

func TestAUsersOwnOptionRunsOnEveryCall(t *testing.T) {
	a, _ := timed(t, withUIDs(""), Config{})
	hides := true
	option := func(current, modified []byte) ([]byte, []byte, error) {
		if hides {
			return patch.IgnorePaths("data")(current, modified)
		}
		return current, modified, nil
	}
	mustApply(t, a, settings(map[string]string{"a": "1"}))
	require.Equal(t, Unchanged, mustApply(t, a, settings(map[string]string{"a": "2"}), option).Action)
	hides = false
	require.Equal(t, Patched, mustApply(t, a, settings(map[string]string{"a": "2"}), option).Action)
}
