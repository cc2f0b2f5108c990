package server

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// gadgets is a CRD of its own group. Each of specs is the schema of one version's spec, and the last is stored.
func gadgets(t *testing.T, group string, specs ...string) *unstructured.Unstructured {
	var versions []string
	for i, spec := range specs {
		versions = append(versions, fmt.Sprintf("{name: v%d, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, %s}}}}}", i+1, i == len(specs)-1, spec))
	}
	return object(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.%s.example.com},
		spec: {group: %[1]s.example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [%s]}}`, group, strings.Join(versions, ", "))
}

// gadget is in the namespace, and of the group, called id.
func gadget(t *testing.T, id, spec string) *unstructured.Unstructured {
	return named(t, id+".example.com/v1, kind: Gadget", id, "spec: {"+spec+"}")
}

func routesWith(more string) string {
	return "routes: {type: array, items: {type: object, properties: {name: {type: string}, note: {type: string}, " + more + "}}}"
}

// awaitField waits until the server would store a field of u. It publishes a CRD's new schema and starts to use it
// in two separate steps, in either order.
func (c *cluster) awaitField(t *testing.T, u *unstructured.Unstructured, pointer string) {
	eventually(t, pointer, func() bool {
		trial := u.DeepCopy()
		trial.SetName("trial")
		return c.Create(ctx, trial, client.DryRunAll) == nil && at(trial, pointer) != nil
	})
}

func TestCustomKinds(t *testing.T) {
	c := start(t)
	t.Run("schemas come from the server", c.testFetchedSchemas)
	t.Run("the storage version's defaults", func(t *testing.T) {
		id := c.namespace(t)
		crd := gadgets(t, id, "properties: {"+routesWith("weight: {type: integer}")+"}", "properties: {"+routesWith("weight: {type: integer, default: 1}")+"}")
		c.upgradeCRD(t, crd)
		desired := gadget(t, id, "routes: [{name: a}]")
		_, err := c.createAnnotated(t, desired)
		require.NoError(t, err)
		require.EqualValues(t, 1, at(c.read(t, desired), "/spec/routes/0/weight"))
		eventually(t, "both documents", func() bool { return strings.Contains(string(c.openAPI(id+".example.com/v2")), "Gadget") })
		for _, opt := range []patch.Option{patch.WithCRDs(crd), patch.WithOpenAPI(c.openAPI(id+".example.com/v1"), c.openAPI(id+".example.com/v2"))} {
			maker, err := patch.New(opt)
			require.NoError(t, err)
			result, err := maker.Calculate(c.read(t, desired), desired)
			require.NoError(t, err)
			require.Empty(t, result.Changes())
		}
	})
	t.Run("nulls by each way of writing", func(t *testing.T) {
		id := c.namespace(t)
		crd := gadgets(t, id, `properties: {values: {type: object, x-kubernetes-preserve-unknown-fields: true},
			expiry: {type: string, nullable: true, default: 720h}, size: {type: integer, default: 1}}`)
		c.upgradeCRD(t, crd)
		const withNulls = "values: {a: null, list: [{b: null}]}, expiry: null, size: null"
		for _, opts := range [][]patch.Option{nil, {patch.WithCRDs(crd)}} {
			maker, err := patch.New(opts...)
			require.NoError(t, err)
			for way, write := range writers {
				_, err := c.createAnnotated(t, gadget(t, id, "values: {a: 1}, expiry: 1h, size: 2"))
				require.NoError(t, err)
				for _, spec := range []string{withNulls, "values: {}"} {
					result, err := maker.Calculate(c.read(t, gadget(t, id, "")), gadget(t, id, spec))
					require.NoError(t, err)
					require.False(t, result.IsEmpty(), way)
					write(t, c, result, gadget(t, id, spec))
					stored := c.read(t, gadget(t, id, ""))
					result, err = maker.Calculate(stored, gadget(t, id, spec))
					require.NoError(t, err)
					require.True(t, result.IsEmpty() && !result.AnnotationStale, "%s must settle: %v", way, result.Changes())
					if way == "into" || way == "json-patch" {
						fresh := gadget(t, id, spec)
						fresh.SetName("fresh")
						require.NoError(t, c.Create(ctx, fresh, client.DryRunAll))
						require.Equal(t, at(fresh, "/spec"), at(stored, "/spec"), way)
					}
				}
				require.NoError(t, c.Delete(ctx, gadget(t, id, "")))
			}
		}
	})
	t.Run("a kept member that makes the write invalid goes with its block", func(t *testing.T) {
		id, r := c.namespace(t), c.reconciler(t, nil)
		const block = "{type: object, properties: {bucket: {type: string}, region: {type: string}}}"
		c.upgradeCRD(t, gadgets(t, id, "x-kubernetes-validations: [{rule: 'has(self.s3) != has(self.gcs)'}], properties: {s3: "+block+", gcs: "+block+"}"))
		c.edit(t, r.settle(t, gadget(t, id, "s3: {bucket: a}"), apply.Created).Object, "add", "/spec/s3/region", `"theirs"`)
		result, err := r.Apply(ctx, gadget(t, id, "gcs: {bucket: a}"))
		require.NoError(t, err)
		require.Equal(t, at(gadget(t, id, "gcs: {bucket: a}"), "/spec"), at(result.Object, "/spec"))
	})
	t.Run("a real write sends a pruned field again", func(t *testing.T) {
		id, r := c.namespace(t), c.reconciler(t, nil)
		c.upgradeCRD(t, gadgets(t, id, "properties: {size: {type: integer}}"))
		require.Len(t, r.settle(t, gadget(t, id, "size: 1, tier: gold"), apply.Created).Overridden, 1)
		c.upgradeCRD(t, gadgets(t, id, "properties: {size: {type: integer}, tier: {type: string}}"))
		c.awaitField(t, gadget(t, id, "tier: gold"), "/spec/tier")
		require.Equal(t, "gold", at(r.settle(t, gadget(t, id, "size: 2, tier: gold"), apply.Patched).Object, "/spec/tier"))
	})
}

func (c *cluster) testFetchedSchemas(t *testing.T) {
	id := c.namespace(t)
	const ports = "ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name], properties: {name: {type: string}}}}"
	c.upgradeCRD(t, gadgets(t, id, "properties: {"+ports+", "+routesWith("")+"}"))
	c.setUp(t, named(t, "rbac.authorization.k8s.io/v1, kind: Role", id, "rules: [{apiGroups: ["+id+".example.com], resources: [gadgets], verbs: [get, create, patch]}]"))
	c.setUp(t, named(t, "rbac.authorization.k8s.io/v1, kind: RoleBinding", id, "roleRef: {kind: Role, name: app}, subjects: [{kind: ServiceAccount, name: default}]"))
	var fetches atomic.Int64
	access := rest.CopyConfig(c.config)
	access.Impersonate.UserName = "system:serviceaccount:" + id + ":default"
	access.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.URL.Path == "/openapi/v3" { // the index, with which each fetch starts
				fetches.Add(1)
			}
			return next.RoundTrip(r)
		})
	})
	manager := newManager(t, c, access)
	require.ErrorContains(t, manager.GetAPIReader().Get(ctx, client.ObjectKey{Name: "gadgets." + id + ".example.com"}, gadgets(t, id)), "forbidden")
	_, err := apply.ForManager(manager)
	require.NoError(t, err)
	applier, err := apply.ForManager(manager)
	require.NoError(t, err, "a second one on the same manager")
	desired := gadget(t, id, "ports: [{name: ours}], routes: [{name: a}]")
	eventually(t, "the role", func() bool { _, err := applier.Apply(ctx, desired); return err == nil })

	c.edit(t, desired, "add", "/spec/ports/-", `{"name":"theirs"}`)
	c.edit(t, desired, "add", "/spec/routes/0/note", `"drift"`)
	result, err := applier.Apply(ctx, desired)
	require.NoError(t, err)
	require.Equal(t, at(gadget(t, id, "ports: [{name: ours}, {name: theirs}], routes: [{name: a}]"), "/spec"), at(result.Object, "/spec"))
	require.EqualValues(t, 1, fetches.Load())

	// To the old copy of the schema a new default looks like drift. The reply to that write shows otherwise.
	c.upgradeCRD(t, gadgets(t, id, "properties: {"+ports+", "+routesWith("weight: {type: integer, default: 1}")+"}"))
	c.awaitField(t, desired, "/spec/routes/0/weight")
	result, err = applier.Apply(ctx, gadget(t, id, "ports: [{name: ours}], routes: [{name: b}]"))
	require.NoError(t, err)
	require.Empty(t, result.Overridden)
	require.EqualValues(t, 2, fetches.Load())
}
