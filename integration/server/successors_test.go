package server

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

const deploymentKind = "apps/v1, kind: Deployment"

func TestWhatTakesAnObjectsPlace(t *testing.T) {
	c := start(t)
	c.runStatefulCluster(t)
	c.runStatelessControllers(t)
	t.Run("a Deployment's pods", c.testRecreatedDeployment)
	t.Run("pods that must not overlap", c.testPodsGoFirst)
	t.Run("Apply goes on", c.testApplyGoesOn)
	t.Run("no right to a record", c.testWithoutRecords)
	t.Run("a narrower selector", c.testNarrowerSelector)
	t.Run("a Service's addresses", c.testServiceAddresses)
	t.Run("other built-in kinds", c.testOtherBuiltInKinds)
}

// impatient returns an Applier that has just started, and hardly waits for what it deletes.
func (c *cluster) impatient(t *testing.T) *apply.Applier {
	return c.applierWith(t, apply.Config{Reader: c.Client, MaxWait: time.Millisecond})
}

// cutOff has applier delete an object in favour of desired, and returns when the old one is gone and there is no other.
func (c *cluster) cutOff(t *testing.T, applier *apply.Applier, desired client.Object) {
	t.Helper()
	c.mergePatch(t, desired, "", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	_, err := applier.Recreate(ctx, desired)
	require.ErrorIs(t, err, apply.ErrPending)
	eventually(t, "the collector", func() bool { return len(c.read(t, desired).GetFinalizers()) == 1 })
	c.mergePatch(t, desired, "", `{"metadata":{"finalizers":null}}`)
	require.False(t, c.exists(t, desired))
}

func (c *cluster) podsIn(t *testing.T, namespace string) []corev1.Pod {
	var pods corev1.PodList
	require.NoError(t, c.List(ctx, &pods, client.InNamespace(namespace)))
	return pods.Items
}

func deploymentWith(selector, more string) string {
	return fmt.Sprintf("spec: {selector: {matchLabels: {%s}}, %s, %s}", selector, fmt.Sprintf(podOf, "Always", "a"), more)
}

func (c *cluster) testPodsGoFirst(t *testing.T) {
	for _, test := range []struct{ kind, before, after, count string }{
		{jobKind, jobWith("a"), jobWith("b"), "/status/active"},
		{
			deploymentKind, deploymentWith("a: a", "strategy: {type: Recreate}"),
			"spec: {strategy: {type: Recreate}, selector: {matchLabels: {c: c}}, " +
				"template: {metadata: {labels: {c: c}}, spec: {containers: [{name: app, image: b}]}}}", "/status/replicas",
		},
	} {
		namespace, applier := c.namespace(t), c.impatient(t)
		before, after := named(t, test.kind, namespace, test.before), named(t, test.kind, namespace, test.after)
		_, err := applier.Apply(ctx, before)
		require.NoError(t, err)
		eventually(t, "its pod", func() bool { return at(c.read(t, before), test.count) == int64(1) })
		slow := &c.podsIn(t, namespace)[0]
		c.edit(t, slow, "add", "/metadata/finalizers", `["example.com/slow"]`)
		eventually(t, "the old pod to be told to stop", func() bool {
			_, err := applier.Recreate(ctx, after)
			require.ErrorIs(t, err, apply.ErrPending, test.kind)
			return c.read(t, slow).GetDeletionTimestamp() != nil
		})
		_, err = c.impatient(t).Recreate(ctx, after)
		require.ErrorContains(t, err, "foregroundDeletion", "it waits after a restart too")
		c.mergePatch(t, slow, "", `{"metadata":{"finalizers":null}}`)
		eventually(t, "the successor", func() bool {
			result, err := applier.Recreate(ctx, after)
			require.True(t, err == nil || errors.Is(err, apply.ErrPending), "%v", err)
			return result.Action == apply.Recreated
		})
		require.False(t, c.exists(t, slow))
	}
}

func (c *cluster) testApplyGoesOn(t *testing.T) {
	for _, test := range []struct{ kind, before, after string }{
		{setKind, setWith("data", "1Gi", ""), setWith("data", "2Gi", "")},
		{deploymentKind, deploymentWith("a: a", ""), deploymentWith("b: b", "")},
	} {
		namespace := c.namespace(t)
		before, after := named(t, test.kind, namespace, test.before), named(t, test.kind, namespace, test.after)
		created, err := c.impatient(t).Apply(ctx, before)
		require.NoError(t, err)
		c.edit(t, before, "replace", "/spec/replicas", "3")
		isReady := func() bool { return at(c.read(t, before), "/status/readyReplicas") == int64(3) }
		eventually(t, "its pods", isReady)
		pods := c.uidsOf(t, namespace, "Pod")
		c.cutOff(t, c.impatient(t), after)

		result, err := c.impatient(t).Apply(ctx, after)
		require.NoError(t, err)
		require.Equal(t, apply.Recreated, result.Action)
		require.Equal(t, created.Object.GetUID(), result.Before.GetUID())
		require.NotContains(t, result.Object.GetAnnotations(), "objectmatcher/recreating")
		eventually(t, "the adoption", isReady)
		require.Equal(t, pods, c.uidsOf(t, namespace, "Pod"), test.kind)
		var revisions appsv1.ControllerRevisionList
		require.NoError(t, c.List(ctx, &revisions, client.InNamespace(namespace)))
		for _, revision := range revisions.Items {
			require.NotEmpty(t, revision.Labels, "the record is left")
		}
	}
}

// clientWithRights returns a client that may do only what these rules of a Role allow.
func (c *cluster) clientWithRights(t *testing.T, namespace, rules string) client.Client {
	const rbac = "rbac.authorization.k8s.io/v1, kind: "
	const probeRule = "{apiGroups: [''], resources: [endpoints], verbs: [get]}"
	const binding = "roleRef: {kind: Role, name: app}, subjects: [{kind: User, name: op}]"
	c.setUp(t, named(t, rbac+"Role", namespace, "rules: ["+probeRule+", "+rules+"]"))
	c.setUp(t, named(t, rbac+"RoleBinding", namespace, binding))
	config := rest.CopyConfig(c.config)
	config.Impersonate.UserName = "op"
	limited, err := client.New(config, client.Options{Scheme: c.Scheme(), Mapper: c.RESTMapper()})
	require.NoError(t, err)
	probe := named(t, "v1, kind: Endpoints", namespace, "")
	eventually(t, "the rights", func() bool {
		return apierrors.IsNotFound(limited.Get(ctx, client.ObjectKeyFromObject(probe), probe))
	})
	return limited
}

func (c *cluster) testWithoutRecords(t *testing.T) {
	namespace := c.namespace(t)
	limited := c.clientWithRights(t, namespace,
		"{apiGroups: [apps], resources: [statefulsets, deployments], verbs: [get, create, patch, delete]}")
	applier, err := apply.NewWithConfig(limited, apply.Config{MaxWait: time.Millisecond})
	require.NoError(t, err)
	_, err = applier.Apply(ctx, named(t, setKind, namespace, setWith("data", "1Gi", "replicas: 0")))
	require.NoError(t, err)
	_, err = applier.Recreate(ctx, named(t, setKind, namespace, setWith("data", "2Gi", "replicas: 0")))
	require.ErrorContains(t, err, "needs get, create and delete on controllerrevisions")

	created, err := applier.Recreate(ctx, named(t, deploymentKind, namespace, deploymentWith("a: a", "")))
	require.NoError(t, err)
	c.edit(t, created.Object, "replace", "/spec/replicas", "2")
	after := named(t, deploymentKind, namespace, deploymentWith("b: b", ""))
	c.cutOff(t, applier, after)
	result, err := applier.Apply(ctx, after)
	require.NoError(t, err)
	require.Equal(t, int64(2), at(result.Object, "/spec/replicas"))
}

// A set that is replaced in the middle of an update has equal revisions, and pods that lack the template's labels.
func (c *cluster) testNarrowerSelector(t *testing.T) {
	namespace, applier := c.namespace(t), c.applierWith(t, apply.Config{MaxWait: time.Minute})
	body := setWith("data", "1Gi", "updateStrategy: {type: OnDelete}")
	set := inForm(t, "typed", named(t, setKind, namespace, body)).(*appsv1.StatefulSet)
	await := func(updated int32) {
		eventually(t, "the controller", func() bool {
			status := c.read(t, set).(*appsv1.StatefulSet).Status
			return status.ReadyReplicas == 1 && status.UpdatedReplicas == updated
		})
	}
	_, err := applier.Recreate(ctx, set)
	require.NoError(t, err)
	await(1)
	set.Spec.Template.Labels["c"], set.Spec.PodManagementPolicy = "c", appsv1.ParallelPodManagement
	recreated(t, applier, set)
	await(0)
	set.Spec.Selector.MatchLabels["c"] = "c"
	_, err = applier.Recreate(ctx, set)
	require.ErrorContains(t, err, "may not select its pods")
	require.NoError(t, c.Delete(ctx, &c.podsIn(t, namespace)[0]))
	await(1)
	pods := c.uidsOf(t, namespace, "Pod")
	recreated(t, applier, set)
	await(1)
	require.Equal(t, pods, c.uidsOf(t, namespace, "Pod"))
}

func (c *cluster) testServiceAddresses(t *testing.T) {
	const balancer = "type: LoadBalancer, externalTrafficPolicy: Local, "
	pointers := []string{"/spec/clusterIP", "/spec/ports/0/nodePort", "/spec/healthCheckNodePort"}
	for _, test := range []struct {
		reason string
		// squatter is the spec of a Service that takes one of the values while there is no object.
		squatter string
		stay     []bool
	}{
		{"all stay", "", []bool{true, true, true}},
		{"the address is taken", "clusterIP: %[1]v, ports: [{port: 80}]", []bool{false, true, true}},
		{"the node port is taken", "type: NodePort, ports: [{port: 80, nodePort: %[2]v}]", []bool{true, false}},
		{"that of the health check is", "type: NodePort, ports: [{port: 80, nodePort: %[3]v}]", []bool{true}},
	} {
		namespace, applier := c.namespace(t), c.impatient(t)
		of := func(class string) client.Object {
			return named(t, serviceKind, namespace, "spec: {"+balancer+"ports: [{port: 80}], loadBalancerClass: "+class+"}")
		}
		created, err := applier.Apply(ctx, of("a"))
		require.NoError(t, err)
		var old []any
		for _, pointer := range pointers {
			old = append(old, at(created.Object, pointer))
		}
		c.cutOff(t, applier, of("b"))
		if test.squatter != "" {
			squatter := named(t, serviceKind, namespace, "spec: {"+fmt.Sprintf(test.squatter, old...)+"}")
			squatter.SetName("squatter")
			eventually(t, "the value to be free", func() bool { return c.Create(ctx, squatter) == nil })
		}
		service := recreated(t, applier, of("b"))
		for i, stays := range test.stay {
			require.Equal(t, stays, at(service, pointers[i]) == old[i], "%s: %s", test.reason, pointers[i])
		}
	}
}

func (c *cluster) testOtherBuiltInKinds(t *testing.T) {
	namespace, applier := c.namespace(t), c.applierWith(t, apply.Config{})
	class := func(provisioner string) client.Object {
		return named(t, "storage.k8s.io/v1, kind: StorageClass", "", "provisioner: "+provisioner)
	}
	binding := func(role string) client.Object {
		return named(t, "rbac.authorization.k8s.io/v1, kind: RoleBinding", namespace, "roleRef: {kind: Role, name: "+role+"}")
	}
	for _, desired := range []client.Object{class("a"), binding("a")} {
		_, err := applier.Apply(ctx, desired)
		require.NoError(t, err)
	}
	const isDefault = "/metadata/annotations/storageclass.kubernetes.io~1is-default-class"
	c.edit(t, class("a"), "add", isDefault, `"true"`)
	require.Equal(t, "true", at(recreated(t, applier, class("b")), isDefault))
	c.edit(t, binding("a"), "add", "/subjects", `[{"kind":"User","name":"guest"}]`)
	require.Nil(t, at(recreated(t, applier, binding("b")), "/subjects"))
}
