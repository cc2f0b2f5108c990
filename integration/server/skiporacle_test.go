package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/openapi"
	"k8s.io/client-go/openapi/cached"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
	"github.com/objectmatcher/objectmatcher/internal/testing/patchcase"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// The real apply is the oracle here. Each request is put to a client that has just started, and to
// one that has seen the object's whole history. Whatever they say, the server then gets the request.

// style is a way to hold a body, and the form in which the cache holds its kind.
type style struct{ body, cache string }

var styles = []style{
	{"typed", "typed"}, {"unstructured", "unstructured"}, {"configuration", "typed"}, {"unstructured configuration", "typed"},
}

func (s style) String() string { return s.body + " against " + s.cache }

// applyPatch is client.Apply, which newer versions of controller-runtime deprecate.
type applyPatch struct{}

func (applyPatch) Type() types.PatchType                  { return types.ApplyPatchType }
func (applyPatch) Data(obj client.Object) ([]byte, error) { return json.Marshal(obj) }

// typedOr converts u to its Go type, if it has one.
func (c *cluster) typedOr(form string, u *unstructured.Unstructured) client.Object {
	converted, err := patchcase.InForm(c.Scheme(), form, u)
	if obj, ok := converted.(client.Object); ok && err == nil {
		return obj
	}
	return u.DeepCopy()
}

// applyAs sends u in a style, and returns the caller's value as the call has left it.
func (c *cluster) applyAs(through client.Client, s style, u *unstructured.Unstructured, options client.ApplyOptions) (any, error) {
	if !strings.HasSuffix(s.body, "configuration") {
		obj := c.typedOr(s.body, u)
		return obj, through.Patch(ctx, obj, applyPatch{}, &client.PatchOptions{FieldManager: options.FieldManager, Force: options.Force})
	}
	configuration := client.ApplyConfigurationFromUnstructured(u.DeepCopy())
	if typed, ok := applyconfigurations.ForKind(u.GroupVersionKind()).(runtime.ApplyConfiguration); ok && s.body == "configuration" {
		if text, _ := u.MarshalJSON(); json.Unmarshal(text, typed) == nil {
			configuration = typed
		}
	}
	return configuration, through.Apply(ctx, configuration, &options)
}

// gate stands for a cache that is never behind, and counts the applies that get past the wrapper.
type gate struct {
	client.Client
	shut    bool
	applies int
}

var errShut = errors.New("the gate is shut")

func (g *gate) pass(send func() error) error {
	if g.applies++; g.shut {
		return errShut
	}
	return send()
}

func (g *gate) Patch(ctx context.Context, obj client.Object, p client.Patch, opts ...client.PatchOption) error {
	return g.pass(func() error { return g.Client.Patch(ctx, obj, p, opts...) })
}

func (g *gate) Apply(ctx context.Context, obj runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	return g.pass(func() error { return g.Client.Apply(ctx, obj, opts...) })
}

// skipTally counts applies by what the server made of them.
type skipTally struct{ applies, refused, noOps, skipped, skippedAfterRestart int }

func (n skipTally) String() string {
	return fmt.Sprintf("%d applies, %d refused, %d no-ops: %d skipped (%.1f%%), and %d after a restart (%.1f%%)", n.applies, n.refused,
		n.noOps, n.skipped, n.share(n.skipped), n.skippedAfterRestart, n.share(n.skippedAfterRestart))
}

func (n skipTally) share(count int) float64 { return 100 * float64(count) / float64(n.noOps) }

func (n *skipTally) add(other skipTally) {
	*n = skipTally{n.applies + other.applies, n.refused + other.refused, n.noOps + other.noOps,
		n.skipped + other.skipped, n.skippedAfterRestart + other.skippedAfterRestart}
}

// trial is the life of one object under one running client.
type trial struct {
	*cluster
	t       *testing.T
	style   style
	config  apply.SkipConfig
	gate    *gate
	running client.Client
	tally   *skipTally
}

