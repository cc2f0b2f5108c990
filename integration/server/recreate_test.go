package server

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func (c *cluster) applierWith(t *testing.T, config apply.Config, opts ...patch.Option) *apply.Applier {
	config.MaxWait = cmp.Or(config.MaxWait, patience)
	applier, err := apply.NewWithConfig(c.Client, config, opts...)
	require.NoError(t, err)
	return applier
}

func recreated(t *testing.T, applier *apply.Applier, desired client.Object) client.Object {
	t.Helper()
	result, err := applier.Recreate(ctx, desired)
	require.NoError(t, err)
	require.Equal(t, apply.Recreated, result.Action)
	again, err := applier.Recreate(ctx, desired)
	require.NoError(t, err)
	require.Equal(t, apply.Unchanged, again.Action)
	return result.Object
}

func (c *cluster) testWhatIsCarried(t *testing.T) {
	for _, form := range forms {
		t.Run("a Service/"+form, func(t *testing.T) {
			namespace, r := c.namespace(t), c.reconciler(t, nil)
			of := func(class string) client.Object {
				return inForm(t, form, named(t, serviceKind, namespace, "spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}], loadBalancerClass: "+class+"}"))
			}
			r.settle(t, of("a"), apply.Created)
			require.NoError(t, c.serverSideApply(t, serviceKind, namespace, "dns: a"))
			writes := r.writes.Load()
			service := recreated(t, r.Applier, of("b"))
			require.EqualValues(t, 5, r.writes.Load()-writes, "a refused patch, a dry run, the delete, the create, and one patch of managedFields")
			require.Equal(t, "a", service.GetAnnotations()["dns"])
			require.Equal(t, c.read(t, service).GetResourceVersion(), service.GetResourceVersion())
			require.NoError(t, c.serverSideApply(t, serviceKind, namespace, "dns: b"), "the field is still that writer's")
		})
		t.Run("a Secret/"+form, func(t *testing.T) {
			namespace, r := c.namespace(t), c.reconciler(t, nil)
			of := func(body string) client.Object { return inForm(t, form, named(t, secretKind, namespace, body)) }
			c.edit(t, r.settle(t, of("type: a, stringData: {a: a}"), apply.Created).Object, "add", "/data/b", `"Yg=="`)
			secret := recreated(t, r.Applier, of("type: b, immutable: true, stringData: {a: a}"))
			require.Equal(t, map[string]any{"a": "YQ==", "b": "Yg=="}, at(secret, "/data"))
			require.NotContains(t, secret.GetAnnotations()[patch.LastAppliedConfig], "YQ==")
			require.Equal(t, map[string]any{"a": "Yw=="}, at(recreated(t, r.Applier, of("type: b, immutable: true, stringData: {a: c}")), "/data"))
		})
	}
	t.Run("a webhook adds its sidecar on each create", func(t *testing.T) {
		namespace, r := c.namespace(t), c.reconciler(t, nil)
		c.serveAdmission(t, namespace, "{matchLabels: {kubernetes.io/metadata.name: "+namespace+"}}", func(request *admissionv1.AdmissionRequest) []byte {
			if request.Operation != admissionv1.Create {
				return nil
			}
			image := at(request.Object, imagePointer)
			if image == "app" {
				image = fmt.Sprint("app@", names.Add(1))
			}
			sidecar := operation("add", "/spec/template/spec/containers/-", `{"name":"proxy","image":"proxy"}`)
			return fmt.Appendf(nil, "[%s,%s]", sidecar, operation("replace", imagePointer, fmt.Sprintf("%q", image)))
		})
		of := func(size string) client.Object {
			return named(t, setKind, namespace, setWith("data", size, "replicas: 0"))
		}
		old := r.settle(t, of("1Gi"), apply.Created).Object
		set := recreated(t, r.Applier, of("2Gi"))
		require.Equal(t, at(old, "/spec/template"), at(set, "/spec/template"))
		c.edit(t, set, "add", "/metadata/annotations/dns", `"a"`)
		_, err := r.Recreate(ctx, of("3Gi"))
		require.ErrorContains(t, err, "so would a new object")
		require.Equal(t, set.GetUID(), c.read(t, set).GetUID())
	})
}

