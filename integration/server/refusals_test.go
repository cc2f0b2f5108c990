package server

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func (c *cluster) testImmutable(t *testing.T) {
	const podKind, volume = "v1, kind: Pod", "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /%s}}"
	always := fmt.Sprintf(podOf, "Always", "app")
	indexed := func(n int) string {
		return fmt.Sprintf("spec: {completionMode: Indexed, completions: %d, %s}", n, fmt.Sprintf(podOf, "Never", "a"))
	}
	mounting := func(volume string) string {
		return "spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {volumes: [{name: immutable-config}], " +
			"containers: [{name: app, image: a, volumeMounts: [{name: " + volume + ", mountPath: /a}]}]}}}"
	}
	pod := func(more string) string { return "spec: {containers: [{name: a, image: a}], " + more + "}" }
	onNode := func(node string) string {
		return fmt.Sprintf(strings.TrimSuffix(volume, "}"), "a") + ", nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In, values: [" + node + "]}]}]}}}"
	}
	// An empty field means a plain error.
	for _, test := range []struct {
		kind, before, after, field string
		bound                      bool
	}{
		{kind: jobKind, before: jobWith("a"), after: "spec: {parallelism: 2, " + fmt.Sprintf(podOf, "Never", "b") + "}", field: imagePath},
		{kind: jobKind, before: indexed(2), after: indexed(3), field: "spec.completions"},
		{kind: "apps/v1, kind: Deployment", before: "spec: {selector: {matchLabels: {a: a}}, " + always + "}",
			after: "spec: {selector: {matchLabels: {a: a, b: b}}, " + always + "}", field: "spec.selector.matchLabels.b"},
		{kind: setKind, before: setWith("data", "1Gi", ""), after: setWith("data", "2Gi", "replicas: 3"), field: "spec.volumeClaimTemplates"},
		{kind: podKind, before: "spec: {containers: [{name: app, image: a}]}", after: "spec: {containers: [{name: app, image: b, args: [x]}]}", field: "spec.containers[name=app].args"},
		{kind: podKind, before: "spec: {containers: [{name: a, image: a}]}", after: "spec: {containers: [{name: a, image: a}, {name: b, image: b}]}", field: "spec.containers[name=b]"},
		{kind: podKind, before: "spec: {activeDeadlineSeconds: 5, containers: [{name: a, image: a}]}",
			after: "spec: {activeDeadlineSeconds: 9, containers: [{name: a, image: a}]}", field: "spec.activeDeadlineSeconds"},
		{kind: podKind, before: pod("terminationGracePeriodSeconds: 5"), after: pod("terminationGracePeriodSeconds: 9"), field: "spec.terminationGracePeriodSeconds"},
		{kind: podKind, before: pod(""), after: pod("schedulingGates: [{name: a}]"), field: "spec.schedulingGates[name=a]"},
		{kind: podKind, before: pod("schedulingGates: [{name: a}], nodeSelector: {a: a}"), after: pod("schedulingGates: [{name: a}], nodeSelector: {a: b}"), field: "spec.nodeSelector.a"},
		{kind: "v1, kind: PersistentVolume", before: onNode("a"), after: onNode("b"), field: "spec.nodeAffinity.required.nodeSelectorTerms"},
		{kind: secretKind, before: "immutable: true, stringData: {k: hunter1}", after: "immutable: true, stringData: {k: hunter2}", field: "data.k"},
		{kind: secretKind, before: "type: a", after: "type: b", field: "type"},
		{kind: "rbac.authorization.k8s.io/v1, kind: RoleBinding", before: "roleRef: {kind: Role, name: a}", after: "roleRef: {kind: Role, name: b}", field: "roleRef.name"},
		{kind: serviceKind, before: "spec: {clusterIP: 10.0.0.18, ports: [{port: 80}]}", after: "spec: {clusterIP: 10.0.0.19, ports: [{port: 80}]}", field: "spec.clusterIP"},
		{kind: serviceKind, before: "spec: {ports: [{port: 80}]}", after: "spec: {clusterIP: None, ports: [{port: 80}]}", field: "spec.clusterIP"},
		{kind: claimKind, before: claimWith("2Gi", ""), after: claimWith("1Gi", ""), bound: true, field: "spec.resources.requests.storage"},
		{kind: claimKind, before: claimWith("1Gi", "storageClassName: a"), after: claimWith("1Gi", "storageClassName: b"), field: "spec.storageClassName"},
		{kind: "v1, kind: PersistentVolume", before: fmt.Sprintf(volume, "a"), after: fmt.Sprintf(volume, "b"), field: "spec.hostPath.path"},
		{kind: "storage.k8s.io/v1, kind: StorageClass", before: "provisioner: a, parameters: {a: a}", after: "provisioner: a, parameters: {a: b}", field: "parameters.a"},
		{kind: "scheduling.k8s.io/v1, kind: PriorityClass", before: "value: 1", after: "value: 2", field: "value"},
		{kind: "networking.k8s.io/v1, kind: IngressClass", before: "spec: {controller: a.b/a}", after: "spec: {controller: a.b/b}", field: "spec.controller"},
		{kind: "node.k8s.io/v1, kind: RuntimeClass", before: "handler: a", after: "handler: b", field: "handler"},
		{kind: "discovery.k8s.io/v1, kind: EndpointSlice", before: "addressType: IPv4", after: "addressType: IPv6", field: "addressType"},
		{kind: "storage.k8s.io/v1, kind: CSIDriver", before: "spec: {attachRequired: true}", after: "spec: {attachRequired: false}", field: "spec.attachRequired"},
		{kind: "v1, kind: ResourceQuota", before: "spec: {scopes: [BestEffort]}", after: "spec: {scopes: [Terminating]}", field: "spec.scopes"},

		{kind: "apps/v1, kind: Deployment", before: mounting("immutable-config"), after: mounting("immutable-confgi")},
		{kind: setKind, before: setWith("data", "1Gi", ""), after: setWith("data", "0", "")},
		{kind: claimKind, before: claimWith("1Gi", ""), after: claimWith("2Gi", "")}, // it can grow once it is bound
		{kind: claimKind, before: claimWith("1Gi", ""), after: claimWith("0", ""), bound: true},
	} {
		t.Run(test.kind+" "+test.field, func(t *testing.T) {
			namespace, r := c.namespace(t), c.reconciler(t, nil)
			build := func(body string) client.Object {
				u := named(t, test.kind, namespace, body)
				u.SetName(namespace) // some of the kinds are cluster-scoped
				return inForm(t, "typed", u)
			}
			created := r.settle(t, build(test.before), apply.Created).Object
			if test.bound {
				require.NoError(t, c.Status().Patch(ctx, created, client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Bound","capacity":{"storage":"2Gi"}}}`))))
			}
			_, err := r.Apply(ctx, build(test.after))
			require.True(t, apierrors.IsInvalid(err), "%v", err)
			require.NotContains(t, err.Error(), "hunter")
			require.Equal(t, created.GetResourceVersion(), c.read(t, build(test.before)).GetResourceVersion())
			immutable, is := errors.AsType[*apply.ImmutableError](err)
			require.Equal(t, test.field != "", is, "%v", err)
			if is {
				require.Equal(t, []string{test.field}, immutable.Fields, "%v", immutable.Err)
				require.ErrorContains(t, err, immutable.Err.Error())
				_, err = r.Apply(ctx, build(test.after), patch.IgnorePaths(immutable.Fields...))
				require.NoError(t, err, "the fields can be pasted into IgnorePaths")
			}
		})
	}
	t.Run("a policy that says immutable may be lifted tomorrow", func(t *testing.T) {
		namespace, r := c.namespace(t), c.reconciler(t, nil)
		c.setUp(t, object(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: freeze}, spec: {
			matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]},
			validations: [{expression: "false", message: "data is immutable during the freeze"}]}}`))
		c.setUp(t, object(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: freeze}, spec: {
			policyName: freeze, validationActions: [Deny], matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}}}}`, namespace))
		var err error
		eventually(t, "the policy", func() bool {
			_, err = r.Apply(ctx, named(t, mapKind, namespace, fmt.Sprintf("data: {a: '%d'}", names.Add(1))))
			return err != nil
		})
		require.ErrorContains(t, err, "during the freeze")
		require.NotErrorIs(t, err, apply.ErrImmutable)
	})
}