func (c *cluster) newTrial(t *testing.T, s style, u *unstructured.Unstructured, schemas openapi.Client, tally *skipTally) *trial {
	kind := new(unstructured.Unstructured)
	kind.SetGroupVersionKind(u.GroupVersionKind())
	r := &trial{cluster: c, t: t, style: s, gate: &gate{Client: c.Client}, tally: tally}
	r.config = apply.SkipConfig{Kinds: []client.Object{c.typedOr(s.cache, kind)}, OpenAPI: schemas}
	r.running = r.wrap(r.gate)
	return r
}

func (r *trial) wrap(g *gate) client.Client {
	wrapped, err := apply.SkipNoOps(client.Client(g), r.config)
	require.NoError(r.t, err)
	return wrapped
}

// apply puts one request to both clients and to the server, and returns the server's error.
func (r *trial) apply(u *unstructured.Unstructured, force bool) error {
	t, options := r.t, client.ApplyOptions{FieldManager: "operator", Force: &force}
	before := r.valuesAndOwners(u)
	_, err := r.applyAs(r.wrap(&gate{Client: r.Client, shut: true}), r.style, u, options)
	skippedAfterRestart, sentSoFar := err == nil, r.gate.applies
	filled, err := r.applyAs(r.running, r.style, u, options)
	skipped, reply := r.gate.applies == sentSoFar, filled
	if skipped {
		require.NoError(t, err)
		reply, err = r.applyAs(r.Client, r.style, u, options)
	}
	after := r.valuesAndOwners(u)
	if skipped || skippedAfterRestart {
		what := fmt.Sprintf("a false skip (running: %t, restarted: %t) of %s, %s", skipped, skippedAfterRestart, r.style, asJSON(u))
		require.NoError(t, err, what)
		require.Equal(t, before, after, what)
		require.Equal(t, r.asCached(reply), r.asCached(filled), "a skipped call must fill the object as the reply does: %s", r.style)
	}
	r.count(err, reflect.DeepEqual(before, after), skipped, skippedAfterRestart, u)
	return err
}

// asCached leaves out what the cache's form cannot hold, and so cannot give to a value in another form.
func (r *trial) asCached(value any) map[string]any {
	if r.style.body == r.style.cache {
		return timeless(value)
	}
	content := timeless(r.typedOr(r.style.cache, &unstructured.Unstructured{Object: plain(value).(map[string]any)}))
	for _, claim := range itemsAt(content, "spec", "volumeClaimTemplates") { // protobuf does not carry these
		delete(claim, "apiVersion")
		delete(claim, "kind")
	}
	return content
}

func (r *trial) count(err error, same, skipped, skippedAfterRestart bool, u *unstructured.Unstructured) {
	one := map[bool]int{true: 1}
	isNoOp := err == nil && same
	r.tally.add(skipTally{1, one[err != nil], one[isNoOp], one[skipped], one[skippedAfterRestart]})
	if isNoOp && !skippedAfterRestart && *showSent {
		r.t.Logf("sent (running client too: %t), %s: %.900s", !skipped, r.style, asJSON(u))
	}
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // it came from JSON
	return string(text)
}

// valuesAndOwners reads the stored object, or nil.
func (c *cluster) valuesAndOwners(u *unstructured.Unstructured) map[string]any {
	stored := blank(u)
	if c.Get(ctx, client.ObjectKeyFromObject(u), stored) != nil {
		return nil
	}
	return timeless(stored)
}

// statusMoves lists the kinds whose status the server's own controllers write at any moment.
var statusMoves = []any{"CustomResourceDefinition", "FlowSchema", "PriorityLevelConfiguration"}