func (c *cluster) testRecreateLingers(t *testing.T) {
	namespace, cache := c.namespace(t), new(frozen)
	config, seen := c.counted()
	cached, err := client.New(config, client.Options{Scheme: c.Scheme(), Cache: &client.CacheOptions{Reader: cache, Unstructured: true}})
	require.NoError(t, err)
	applier, err := apply.NewWithConfig(cached, apply.Config{Reader: c.Client, MaxWait: 50 * time.Millisecond})
	require.NoError(t, err)
	of := func(value string) client.Object {
		return named(t, mapKind, namespace, "immutable: true, data: {a: "+value+"}")
	}
	_, err = applier.Recreate(ctx, of("a"))
	require.NoError(t, err)
	c.edit(t, of("a"), "add", "/metadata/finalizers", `["example.com/hold"]`)
	c.edit(t, of("a"), "add", "/metadata/annotations/dns", `"a"`)
	for call := range 2 {
		cache.object = c.read(t, of("a"))
		requests := seen.all.Load()
		_, err = applier.Recreate(ctx, of("b"))
		require.ErrorIs(t, err, apply.ErrPending)
		require.ErrorContains(t, err, "example.com/hold")
		require.Equal(t, call == 1, seen.all.Load() == requests)
	}
	c.edit(t, of("a"), "remove", "/metadata/finalizers", "null")
	cache.object = nil
	result, err := applier.Recreate(ctx, of("c"))
	require.NoError(t, err)
	require.Equal(t, apply.Recreated, result.Action)
	require.Equal(t, []any{"c", "a", nil}, []any{at(result.Object, "/data/a"), at(result.Object, "/metadata/annotations/dns"), at(result.Object, "/metadata/finalizers")})
}

func (c *cluster) testHeldCanary(t *testing.T) {
	o := &operated{cluster: c, t: t, namespace: c.namespace(t), size: 1}
	o.restart()
	o.reconcile(nil)
	c.mergePatch(t, o.set(), "", `{"spec":{"replicas":2,"updateStrategy":{"rollingUpdate":{"partition":1}}}}`)
	o.reconcile(nil)
	old, pods := c.read(t, o.set()), c.uidsOf(t, o.namespace, "Pod")
	o.size++
	o.reconcile(map[string]int{"image": 1})
	require.Equal(t, old.GetUID(), c.read(t, old).GetUID())
	require.NotEqual(t, pods["app-1"], c.uidsOf(t, o.namespace, "Pod")["app-1"], "the canary has started")
	o.reconcile(nil)
	eventually(t, "the growth, once the canary is taken back", func() bool {
		o.reconcile(nil)
		return c.read(t, old).GetUID() != old.GetUID()
	})
	require.Equal(t, pods["app-0"], c.uidsOf(t, o.namespace, "Pod")["app-0"])
}

func (c *cluster) testRecreatedDeployment(t *testing.T) {
	namespace, r := c.namespace(t), c.reconciler(t, nil)
	of := func(selector string) client.Object {
		return named(t, "apps/v1, kind: Deployment", namespace, "spec: {replicas: 2, selector: {matchLabels: {"+selector+"}}, "+fmt.Sprintf(podOf, "Always", "a")+"}")
	}
	isAvailable := func() bool { return at(c.read(t, of("")), "/status/availableReplicas") == int64(2) }
	r.settle(t, of("a: a"), apply.Created)
	eventually(t, "its pods", isAvailable)
	pods := c.uidsOf(t, namespace, "Pod")
	recreated(t, r.Applier, of("b: b"))
	eventually(t, "the adoption", isAvailable)
	require.Equal(t, pods, c.uidsOf(t, namespace, "Pod"))
}

