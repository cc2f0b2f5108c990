package server

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/matcher/revision"
)

// The garbage collector orphans a revision with a strategic patch.
func (c *cluster) testRevisionsCanBePatched(t *testing.T) {
	type script struct {
		Run string `json:"run"`
		ID  int64  `json:"id"`
	}
	spec := &script{"a && b <c >d \u2028", 1<<53 + 1}
	h := revision.History{Owner: c.newOwner(t, c.namespace(t), "owner"), Kind: corev1.SchemeGroupVersion.WithKind("ConfigMap")}
	made, err := revision.New(h, spec, nil)
	require.NoError(t, err)
	require.NoError(t, c.Create(ctx, made))
	for patchType, body := range map[types.PatchType]string{types.MergePatchType: `{"revision":2}`, types.StrategicMergePatchType: `{"revision":3}`} {
		require.NoError(t, c.Patch(ctx, made, client.RawPatch(patchType, []byte(body))), patchType)
	}
	found, err := revision.Find(h, spec, []*appsv1.ControllerRevision{made})
	require.NoError(t, err)
	require.NotNil(t, found)
}