// timeless leaves out what a request may touch without changing a value or an owner.
func timeless(obj any) map[string]any {
	content := plain(obj).(map[string]any)
	metadata := content["metadata"].(map[string]any)
	moves := slices.Contains(statusMoves, content["kind"])
	if moves {
		delete(content, "status")
	}
	var entries []string
	for _, entry := range itemsAt(metadata, "managedFields") {
		if delete(entry, "time"); !moves || entry["subresource"] != "status" {
			entries = append(entries, asJSON(entry))
		}
	}
	slices.Sort(entries)
	metadata["managedFields"] = entries
	delete(metadata, "resourceVersion")
	delete(metadata, "generation") // which each apply of an empty list raises in a NetworkPolicy, though none is stored
	return content
}

// schemasOf waits until the server has published the kinds of these CRDs, and returns a client that fetches each document once.
func (c *cluster) schemasOf(t *testing.T, crds ...*unstructured.Unstructured) openapi.Client {
	for _, crd := range crds {
		if crd.GetKind() == "CustomResourceDefinition" {
			version, kind := fmt.Sprint(at(crd, "/spec/group"), "/", at(crd, "/spec/versions/0/name")), at(crd, "/spec/names/kind")
			eventually(t, crd.GetName(), func() bool { return strings.Contains(string(c.openAPI(version)), fmt.Sprintf(`"kind":%q`, kind)) })
		}
	}
	return cached.NewClient(discovery.NewDiscoveryClientForConfigOrDie(c.config).OpenAPIV3())
}

// TestSkipsAgreeWithTheServer takes its manifests from the folder $MANIFESTS, as TestManifestsAreQuiet does.
func TestSkipsAgreeWithTheServer(t *testing.T) {
	c := start(t)
	var all skipTally
	part := func(name string, run func(*testing.T, *skipTally)) (tally skipTally) {
		t.Run(name, func(t *testing.T) {
			run(t, &tally)
			t.Log(tally)
			require.NotZero(t, tally.skipped)
		})
		all.add(tally)
		return tally
	}
	if manifests := part("manifests", c.skipManifests); manifests.noOps > 0 {
		assert.GreaterOrEqual(t, manifests.share(manifests.skipped), 98.0)
	}
	part("kinds", c.skipEveryKind)
	part("cases", c.skipCases)
	part("histories", c.skipHistories)
	t.Log("in all: ", all)
	assert.GreaterOrEqual(t, all.share(all.skipped), 85.0)
	assert.GreaterOrEqual(t, all.share(all.skippedAfterRestart), 75.0)
}

// applyTwice creates an object in each style, applies it again, and deletes it.
func (c *cluster) applyTwice(t *testing.T, u *unstructured.Unstructured, schemas openapi.Client, tally *skipTally) {
	for _, s := range styles {
		r := c.newTrial(t, s, u, schemas, tally)
		if r.apply(u, true) != nil {
			continue
		}
		_ = r.apply(u, true) // which the server refuses for a few kinds, such as a Pod that admission has added to
		c.remove(t, u)
	}
}

// remove deletes an object at once, as no controller would come to end it.
func (c *cluster) remove(t *testing.T, u *unstructured.Unstructured) {
	background := client.PropagationPolicy("Background")
	require.NoError(t, client.IgnoreNotFound(c.Delete(ctx, u.DeepCopy(), client.GracePeriodSeconds(0), background)))
	_ = c.Patch(ctx, u.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))) // if it is still there
}

// lingers lists the kinds that cannot be deleted and made again at once. They stay, and the styles take turns on them.
var lingers = []string{"Namespace", "CustomResourceDefinition", "ServiceAccount", "ServiceCIDR"}

func (c *cluster) applyInEachStyle(t *testing.T, u *unstructured.Unstructured, schemas openapi.Client, tally *skipTally) {
	switch {
	case dryRunIfRemote(u) != nil:
	case slices.Contains(lingers, u.GetKind()):
		for _, s := range styles {
			if r := c.newTrial(t, s, u, schemas, tally); c.applyOnce(s, u) == nil {
				_ = r.apply(u, true) // a refusal is counted
			}
		}
	default:
		c.applyTwice(t, u, schemas, tally)
	}
}