func (c *cluster) testRecreateCustom(t *testing.T) {
	id := c.namespace(t)
	c.setUp(t, object(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.%s.example.com},
		spec: {group: %[1]s.example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true, storage: true,
		subresources: {status: {}, scale: {specReplicasPath: .spec.members, statusReplicasPath: .status.members}}, schema: {openAPIV3Schema: {type: object,
			x-kubernetes-validations: [
				{rule: "!has(oldSelf.status) || self.spec.version == oldSelf.spec.version", message: version is immutable},
				{rule: "!has(oldSelf.status) || self.spec.zone == oldSelf.spec.zone", message: zone is immutable, fieldPath: .spec.zone}],
			properties: {status: {type: object, properties: {members: {type: integer}}}, spec: {type: object, properties: {
				members: {type: integer, default: 1}, version: {type: integer, default: 0}, zone: {type: integer, default: 0}, class: {type: integer, default: 0},
				disk: {type: object, default: {size: 0}, properties: {size: {type: integer}}, x-kubernetes-validations: [{rule: self == oldSelf, message: stays while it exists}]}}}}}}}]}}`, id))
	c.setUp(t, object(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %s}, spec: {
		matchConstraints: {resourceRules: [{apiGroups: [%[1]s.example.com], apiVersions: [v1], operations: [UPDATE], resources: [gadgets]}]},
		validations: [{expression: "object.spec.class == oldObject.spec.class", message: "no"}]}}`, id))
	c.setUp(t, object(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %s}, spec: {policyName: %[1]s, validationActions: [Deny]}}`, id))
	eventually(t, "the schema", func() bool { return strings.Contains(string(c.openAPI(id+".example.com/v1")), "Gadget") })
	schemaless := c.applierWith(t, apply.Config{})
	informed := c.applierWith(t, apply.Config{OpenAPI: discovery.NewDiscoveryClientForConfigOrDie(c.config).OpenAPIV3()},
		patch.WithImmutablePaths(schema.GroupKind{Group: id + ".example.com", Kind: "Gadget"}, "spec.class"))
	_, err := informed.Recreate(ctx, gadget(t, id, ""))
	require.NoError(t, err)
	c.mergePatch(t, gadget(t, id, ""), "status", `{"status":{"members":1}}`)
	scale := object(t, "{apiVersion: autoscaling/v1, kind: Scale, metadata: {name: app, namespace: %s}, spec: {replicas: 7}}", id)
	require.NoError(t, c.SubResource("scale").Update(ctx, gadget(t, id, ""), client.WithSubResourceBody(scale), client.FieldOwner("autoscaler")))
	eventually(t, "the policy", func() bool {
		return c.Patch(ctx, gadget(t, id, ""), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"class":1}}`)), client.DryRunAll) != nil
	})
	for applier, specs := range map[*apply.Applier][]string{informed: {"version: 1", "zone: 1", "version: 1, disk: {size: 1}"}, schemaless: {"version: 1", "class: 1"}} {
		for _, spec := range specs {
			_, err := applier.Recreate(ctx, gadget(t, id, spec))
			require.True(t, apierrors.IsInvalid(err) && !errors.Is(err, apply.ErrImmutable), "%s: %v", spec, err)
		}
	}
	for _, spec := range []string{"disk: {size: 1}", "disk: {size: 1}, class: 1"} {
		require.Equal(t, int64(7), at(recreated(t, informed, gadget(t, id, spec)), "/spec/members"), spec)
	}
}

// The server adds defaults to a claim template, and the whole list of them is one value.
func (c *cluster) testRecreateOnlyFor(t *testing.T) {
	onlySize := apply.RecreateOnlyFor("spec.volumeClaimTemplates[*].spec.resources.requests.storage")
	for _, form := range forms {
		namespace, applier := c.namespace(t), c.applierWith(t, apply.Config{MaxWait: time.Minute})
		of := func(name, size, more string) client.Object {
			return inForm(t, form, named(t, setKind, namespace, setWith(name, size, "replicas: 0, "+more)))
		}
		_, err := applier.Recreate(ctx, of("data", "1Gi", ""), onlySize)
		require.NoError(t, err)
		for _, desired := range []client.Object{
			of("data, annotations: {a: a}", "2Gi", "minReadySeconds: 5"), of("data", "2Gi", "podManagementPolicy: Parallel"),
		} {
			_, err = applier.Recreate(ctx, desired, onlySize)
			require.ErrorIs(t, err, apply.ErrImmutable)
			require.ErrorContains(t, err, "RecreateOnlyFor does not allow")
			require.EqualValues(t, 1, c.read(t, desired).GetGeneration())
		}
		result, err := applier.Recreate(ctx, of("data", "2Gi", "minReadySeconds: 5"), onlySize)
		require.NoError(t, err)
		require.Equal(t, apply.Recreated, result.Action)
	}
}
