package server

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func (c *cluster) testExclusivePaths(t *testing.T) {
	const container = "/spec/template/spec/containers/0"
	for _, form := range forms {
		namespace, r := c.namespace(t), c.reconciler(t, nil, patch.WithExclusivePaths("spec"))
		desired := inForm(t, form, workload(t, namespace, "app:1", "env: [{name: A, value: a}]"))
		fresh := r.settle(t, desired, apply.Created).Object
		for pointer, value := range map[string]string{
			container + "/securityContext": `{"privileged":true}`, container + "/env/-": `{"name":"B"}`, container + "/imagePullPolicy": `"Always"`,
			"/spec/template/spec/containers/-": `{"name":"debug","image":"debug"}`, "/spec/template/spec/securityContext/runAsUser": "0",
			"/spec/template/spec/serviceAccountName": `"admin"`, "/spec/revisionHistoryLimit": "1", "/spec/strategy": `{"type":"Recreate"}`,
			"/spec/template/metadata/labels/hand": `"made"`,
		} {
			c.edit(t, desired, "add", pointer, value)
			result := r.settle(t, desired, apply.Patched)
			require.Equal(t, at(fresh, "/spec"), at(result.Object, "/spec"), pointer)
		}
		c.edit(t, desired, "add", "/spec/replicas", "8")
		c.edit(t, desired, "add", "/metadata/labels", `{"outside":"the-paths"}`)
		r.settle(t, desired, apply.Unchanged)

		service := inForm(t, form, named(t, serviceKind, namespace, "spec: {type: LoadBalancer, selector: {a: a}, ports: [{port: 80}]}"))
		fresh = r.settle(t, service, apply.Created).Object
		c.edit(t, service, "add", "/spec/selector/b", `"b"`)
		require.Equal(t, at(fresh, "/spec"), at(r.settle(t, service, apply.Patched).Object, "/spec"))
	}
}

func (c *cluster) testTakeoverFromOtherTools(t *testing.T) {
	for manager, create := range map[string]func(client.Object) error{
		"helm": func(obj client.Object) error { return c.Create(ctx, obj, client.FieldOwner("helm")) },
		"kubectl": func(obj client.Object) error {
			return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj.(*unstructured.Unstructured)), client.FieldOwner("kubectl"))
		},
	} {
		for _, form := range forms {
			r := c.reconciler(t, nil, patch.WithTakeover(manager))
			adopt := func(old, desired *unstructured.Unstructured, theirs ...string) (before client.Object, after apply.Result) {
				require.NoError(t, create(old.DeepCopy()))
				if theirs != nil {
					c.edit(t, old, "add", theirs[0], theirs[1])
				}
				return c.read(t, old), r.settle(t, inForm(t, form, desired), apply.Patched)
			}
			namespace := c.namespace(t)
			for _, same := range []*unstructured.Unstructured{
				workload(t, namespace, "app", "ports: [{containerPort: 80}], livenessProbe: {httpGet: {port: 80}}"),
				named(t, serviceKind, namespace, "spec: {type: LoadBalancer, selector: {a: a}, ports: [{port: 80}]}"),
				named(t, setKind, namespace, setWith("data", "1Gi", "")), named(t, jobKind, namespace, jobWith("a")),
			} {
				before, after := adopt(same, same)
				require.Empty(t, after.Changes, manager)
				require.Equal(t, at(before, "/spec"), at(c.read(t, same), "/spec"))
			}

			namespace = c.namespace(t)
			before, after := adopt(named(t, serviceKind, namespace, "spec: {type: NodePort, selector: {old: a}, ports: [{name: web, port: 80}, {name: old, port: 9}]}"),
				named(t, serviceKind, namespace, "spec: {type: NodePort, selector: {new: a}, ports: [{name: web, port: 80}]}"))
			require.Equal(t, map[string]any{"new": "a"}, at(after.Object, "/spec/selector"))
			require.Equal(t, []any{at(before, "/spec/ports/0")}, at(after.Object, "/spec/ports"))

			secret := func(data string) *unstructured.Unstructured {
				return object(t, "{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: %s}, data: {%s}}", namespace, data)
			}
			_, after = adopt(secret("user: YQ==, password: Yg=="), secret("user: YQ=="))
			require.Equal(t, "Yg==", at(after.Object, "/data/password"))

			old := workload(t, namespace, "app:1", "")
			require.NoError(t, unstructured.SetNestedField(old.Object, "noon", "spec", "template", "metadata", "annotations", "restartedAt"))
			itemsAt(old.Object, "spec", "template", "spec", "containers")[0]["name"] = "former"
			require.NoError(t, unstructured.SetNestedField(old.Object, int64(5), "spec", "replicas"))
			_, after = adopt(old, workload(t, namespace, "app:1", ""), "/spec/template/spec/containers/-", `{"name":"sidecar","image":"a"}`)
			const containers = "spec.template.spec.containers"
			require.Equal(t, []string{containers + "[name=former]", containers + "[name=app]"}, changed(after.Changes))
		}
	}
}

// withoutSecretData is a cache that is up to date, and drops a Secret's data to save memory.
type withoutSecretData struct{ client.Reader }

func (r withoutSecretData) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	err := r.Reader.Get(ctx, key, obj, opts...)
	obj.(*corev1.Secret).Data = nil
	return err
}

func TestAnIssuedKeyOutlivesACacheThatHidesIt(t *testing.T) {
	c := start(t)
	const placeholders = `{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: %s}, type: kubernetes.io/tls,
  data: {tls.crt: '', tls.key: ''}}`
	desired := inForm(t, "typed", object(t, placeholders, c.namespace(t)))
	_, err := c.createAnnotated(t, desired)
	require.NoError(t, err)
	issued := mergePatch(`{"data":{"tls.key":"a2V5"}}`)
	require.NoError(t, c.Patch(ctx, c.read(t, desired), issued, client.FieldOwner("issuer")))

	result, err := c.reconciler(t, withoutSecretData{c.Client}).Apply(ctx, desired)
	require.NoError(t, err)
	require.Equal(t, apply.Unchanged, result.Action)
	require.Equal(t, "a2V5", at(c.read(t, desired), "/data/tls.key"))
}
