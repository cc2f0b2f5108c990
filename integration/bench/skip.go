package main

import (
	"context"
	"encoding/json"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	appsv1apply "k8s.io/client-go/applyconfigurations/apps/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	_ "k8s.io/kubernetes/pkg/apis/apps/install" // the server's defaults for a Deployment
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

const operator = client.FieldOwner("operator")

// applyPatch is client.Apply, which newer versions of controller-runtime deprecate.
type applyPatch struct{}

func (applyPatch) Type() types.PatchType                  { return types.ApplyPatchType }
func (applyPatch) Data(obj client.Object) ([]byte, error) { return json.Marshal(obj) }

// applied is a cache that holds the Deployment as the server's own code stores a body, with a controller's status.
// Each read shows a newer status. It has no way to write, so a request that is sent panics.
type applied struct {
	client.Client
	live *appsv1.Deployment
}

func newApplied(body any) *applied {
	gvk, all := appsv1.SchemeGroupVersion.WithKind("Deployment"), legacyscheme.Scheme
	manager := must(managedfields.NewDefaultFieldManager(applyconfigurations.NewTypeConverter(scheme.Scheme), all, all, all, gvk, gvk.GroupVersion(), "", nil))
	content := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(body))}
	delete(content.Object, "status")
	empty := new(appsv1.Deployment)
	empty.SetGroupVersionKind(gvk)
	live, recorded := must(manager.Apply(empty, content, string(operator), true)).(*appsv1.Deployment), load("deployment", true).live.(*appsv1.Deployment)
	live.UID, live.Status = recorded.UID, recorded.Status
	for _, entry := range recorded.ManagedFields {
		if entry.Subresource == "status" {
			live.ManagedFields = append(live.ManagedFields, entry)
		}
	}
	return &applied{fake.NewClientBuilder().Build(), live}
}

func (c *applied) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	c.live.Status.ObservedGeneration++
	c.live.ResourceVersion = strconv.FormatInt(c.live.Status.ObservedGeneration, 10)
	c.live.DeepCopyInto(into.(*appsv1.Deployment))
	return nil
}

func (*applied) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	panic("the benchmark does not measure what it says: sent")
}

func (c *applied) Apply(ctx context.Context, _ runtime.ApplyConfiguration, _ ...client.ApplyOption) error {
	return c.Patch(ctx, nil, nil)
}

func (c *applied) skipping() client.Client {
	return must(apply.SkipNoOps(client.Client(c), apply.SkipConfig{Kinds: []client.Object{&appsv1.Deployment{}}}))
}

// extract is the baseline: read the cache, take out our fields, and compare them with the configuration.
func (c *applied) extract(desired *appsv1apply.DeploymentApplyConfiguration) func() {
	return func() {
		live := new(appsv1.Deployment)
		check(c.Get(context.Background(), client.ObjectKey{}, live) == nil, "read")
		equality.Semantic.DeepEqual(must(appsv1apply.ExtractDeployment(live, string(operator))), desired)
	}
}

func skipRows() []row {
	ctx, desired := context.Background(), load("deployment", true).desired.(*appsv1.Deployment)
	desired.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("Deployment"))
	text := must(json.Marshal(desired))
	decode := func() *appsv1apply.DeploymentApplyConfiguration {
		configuration := new(appsv1apply.DeploymentApplyConfiguration)
		check(json.Unmarshal(text, configuration) == nil, "decoded")
		return configuration
	}
	cache, configuration := newApplied(desired), decode()
	warm, baseline := cache.skipping(), cache.extract(configuration)
	patch := func() {
		obj := *desired // the call replaces what the copy holds, and changes nothing in it
		check(warm.Patch(ctx, &obj, applyPatch{}, operator) == nil, "skipped")
	}
	return []row{
		{"SkipNoOps, typed, after a status write", "deployment", patch, baseline},
		{"SkipNoOps, typed, after a start or a change", "deployment", func() {
			cache.live.Generation++
			patch()
		}, baseline},
		// The call fills a configuration in place, so each needs a new one. The baseline is given the same work.
		{"SkipNoOps, an apply configuration, after a status write", "deployment", func() {
			check(warm.Apply(ctx, decode(), operator) == nil, "skipped")
		}, func() { cache.extract(decode())() }},
	}
}
