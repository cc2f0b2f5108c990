package server

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// This file tests the controllers that Settle plays.

// podRunner returns an object of a kind that runs pods, or a Pod that is on a node.
func podRunner(t *testing.T, kind, namespace string) *unstructured.Unstructured {
	const pod = "containers: [{name: app, image: web}]"
	const template = "template: {metadata: {labels: {app: web}}, spec: {" + pod + "}}"
	const selected = "selector: {matchLabels: {app: web}}, " + template
	versionAndSpec := map[string][2]string{
		"Deployment":            {"apps/v1", "replicas: 2, " + selected},
		"ReplicaSet":            {"apps/v1", "replicas: 2, " + selected},
		"DaemonSet":             {"apps/v1", selected},
		"ReplicationController": {"v1", "replicas: 2, " + template},
		"Job":                   {"batch/v1", "template: {spec: {restartPolicy: Never, " + pod + "}}"},
		"Pod":                   {"v1", "nodeName: node, " + pod},
		"StatefulSet": {"apps/v1", "replicas: 2, " + selected + `, volumeClaimTemplates: [{metadata: {name: data},
			spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`},
	}[kind]
	return object(t, "{apiVersion: %s, kind: %s, metadata: {name: web, namespace: %s}, spec: {%s}}",
		versionAndSpec[0], kind, namespace, versionAndSpec[1])
}

// createsOnce is a reconcile that creates what is missing.
func createsOnce(objects ...client.Object) func(client.Client) error {
	return func(own client.Client) error {
		var errs []error
		for _, obj := range objects {
			if err := own.Get(ctx, client.ObjectKeyFromObject(obj), blank(obj)); apierrors.IsNotFound(err) {
				errs = append(errs, own.Create(ctx, obj))
			}
		}
		return errors.Join(errs...)
	}
}

