package server

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/controller-manager/pkg/informerfactory"
	"k8s.io/kubernetes/pkg/controller/daemon"
	"k8s.io/kubernetes/pkg/controller/deployment"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
	"k8s.io/kubernetes/pkg/controller/job"
	"k8s.io/kubernetes/pkg/controller/statefulset"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// runControllers runs real controllers until the test ends. Build returns their loops.
func runControllers(t *testing.T, config *rest.Config, build func(kubernetes.Interface, informers.SharedInformerFactory) []func(context.Context)) {
	clientset := kubernetes.NewForConfigOrDie(config)
	factory := informers.NewSharedInformerFactory(clientset, 0)
	var running sync.WaitGroup
	for _, loop := range build(clientset, factory) {
		running.Go(func() { loop(t.Context()) })
	}
	factory.Start(t.Context().Done())
	t.Cleanup(running.Wait)
}

func statefulSetController(t *testing.T, clientset kubernetes.Interface, factory informers.SharedInformerFactory) func(context.Context) {
	core, apps := factory.Core().V1(), factory.Apps().V1()
	controller := statefulset.NewStatefulSetController(t.Context(), core.Pods(), apps.StatefulSets(), core.PersistentVolumeClaims(), apps.ControllerRevisions(), clientset)
	return func(ctx context.Context) { controller.Run(ctx, 2) }
}

func daemonSetController(t *testing.T, clientset kubernetes.Interface, factory informers.SharedInformerFactory) func(context.Context) {
	core, apps := factory.Core().V1(), factory.Apps().V1()
	controller, err := daemon.NewDaemonSetsController(t.Context(), apps.DaemonSets(), apps.ControllerRevisions(),
		core.Pods(), core.Nodes(), clientset, flowcontrol.NewBackOff(time.Second, time.Minute))
	require.NoError(t, err)
	return func(ctx context.Context) { controller.Run(ctx, 1) }
}

// runStatefulCluster runs the real StatefulSet controller and garbage collector, and plays the kubelet and a storage driver.
func (c *cluster) runStatefulCluster(t *testing.T) {
	c.setUp(t, object(t, `{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/disks, allowVolumeExpansion: true,
		metadata: {name: growing, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`))
	eventually(t, "the default class", func() bool {
		claim := named(t, claimKind, "default", claimWith("1Gi", ""))
		return c.Create(ctx, claim, client.DryRunAll) == nil && at(claim, "/spec/storageClassName") == "growing"
	})
	runControllers(t, c.config, func(clientset kubernetes.Interface, factory informers.SharedInformerFactory) []func(context.Context) {
		metadataClient, started := metadata.NewForConfigOrDie(c.config), make(chan struct{})
		close(started)
		collector, err := garbagecollector.NewGarbageCollector(t.Context(), clientset, metadataClient,
			restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(clientset.Discovery())), garbagecollector.DefaultIgnoredResources(),
			informerfactory.NewInformerFactory(factory, metadatainformer.NewSharedInformerFactory(metadataClient, 0)), started)
		require.NoError(t, err)
		return []func(context.Context){
			statefulSetController(t, clientset, factory),
			func(ctx context.Context) { collector.Run(ctx, 2, time.Minute) },
			func(ctx context.Context) { collector.Sync(ctx, clientset.Discovery(), time.Minute) },
			func(ctx context.Context) { wait.UntilWithContext(ctx, c.playNodes, 50*time.Millisecond) },
		}
	})
}

// runStatelessControllers runs the real controllers of Deployments, ReplicaSets and Jobs.
func (c *cluster) runStatelessControllers(t *testing.T) {
	c.runReplicaSetController(t)
	runControllers(t, c.config, func(clientset kubernetes.Interface, factory informers.SharedInformerFactory) []func(context.Context) {
		apps, pods := factory.Apps().V1(), factory.Core().V1().Pods()
		deployments, err := deployment.NewDeploymentController(t.Context(), apps.Deployments(), apps.ReplicaSets(), pods, clientset)
		require.NoError(t, err)
		jobs, err := job.NewController(t.Context(), clientset, pods, factory.Batch().V1().Jobs(), nil, nil)
		require.NoError(t, err)
		return []func(context.Context){
			func(ctx context.Context) { deployments.Run(ctx, 2) },
			func(ctx context.Context) { jobs.Run(ctx, 2) },
		}
	})
}

// awaitCollector gives the garbage collector its chance to delete what it should not. It waits until the collector
// has removed an object whose owner is gone, and so for longer on a busy machine.
func (c *cluster) awaitCollector(t *testing.T) {
	owner := c.newOwner(t, c.namespace(t), "owner")
	dependent := controlledBy(owner, named(t, mapKind, owner.Namespace, ""))
	require.NoError(t, c.Create(ctx, dependent))
	require.NoError(t, c.Delete(ctx, owner))
	eventually(t, "the collector", func() bool { return !c.exists(t, dependent) })
}

// playNodes makes pods ready and claims bound. What fails is tried again on the next round.
// A pod whose image is called missing never starts, and one whose image is called crashing is never ready.
func (c *cluster) playNodes(ctx context.Context) {
	setStatus := func(obj client.Object, status string) {
		// Without the version, a pod that has just taken this one's name would get its status.
		body := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":%s}`, obj.GetResourceVersion(), status)
		_ = c.Status().Patch(ctx, obj, client.RawPatch(types.MergePatchType, body))
	}
	var pods corev1.PodList
	var claims corev1.PersistentVolumeClaimList
	_, _ = c.List(ctx, &pods, client.MatchingFields{"status.phase": "Pending"}), c.List(ctx, &claims)
	for _, pod := range pods.Items {
		switch image := pod.Spec.Containers[0].Image; {
		case strings.HasPrefix(image, "missing"):
		case strings.HasPrefix(image, "crashing"):
			setStatus(&pod, `{"phase":"Running","containerStatuses":[{"name":"app","state":{"waiting":{"reason":"CrashLoopBackOff"}}}]}`)
		default:
			setStatus(&pod, `{"phase":"Running","conditions":[{"type":"Ready","status":"True","lastTransitionTime":"2026-01-01T00:00:00Z"}]}`)
		}
	}
	for _, claim := range claims.Items {
		if claim.Status.Phase != corev1.ClaimBound && claim.Labels["unbound"] == "" {
			setStatus(&claim, `{"phase":"Bound","capacity":{"storage":"1Gi"}}`)
		}
	}
}
