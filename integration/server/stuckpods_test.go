package server

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func TestPodsThatKubernetesWillNotReplace(t *testing.T) {
	c := start(t)
	c.runStatefulCluster(t)
	t.Run("what delays an eviction", c.testWhatDelaysAnEviction)
	t.Run("a bad canary that holds a growth", c.testBadCanary)
	for history := range uint64(4) {
		t.Run(fmt.Sprint("seed ", *historySeed+history), func(t *testing.T) {
			t.Parallel()
			policy := []appsv1.PodManagementPolicyType{appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement}
			c.testBadImages(t, *historySeed+history, policy[history%3/2])
		})
	}
}

// healing is a StatefulSet whose operator uses ReplacePods.
type healing struct {
	*cluster
	t       *testing.T
	desired *appsv1.StatefulSet
	// faults is nil for an operator that has none.
	faults     *randobj.Source
	connection *mortal
	applier    *apply.Applier
	evictions  int
	lastErr    error
}

func (c *cluster) newHealing(t *testing.T, spec string, faults *randobj.Source) *healing {
	desired := inForm(t, "typed", named(t, setKind, c.namespace(t), setWith("data", "1Gi", spec))).(*appsv1.StatefulSet)
	h := &healing{cluster: c, t: t, desired: desired, faults: faults, connection: &mortal{dead: true}}
	t.Cleanup(func() {
		if t.Failed() {
			h.logState()
		}
	})
	return h
}

// logState shows what a history has stalled on. That depends on timing, so its seed alone may not bring it back.
func (h *healing) logState() {
	h.t.Logf("desired has %s, and the last call gave %v", h.desired.Spec.Template.Spec.Containers[0].Image, h.lastErr)
	for _, pod := range h.podsIn(h.t, h.desired.Namespace) {
		h.t.Logf("%s: image %s, revision %s, %s, ready %t, controller %v", pod.Name, pod.Spec.Containers[0].Image,
			pod.Labels[appsv1.ControllerRevisionHashLabelKey], pod.Status.Phase, podutil.IsPodReady(&pod), metav1.GetControllerOf(&pod))
	}
	set := h.read(h.t, h.desired).(*appsv1.StatefulSet)
	h.t.Logf("set %s wants %d pods at generation %d: %+v", set.UID, *set.Spec.Replicas, set.Generation, set.Status)
}

// restart gives the operator a new process, in which each eviction is checked against the pod as the server holds it.
func (h *healing) restart() {
	config := rest.CopyConfig(h.config)
	h.connection = &mortal{source: h.faults}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		h.connection.next = roundTripper(func(r *http.Request) (*http.Response, error) {
			podPath, isEviction := strings.CutSuffix(r.URL.Path, "/eviction")
			if !isEviction {
				return next.RoundTrip(r)
			}
			pod := new(corev1.Pod)
			key := client.ObjectKey{Namespace: h.desired.Namespace, Name: path.Base(podPath)}
			require.NoError(h.t, client.IgnoreNotFound(h.Get(ctx, key, pod)))
			reply, err := next.RoundTrip(r)
			if err == nil && reply.StatusCode == http.StatusCreated {
				require.False(h.t, podutil.IsPodReady(pod), "a ready pod was evicted")
				h.evictions++
			}
			return reply, err
		})
		if h.faults == nil {
			return h.connection.next
		}
		return h.connection
	})
	c, err := client.New(config, client.Options{Scheme: h.Scheme(), Mapper: h.RESTMapper()})
	require.NoError(h.t, err)
	h.applier, err = apply.NewWithConfig(c, apply.Config{Reader: c})
	require.NoError(h.t, err)
}

func (h *healing) setImage(image string) { h.desired.Spec.Template.Spec.Containers[0].Image = image }

func (h *healing) grow() {
	requests := h.desired.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests
	size := requests.Storage()
	size.Add(*size)
	requests[corev1.ResourceStorage] = *size
}

// until reconciles until the set is stored as desired, and its pods are as the test waits for them to be.
func (h *healing) until(what string, holds func([]corev1.Pod) bool) {
	h.t.Helper()
	eventually(h.t, what, func() bool {
		if h.connection.dead {
			h.restart()
		}
		_, growErr := h.applier.GrowClaims(ctx, h.desired)
		result, err := h.applier.Recreate(ctx, h.desired, apply.ReplacePods())
		h.lastErr = errors.Join(growErr, err)
		require.NotErrorIs(h.t, h.lastErr, apply.ErrImmutable)
		require.NotErrorIs(h.t, h.lastErr, apply.ErrOwned)
		return h.lastErr == nil && result.Action == apply.Unchanged && holds(h.podsIn(h.t, h.desired.Namespace))
	})
}

func (h *healing) hasDesiredImage(pod corev1.Pod) bool {
	return pod.Spec.Containers[0].Image == h.desired.Spec.Template.Spec.Containers[0].Image
}

func (h *healing) untilTried() {
	h.t.Helper()
	h.until("a pod with the bad image", func(pods []corev1.Pod) bool {
		return slices.ContainsFunc(pods, h.hasDesiredImage)
	})
}

func (h *healing) untilHealthy() {
	h.t.Helper()
	h.until("the set to heal", func(pods []corev1.Pod) bool {
		set := h.read(h.t, h.desired).(*appsv1.StatefulSet)
		isBehind := func(pod corev1.Pod) bool {
			return !h.hasDesiredImage(pod) || !podutil.IsPodReady(&pod) || !metav1.IsControlledBy(&pod, set)
		}
		return len(pods) == int(*set.Spec.Replicas) && !slices.ContainsFunc(pods, isBehind)
	})
}

