package server

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/pkg/controller/deployment"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// restartRecipe is one of those in docs/operators.md.
type restartRecipe func(desired client.Object, restartsAllowed bool) (restartWaits bool, err error)

func holdWithApply(applier *apply.Applier) restartRecipe {
	return func(desired client.Object, restartsAllowed bool) (bool, error) {
		var hold []patch.CalculateOption
		if !restartsAllowed {
			hold = append(hold, patch.IgnorePaths("spec.template"))
		}
		result, err := applier.Apply(ctx, desired, hold...)
		if err != nil {
			return false, err
		}
		rest, err := patch.CalculatePatch(result.Object, desired)
		return err == nil && !restartsAllowed && rest.RestartsPods(), err
	}
}

func (c *cluster) holdWithCalculatePatch(t *testing.T) restartRecipe {
	return func(desired client.Object, restartsAllowed bool) (bool, error) {
		live := c.read(t, desired)
		result, err := patch.CalculatePatch(live, desired)
		require.NoError(t, err)
		waits := result.RestartsPods() && !restartsAllowed
		if waits {
			result, err = patch.CalculatePatch(live, desired, patch.IgnorePaths("spec.template"))
			require.NoError(t, err)
		}
		if result.IsEmpty() && !result.AnnotationStale {
			return waits, nil
		}
		body, err := result.Request()
		require.NoError(t, err)
		return waits, c.Patch(ctx, live, client.RawPatch(result.Type, body))
	}
}

func TestRestartsWaitUntilTheyAreAllowed(t *testing.T) {
	c := start(t)
	runControllers(t, c.config, func(clientset kubernetes.Interface, factory informers.SharedInformerFactory) []func(context.Context) {
		apps := factory.Apps().V1()
		controller, err := deployment.NewDeploymentController(t.Context(), apps.Deployments(), apps.ReplicaSets(), factory.Core().V1().Pods(), clientset)
		require.NoError(t, err)
		return []func(context.Context){func(ctx context.Context) { controller.Run(ctx, 1) }}
	})
	applier := c.reconciler(t, nil).Applier
	preview, err := apply.New(client.NewDryRunClient(c.Client))
	require.NoError(t, err)
	for name, recipe := range map[string]restartRecipe{"Apply": holdWithApply(applier), "CalculatePatch": c.holdWithCalculatePatch(t)} {
		for _, form := range forms {
			t.Run(name+"/"+form, func(t *testing.T) {
				namespace := c.namespace(t)
				earlier, later := workload(t, namespace, "app:1", "env: [{name: OLD, value: x}]"), workload(t, namespace, "app:2", "")
				later.Object["spec"].(map[string]any)["replicas"] = int64(3)
				_, err := applier.Apply(ctx, inForm(t, form, earlier))
				require.NoError(t, err)

				reconcile := func(restartsAllowed bool, wantSets int) *appsv1.Deployment {
					var waits bool
					eventually(t, "a write between those of the controller", func() bool {
						waits, err = recipe(inForm(t, form, later), restartsAllowed)
						return err == nil
					})
					require.Equal(t, !restartsAllowed, waits)
					live := inForm(t, "typed", later).(*appsv1.Deployment)
					eventually(t, "the controller", func() bool {
						live = c.read(t, live).(*appsv1.Deployment)
						return live.Status.ObservedGeneration == live.Generation
					})
					var sets appsv1.ReplicaSetList
					require.NoError(t, c.List(ctx, &sets, client.InNamespace(namespace)))
					require.Len(t, sets.Items, wantSets)
					return live
				}
				held := reconcile(false, 1)
				require.EqualValues(t, 3, *held.Spec.Replicas, "all else goes through")
				require.Equal(t, held.Generation, reconcile(false, 1).Generation, "the hold is quiet")

				would, err := preview.Apply(ctx, inForm(t, form, later))
				require.NoError(t, err)
				require.True(t, would.RestartsPods)

				container := reconcile(true, 2).Spec.Template.Spec.Containers[0]
				require.Equal(t, "app:2", container.Image)
				require.Empty(t, container.Env, "a removal that was held back ships too")
			})
		}
	}
}
