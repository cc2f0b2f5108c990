package server

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
)

// A Service has no generation, so only managedFields show that it was written.
const finalizedService = `{apiVersion: v1, kind: Service, metadata: {name: web, namespace: %s, finalizers: [example.com/wait]},
  spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}}`

func mergePatch(body string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(body)) }

func TestAnOlderWatchPredicateSeesRealEvents(t *testing.T) {
	c := start(t)
	for _, form := range forms {
		service := inForm(t, form, object(t, finalizedService, c.namespace(t)))
		_, err := c.createAnnotated(t, service)
		require.NoError(t, err)
		event := func(write func(client.Object) error, opts ...patch.CalculateOption) (paths []string) {
			before := c.read(t, service)
			require.NoError(t, write(c.read(t, service)))
			after := c.read(t, service)
			before.SetResourceVersion(after.GetResourceVersion())
			result, err := patch.DefaultPatchMaker.Calculate(before, after, opts...)
			require.NoError(t, err)
			for _, change := range result.Changes() {
				paths = append(paths, change.Path)
			}
			return paths
		}
		admin := func(body string) func(client.Object) error {
			return func(obj client.Object) error { return c.Patch(ctx, obj, mergePatch(body), client.FieldOwner("admin")) }
		}
		balancer := func(ip string) func(client.Object) error {
			return func(obj client.Object) error {
				return c.Status().Patch(ctx, obj, mergePatch(`{"status":{"loadBalancer":{"ingress":[{"ip":"`+ip+`"}]}}}`))
			}
		}
		require.Empty(t, event(admin(`{}`)), form)
		require.Equal(t, []string{"metadata.labels.tier"}, event(admin(`{"metadata":{"labels":{"tier":"a"}}}`)), form)
		require.Equal(t, []string{"metadata.labels.tier"}, event(admin(`{"metadata":{"labels":{"tier":null}}}`)), "%s: we never set it", form)
		// The selector is owned whole, so within one second the later of these leaves managedFields as they are.
		require.Equal(t, []string{"spec.selector.tier"}, event(admin(`{"spec":{"selector":{"tier":"a"}}}`)), form)
		require.Equal(t, []string{"spec.selector.app"}, event(admin(`{"spec":{"selector":{"app":null}}}`)), "%s: we set it", form)
		require.Empty(t, event(balancer("192.0.2.1"), patch.IgnoreStatusFields()), form)
		require.Equal(t, []string{"status.loadBalancer.ingress"}, event(balancer("192.0.2.2")), form)
		require.Contains(t, event(func(obj client.Object) error { return c.Delete(ctx, obj) }), "metadata.deletionTimestamp", form)
	}
}

func TestOlderCodeLeavesAnUnannotatedTemplateAlone(t *testing.T) {
	c := start(t)
	for _, form := range forms {
		desired := workload(t, c.namespace(t), "app:1", "")
		require.NoError(t, c.Create(ctx, desired.DeepCopy()))
		require.NoError(t, unstructured.SetNestedField(desired.Object, "", "spec", "template", "metadata", "labels", "tier"))
		wanted := inForm(t, form, desired)
		result, err := patch.DefaultPatchMaker.Calculate(c.read(t, wanted), wanted)
		require.NoError(t, err)
		require.True(t, result.IsEmpty() && result.AnnotationStale, "%s: %v", form, result.Changes())

		body, err := result.Request()
		require.NoError(t, err)
		require.NoError(t, c.Patch(ctx, desired, client.RawPatch(result.Type, body)))
		result, err = patch.DefaultPatchMaker.Calculate(c.read(t, wanted), wanted)
		require.NoError(t, err)
		require.True(t, result.RestartsPods(), "%s: it ships once the object has our annotation", form)
	}
}

// That is why the migration page says to refresh a stale annotation with Request or Into alone.
func TestOnlyAnUpdateOfDesiredUndoesAnEarlierRestart(t *testing.T) {
	c := start(t)
	const restartedAt = "/spec/template/metadata/annotations/restartedAt"
	desired := workload(t, c.namespace(t), "app:1", "")
	require.NoError(t, c.Create(ctx, desired.DeepCopy()))
	restart := mergePatch(`{"spec":{"template":{"metadata":{"annotations":{"restartedAt":"noon"}}}}}`)
	require.NoError(t, c.Patch(ctx, desired.DeepCopy(), restart, client.FieldOwner("kubectl-rollout")))
	for _, way := range []string{"request", "into"} {
		result, err := patch.DefaultPatchMaker.Calculate(c.read(t, desired), desired)
		require.NoError(t, err)
		writers[way](t, c, result, desired.DeepCopy())
		require.Equal(t, "noon", at(c.read(t, desired), restartedAt), way)
	}
	require.NoError(t, c.Update(ctx, desired.DeepCopy()))
	require.Nil(t, at(c.read(t, desired), restartedAt))
}