func (c *cluster) testSettleWorkloads(t *testing.T) {
	owner, stranger := c.newOwner(t, c.namespace(t), "owner"), podRunner(t, "Deployment", c.namespace(t))
	require.NoError(t, c.Create(ctx, stranger))
	ready := map[string]struct {
		pointer string
		want    any
	}{
		"Deployment":            {"/status/availableReplicas", int64(2)},
		"StatefulSet":           {"/status/updatedReplicas", int64(2)},
		"ReplicaSet":            {"/status/availableReplicas", int64(2)},
		"ReplicationController": {"/status/availableReplicas", int64(2)},
		"DaemonSet":             {"/status/numberAvailable", int64(1)},
		"Job":                   {"/status/conditions/1/type", "Complete"},
		"Pod":                   {"/status/containerStatuses/0/ready", true},
	}
	var children []client.Object
	for kind := range ready {
		children = append(children, controlledBy(owner, podRunner(t, kind, owner.Namespace)))
	}
	outcome := c.settle(t, owner, createsOnce(children...))
	require.Len(t, outcome.Writes, len(ready), "what the controllers write is not the reconciler's")
	require.Empty(t, outcome.Restarts)
	for kind, field := range ready {
		require.Equal(t, field.want, at(c.read(t, podRunner(t, kind, owner.Namespace)), field.pointer), kind)
	}
	require.Nil(t, at(c.read(t, stranger), "/status/observedGeneration"), "another test's namespace is left alone")

	claim := new(corev1.PersistentVolumeClaim)
	claim.Namespace, claim.Name = owner.Namespace, "data-web-1"
	c.edit(t, claim, "add", "/spec/resources/requests/storage", `"2Gi"`) // which only a bound claim allows
	require.NoError(t, c.Delete(ctx, owner, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	outcome = c.settle(t, owner, readsOnly(owner))
	require.Len(t, outcome.Restarts, len(ready)-1, "the Job has finished")
	for _, obj := range append(children, owner) {
		require.False(t, c.exists(t, obj), "%v", obj)
	}
	require.Equal(t, "2Gi", at(c.read(t, claim), "/status/capacity/storage"))

	require.NoError(t, c.Delete(ctx, claim))
	c.settle(t, owner, readsOnly(owner))
	require.False(t, c.exists(t, claim))
}

func (c *cluster) testSettleKeepsStatuses(t *testing.T) {
	owner := c.newOwner(t, c.namespace(t), "owner")
	web, job := podRunner(t, "Deployment", owner.Namespace), podRunner(t, "Job", owner.Namespace)
	require.NoError(t, createsOnce(web, job)(c))
	c.mergePatch(t, web, "status", `{"status":{"observedGeneration":1,"unavailableReplicas":2}}`)
	c.mergePatch(t, job, "status", `{"status":{"active":1}}`)
	c.settle(t, owner, readsOnly(owner))
	require.Nil(t, at(c.read(t, web), "/status/availableReplicas"))
	require.Nil(t, at(c.read(t, job), "/status/conditions"))

	c.edit(t, web, "add", "/spec/replicas", "3")
	c.settle(t, owner, readsOnly(owner))
	require.Equal(t, int64(3), at(c.read(t, web), "/status/availableReplicas"))
	require.Nil(t, at(c.read(t, web), "/status/unavailableReplicas"))
}

func (c *cluster) testSettleWaitingReconcile(t *testing.T) {
	web := podRunner(t, "Deployment", c.namespace(t))
	outcome := c.settle(t, web, func(own client.Client) error {
		err := createsOnce(web)(own)
		for err == nil && at(c.read(t, web), "/status/availableReplicas") == nil {
			time.Sleep(100 * time.Millisecond)
		}
		return err
	})
	require.Equal(t, []string{"Deployment " + web.GetNamespace() + "/web: created"}, outcome.Writes)
}

// The reconciler deletes a set that has a Pod, and waits for it to go without returning.
func (c *cluster) testSettleDeletes(t *testing.T) {
	for _, policy := range []metav1.DeletionPropagation{"Background", "Foreground", "Orphan"} {
		owner := c.newOwner(t, c.namespace(t), "owner")
		set, pod := podRunner(t, "StatefulSet", owner.Namespace), podRunner(t, "Pod", owner.Namespace)
		require.NoError(t, c.Create(ctx, set))
		require.NoError(t, controllerutil.SetControllerReference(set, pod, c.Scheme()))
		require.NoError(t, c.Create(ctx, pod))

		outcome := c.settle(t, owner, func(own client.Client) error {
			if !c.exists(t, set) {
				return nil
			}
			err := own.Delete(ctx, set, client.PropagationPolicy(policy))
			for err == nil && c.exists(t, set) {
				time.Sleep(10 * time.Millisecond)
			}
			require.False(t, policy == "Foreground" && c.exists(t, pod), "the Pod goes first")
			return err
		})
		name := " " + owner.Namespace + "/web: deleted"
		require.Equal(t, []string{"StatefulSet" + name}, outcome.Changes, policy)
		if policy == "Orphan" {
			require.Empty(t, outcome.Restarts)
			require.Empty(t, c.read(t, pod).GetOwnerReferences())
			continue
		}
		name += " with its pods"
		require.Equal(t, []string{"Pod" + name, "StatefulSet" + name}, outcome.Restarts)
		require.False(t, c.exists(t, pod), policy)
	}
}

func (c *cluster) testSettleClusterScopedOwner(t *testing.T) {
	for _, policy := range []metav1.DeletionPropagation{"Background", "Foreground", "Orphan"} {
		namespace := c.namespace(t)
		owner := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "owner-" + namespace}}
		require.NoError(t, c.Create(ctx, owner))
		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "child-" + namespace}}
		children := []client.Object{role, podRunner(t, "Deployment", namespace)}
		for _, child := range children {
			require.NoError(t, controllerutil.SetControllerReference(owner, child, c.Scheme()))
		}
		want := []string{"ClusterRole " + role.Name + ": created", "Deployment " + namespace + "/web: created"}
		require.Equal(t, want, c.settle(t, owner, createsOnce(children...)).Writes)
		require.Equal(t, int64(2), at(c.read(t, children[1]), "/status/availableReplicas"))

		require.NoError(t, c.Delete(ctx, owner, client.PropagationPolicy(policy)))
		c.settle(t, owner, readsOnly(owner))
		require.False(t, c.exists(t, owner), policy)
		for _, child := range children {
			require.Equal(t, policy == "Orphan", c.exists(t, child), policy)
		}
	}
}

// The garbage collector looks for an owner in its dependent's namespace, so it deletes this child each time.
func (c *cluster) testSettleMisplacedOwner(t *testing.T) {
	owner := c.newOwner(t, c.namespace(t), "owner")
	child := controlledBy(owner, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace(t), Name: "copy"}})
	failure := failureOfSettle(c.config, owner, c.reconciling(t, func(own client.Client) error {
		return own.Create(ctx, child.DeepCopy())
	}))
	require.Contains(t, failure, "it keeps changing Secret "+child.Namespace+"/copy: created")
}
