//nolint:staticcheck // this is code for the older library, deprecated names and all
package server

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
)

// auditing is a patcher as users of k8s-objectmatcher wrote them.
type auditing struct {
	*patch.K8sStrategicMergePatcher
	*patch.BaseJSONMergePatcher
	calls int
}

func (a *auditing) CreateThreeWayMergePatch(original, modified, current []byte, dataStruct any) ([]byte, error) {
	a.calls++
	return a.K8sStrategicMergePatcher.CreateThreeWayMergePatch(original, modified, current, dataStruct)
}

func (a *auditing) CreateThreeWayJSONMergePatch(original, modified, current []byte) ([]byte, error) {
	a.calls++
	return a.BaseJSONMergePatcher.CreateThreeWayJSONMergePatch(original, modified, current)
}

func ignoreReplicas(current, modified []byte) (_, _ []byte, err error) {
	drop := func(text []byte) ([]byte, error) {
		_, object, err := patch.DeleteNullInJson(text)
		if err != nil {
			return nil, err
		}
		delete(object["spec"].(map[string]any), "replicas")
		return json.Marshal(object)
	}
	if current, err = drop(current); err == nil {
		modified, err = drop(modified)
	}
	return current, modified, err
}

func TestAProgramInTheOlderLibrarysStyleConverges(t *testing.T) {
	c := start(t)
	for _, form := range forms {
		annotator, namespace := patch.NewAnnotator("example.com/last-applied"), c.namespace(t)
		own := &auditing{K8sStrategicMergePatcher: &patch.K8sStrategicMergePatcher{}, BaseJSONMergePatcher: &patch.BaseJSONMergePatcher{}}
		maker := patch.NewPatchMaker(annotator, own, own)
		app := func(image, more string) client.Object {
			u := workload(t, namespace, image, more)
			u.Object["spec"].(map[string]any)["replicas"] = int64(1)
			return inForm(t, form, u)
		}
		updates := func(image, more string) (count int) {
			for range 5 {
				modified := app(image, more)
				current := c.read(t, modified)
				result, err := maker.Calculate(current, modified, patch.IgnoreStatusFields(), ignoreReplicas)
				require.NoError(t, err)
				if !result.IsEmpty() {
					count++
					require.NoError(t, annotator.SetLastAppliedAnnotation(modified))
					modified.SetResourceVersion(current.GetResourceVersion())
					require.NoError(t, c.Update(ctx, modified))
				}
			}
			return count
		}
		const more = "env: [{name: A, value: a}], ports: [{containerPort: 80}]"
		created := app("app:1", more)
		require.NoError(t, annotator.SetLastAppliedAnnotation(created))
		require.NoError(t, c.Create(ctx, created))
		c.edit(t, created, "replace", "/spec/replicas", "4")
		require.Equal(t, []int{0, 1, 1}, []int{updates("app:1", more), updates("app:2", more), updates("app:2", "")})
		require.Equal(t, 15, own.calls)
	}
}