// testBadImages ships bad images, with or without a growth, and then takes them back or mends them.
func (c *cluster) testBadImages(t *testing.T, seed uint64, policy appsv1.PodManagementPolicyType) {
	source := randobj.New(seed)
	h := c.newHealing(t, "replicas: 2, podManagementPolicy: "+string(policy), randobj.New(seed+1000))
	good := "app:0"
	maybeGrow := func() {
		if source.IntN(3) == 0 && h.desired.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage().Value() < 1<<60 {
			h.grow()
		}
	}
	for step := range *setSteps / 2 {
		claims := c.uidsOf(t, h.desired.Namespace, "PersistentVolumeClaim")
		for attempt := range 1 + source.IntN(2) {
			h.setImage(fmt.Sprint(randobj.Pick(source, "missing", "crashing"), ":", step, ".", attempt))
			maybeGrow()
			h.untilTried()
		}
		good = randobj.Pick(source, good, fmt.Sprint("app:", step))
		h.setImage(good)
		maybeGrow()
		h.untilHealthy()
		h.desired.Spec.Replicas = new(1 + source.Int32N(3))
		h.untilHealthy()
		require.Subset(t, c.uidsOf(t, h.desired.Namespace, "PersistentVolumeClaim"), claims, "a claim was lost")
	}
	t.Logf("%s: %d evictions", policy, h.evictions)
	require.True(t, h.evictions > 0 || policy == appsv1.ParallelPodManagement, "no history needed an eviction")
}

func (c *cluster) testWhatDelaysAnEviction(t *testing.T) {
	h := c.newHealing(t, "replicas: 2", nil)
	namespace := h.desired.Namespace
	h.untilHealthy()
	h.setImage("crashing")
	h.untilTried()
	pod := &c.podsIn(t, namespace)[1]
	eventually(t, "the crash", func() bool { return at(c.read(t, pod), "/status/phase") == "Running" })

	limited := c.clientWithRights(t, namespace, `{apiGroups: [apps], resources: [statefulsets], verbs: [get, patch]},
		{apiGroups: [''], resources: [pods], verbs: [list]}, {apiGroups: [''], resources: [pods/eviction], verbs: [create]},
		{apiGroups: [''], resources: [persistentvolumeclaims], verbs: [get]}`)
	events := record.NewFakeRecorder(100)
	// The set is unstructured here, and there is no Reader.
	rolledBack := named(t, setKind, namespace, setWith("data", "1Gi", "replicas: 2"))
	call := func(through client.Client, maxWait time.Duration) error {
		applier, err := apply.NewWithConfig(through, apply.Config{Recorder: events, MaxWait: maxWait})
		require.NoError(t, err)
		_, err = applier.Recreate(ctx, rolledBack, apply.ReplacePods())
		return err
	}
	eventually(t, "a preview to find the pod", func() bool {
		_, err := h.applier.Apply(ctx, rolledBack, apply.ReplacePods())
		require.NoError(t, err)
		return errors.Is(call(client.NewDryRunClient(limited), time.Minute), apply.ErrPending)
	})

	claim := object(t, "{apiVersion: %s, metadata: {name: data-app-1, namespace: %s}}", claimKind, namespace)
	const ownedByPod = `{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"app-1","uid":%q}]}}`
	c.mergePatch(t, claim, "", ownedByPod, pod.UID)
	require.NoError(t, call(limited, time.Minute), "the claim would go with the pod")
	c.mergePatch(t, claim, "", `{"metadata":{"ownerReferences":null}}`)

	// No controller of budgets runs. Until a budget has a status, the server tells its client to try again in 10 seconds.
	budget := named(t, "policy/v1, kind: PodDisruptionBudget", namespace, "spec: {minAvailable: 2, selector: {}}")
	require.NoError(t, c.Create(ctx, budget))
	require.ErrorContains(t, call(limited, 200*time.Millisecond), "disruption budget")
	c.mergePatch(t, budget, "status", `{"status":{"observedGeneration":1,"currentHealthy":1,"desiredHealthy":2}}`)
	require.ErrorContains(t, call(limited, time.Minute), "disruption budget")
	require.Nil(t, c.read(t, pod).GetDeletionTimestamp())
	require.Equal(t, pod.UID, c.read(t, pod).GetUID())
	require.Empty(t, events.Events)

	require.NoError(t, c.Delete(ctx, budget))
	require.ErrorIs(t, call(limited, time.Minute), apply.ErrPending)
	require.Len(t, events.Events, 1)
	require.Contains(t, <-events.Events, "Evicted Pod app-1")
	h.setImage("app")
	h.untilHealthy()
	require.Zero(t, h.evictions, "one was enough")
}

func (c *cluster) testBadCanary(t *testing.T) {
	h := c.newHealing(t, "replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}", nil)
	h.untilHealthy()
	pods := c.uidsOf(t, h.desired.Namespace, "Pod")
	h.setImage("missing")
	h.untilTried()
	h.setImage("app:2")
	h.grow()
	eventually(t, "the mended canary", func() bool {
		_, err := h.applier.Recreate(ctx, h.desired, apply.ReplacePods())
		require.ErrorIs(t, err, apply.ErrPending)
		return slices.ContainsFunc(c.podsIn(t, h.desired.Namespace), h.hasDesiredImage)
	})
	require.Equal(t, pods["app-0"], c.uidsOf(t, h.desired.Namespace, "Pod")["app-0"])
}