func (c *cluster) testOtherControllers(t *testing.T) {
	t.Run("another controller's object", func(t *testing.T) {
		namespace, r := c.namespace(t), c.reconciler(t, nil)
		first, second := c.newOwner(t, namespace, "first"), c.newOwner(t, namespace, "second")
		require.NoError(t, c.Create(ctx, controlledBy(first, named(t, mapKind, namespace, ""))))
		_, err := r.Apply(ctx, controlledBy(second, named(t, mapKind, namespace, "")))
		require.ErrorIs(t, err, apply.ErrOwned)
		require.Zero(t, r.writes.Load())
		first.UID = second.UID // as after the owner was restored
		require.Len(t, r.settle(t, controlledBy(first, named(t, mapKind, namespace, "")), apply.Patched).Object.GetOwnerReferences(), 1)
	})
	t.Run("an object that is being deleted", func(t *testing.T) {
		desired, r := named(t, mapKind, c.namespace(t), ""), c.reconciler(t, nil)
		desired.SetFinalizers([]string{"example.com/hold"})
		require.False(t, r.settle(t, desired, apply.Created).Terminating)
		require.NoError(t, c.Delete(ctx, desired))
		require.True(t, r.settle(t, desired, apply.Unchanged).Terminating)
	})
	t.Run("a filtered cache", func(t *testing.T) {
		namespace := c.namespace(t)
		service, settings := named(t, serviceKind, namespace, "spec: {type: NodePort, ports: [{port: 80, nodePort: 30020}]}"), named(t, mapKind, namespace, "")
		require.NoError(t, errors.Join(c.Create(ctx, service.DeepCopy()), c.Create(ctx, settings.DeepCopy())))
		c.useUpQuota(t, namespace, "configmaps", func() client.Object { return settings.DeepCopy() })
		for _, desired := range []client.Object{service, settings} {
			r := c.reconciler(t, new(frozen))
			for _, want := range []apply.Action{apply.Patched, apply.Unchanged} {
				result, err := r.Apply(ctx, desired)
				require.NoError(t, err)
				require.Equal(t, want, result.Action)
			}
			require.EqualValues(t, 2, r.writes.Load(), "one create that fails, and the patch")
		}
	})
	t.Run("a fight", func(t *testing.T) {
		namespace, r := c.namespace(t), c.reconciler(t, nil)
		desired := workload(t, namespace, "app:1", "")
		r.settle(t, desired, apply.Created)
		for repairs := 1; repairs <= 4; repairs++ {
			c.edit(t, desired, "replace", imagePointer, `"theirs"`)
			result := r.settle(t, desired, apply.Patched)
			require.Contains(t, result.Changes[0].String(), "set by other")
			if repairs < 3 {
				require.Empty(t, result.Contested)
			} else {
				require.Equal(t, []apply.Contest{{Path: imagePath, Manager: "other", Writes: repairs}}, result.Contested)
			}
		}
		for i := range 8 {
			require.Empty(t, r.settle(t, workload(t, namespace, fmt.Sprint("app:", 2+i%2), ""), apply.Patched).Contested, "changing our mind is no fight")
		}
	})
	// Neither removes a field of the other's. If they did, one would get ErrOwned, as testRival shows.
	t.Run("two appliers with one annotation want two values", func(t *testing.T) {
		namespace, appliers := c.namespace(t), []reconciler{c.reconciler(t, nil), c.reconciler(t, nil)}
		var result apply.Result
		for i := range 7 {
			var err error
			result, err = appliers[i%2].Apply(ctx, named(t, mapKind, namespace, fmt.Sprintf("data: {key: x%d}", i%2)))
			require.NoError(t, err)
		}
		require.Equal(t, []apply.Contest{{Path: "data.key", Writes: 3}}, result.Contested)
	})
	t.Run("why a Secret cannot be created", func(t *testing.T) {
		terminating := c.namespace(t)
		require.NoError(t, c.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: terminating}}))
		for namespace, want := range map[string]string{"missing": `namespaces "missing" not found`, terminating: "because it is being terminated"} {
			eventually(t, want, func() bool {
				secret := named(t, secretKind, namespace, "stringData: {k: hunter2}")
				secret.SetName(fmt.Sprint("s", names.Add(1)))
				_, err := c.reconciler(t, nil).Apply(ctx, secret)
				return strings.Contains(fmt.Sprint(err), want)
			})
		}
		_, err := c.reconciler(t, nil).Apply(ctx, named(t, secretKind, c.namespace(t), "type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: Zebra}"))
		require.ErrorContains(t, err, "invalid character")
		require.NotContains(t, err.Error(), "Z")
	})
}