func (c *cluster) applyOnce(s style, u *unstructured.Unstructured) error {
	_, err := c.applyAs(c.Client, s, u, client.ApplyOptions{FieldManager: "operator", Force: new(true)})
	return err
}

func (c *cluster) skipManifests(t *testing.T, tally *skipTally) {
	objects, err := manifest.Reader{}.Load(cmp.Or(os.Getenv("MANIFESTS"), "../../examples"))
	require.NoError(t, err)
	c.prepareFor(t, objects)
	var crds []*unstructured.Unstructured
	for _, o := range objects {
		if u := o.Unstructured(); o.Kind == "CustomResourceDefinition" {
			unstructured.RemoveNestedField(u.Object, "spec", "conversion") // which the server would dial
			c.applyInEachStyle(t, u, nil, tally)
			crds = append(crds, u)
		}
	}
	schemas := c.schemasOf(t, crds...)
	for _, o := range objects[len(crds):] {
		u := o.Unstructured()
		u.SetNamespace(cmp.Or(o.Namespace, "default"))
		removeWhatAnExportAdds(u)
		if o.Name != "" {
			c.applyInEachStyle(t, u, schemas, tally)
		}
	}
}

// removeWhatAnExportAdds makes a manifest of what kubectl get printed. A status that someone typed stays.
func removeWhatAnExportAdds(u *unstructured.Unstructured) {
	if created := u.GetCreationTimestamp(); !created.IsZero() || u.GetResourceVersion() != "" {
		unstructured.RemoveNestedField(u.Object, "metadata", "creationTimestamp")
		delete(u.Object, "status")
	}
	for _, exported := range []string{"resourceVersion", "uid", "generation", "managedFields"} {
		unstructured.RemoveNestedField(u.Object, "metadata", exported)
	}
}

func (c *cluster) skipEveryKind(t *testing.T, tally *skipTally) {
	namespace := c.namespace(t)
	for i, o := range everyKind(t, namespace) {
		u := o.Unstructured()
		u.SetNamespace(namespace)
		u.SetName(cmp.Or(o.Name, fmt.Sprint(namespace, "-", i)))
		c.applyInEachStyle(t, u, nil, tally)
	}
}

func (c *cluster) skipCases(t *testing.T, tally *skipTally) {
	var runs []func()
	for i, name := range patchcase.Names(testdata) {
		for _, s := range []style{styles[i%2], styles[2+i/2%2]} {
			test, err := patchcase.Load(testdata, name, c.namespace(t))
			require.NoError(t, err)
			if dryRunIfRemote(test.Create) != nil || dryRunIfRemote(test.Desired) != nil {
				continue
			}
			for _, u := range test.Setup {
				c.setUp(t, u)
			}
			runs = append(runs, func() { t.Run(name+"/"+s.String(), func(t *testing.T) { c.skipCase(t, test, s, tally) }) })
		}
	}
	for _, run := range runs { // the server takes a second to publish a CRD, so all are set up first
		run()
	}
}

func (c *cluster) skipCase(t *testing.T, test *patchcase.Case, s style, tally *skipTally) {
	r := c.newTrial(t, s, test.Create, c.schemasOf(t, test.Setup...), tally)
	if r.apply(test.Create, true) != nil {
		return // server-side apply refuses some of what a create takes, such as a repeated key
	}
	defer c.remove(t, test.Create) // which frees a node port for the next style
	_ = r.apply(test.Create, true)
	for _, edit := range test.Others {
		// An edit may count on what only the library's own create stores.
		_ = c.SubResource(edit.Subresource).Patch(ctx, test.Create.DeepCopy(), client.RawPatch(edit.PatchType(), edit.Patch),
			client.FieldOwner(cmp.Or(edit.Manager, "other")))
	}
	for _, force := range []bool{false, true} {
		_ = r.apply(test.Desired, force) // a refusal is counted
	}
}
