package skip

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

var ctx = context.Background()

// cluster is a client with one Deployment. A test says what a write does to it, and when the cache sees that.
type cluster struct {
	client.Client
	stored, cached *appsv1.Deployment
	// onWrite, if set, stands for the server's handling of the next writes.
	onWrite func() error
	writes  int
	// reads counts those that go past the cache.
	reads int
}

// rig is a wrapped cluster whose Deployment has two replicas that the manager "us" has applied.
type rig struct {
	*cluster
	t       *testing.T
	skipper *Skipper
	wrapped client.Client
	now     time.Time
}

func newRig(t *testing.T, inside ...func(client.Client) client.Client) *rig {
	r := &rig{t: t, cluster: &cluster{Client: fake.NewClientBuilder().Build(), stored: desired(2)}}
	r.stored.ResourceVersion, r.stored.UID, r.stored.Generation = "1", "uid", 1
	r.stored.Spec.Template.Labels = map[string]string{"theirs": "1"}
	require.NoError(t, json.Unmarshal([]byte(`[{"manager": "us", "operation": "Apply", "apiVersion": "apps/v1",
		"fieldsV1": {"f:spec":{"f:replicas":{}}}}]`), &r.stored.ManagedFields))
	r.sync()
	var inner client.Client = r.cluster
	for _, wrap := range inside {
		inner = wrap(inner)
	}
	var err error
	r.skipper, err = New(inner, []client.Object{&appsv1.Deployment{}}, nil)
	require.NoError(t, err)
	r.skipper.now, r.wrapped = func() time.Time { return r.now }, r.skipper.Client()
	return r
}

func desired(replicas int32) *appsv1.Deployment {
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
		Spec:       appsv1.DeploymentSpec{Replicas: ptr.To(replicas)},
	}
}

// body is an apply of replicas alone, and so the same under every version of k8s.io/api.
func body(replicas int) client.Patch {
	return client.RawPatch(types.ApplyPatchType,
		[]byte(`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web"},"spec":{"replicas":`+strconv.Itoa(replicas)+`}}`))
}

// sends reports whether an apply reaches the server.
func (r *rig) sends(replicas int, opts ...client.PatchOption) bool {
	before := r.writes
	_ = r.wrapped.Patch(ctx, desired(0), body(replicas), append([]client.PatchOption{client.FieldOwner("us")}, opts...)...)
	return r.writes > before
}

func (c *cluster) sync() { c.cached = c.stored.DeepCopy() }

// edit stores a new version.
func (c *cluster) edit(change func(*appsv1.Deployment)) {
	version, _ := strconv.Atoi(c.stored.ResourceVersion)
	c.stored.ResourceVersion = strconv.Itoa(version + 1)
	change(c.stored)
}

func (c *cluster) editOnWrite(change func(*appsv1.Deployment)) {
	c.onWrite = func() error {
		c.edit(change)
		c.onWrite = nil
		return nil
	}
}

// Get hands out the cache's own memory, as a cache with UnsafeDisableDeepCopy does.
func (c *cluster) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if typed, ok := into.(*appsv1.Deployment); ok {
		*typed = *c.cached
		return nil
	}
	return convert(c.cached, into)
}

func (c *cluster) write(reply any) error {
	if c.writes++; c.onWrite != nil {
		if err := c.onWrite(); err != nil {
			return err
		}
	}
	if reply == nil {
		return nil
	}
	reflect.ValueOf(reply).Elem().SetZero()
	return convert(c.stored, reply)
}

func (c *cluster) IsObjectNamespaced(runtime.Object) (bool, error) {
	return c.stored.Namespace != "", nil
}

func (c *cluster) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	return c.write(obj)
}

func (c *cluster) Update(_ context.Context, obj client.Object, opts ...client.UpdateOption) error {
	new(client.UpdateOptions).ApplyOptions(opts)
	return c.write(obj)
}

func (c *cluster) Patch(_ context.Context, obj client.Object, _ client.Patch, opts ...client.PatchOption) error {
	new(client.PatchOptions).ApplyOptions(opts)
	return c.write(obj)
}

func (c *cluster) Delete(_ context.Context, _ client.Object, opts ...client.DeleteOption) error {
	new(client.DeleteOptions).ApplyOptions(opts)
	return c.write(nil)
}

func (c *cluster) DeleteAllOf(context.Context, client.Object, ...client.DeleteAllOfOption) error {
	return c.write(nil)
}

func (c *cluster) Status() client.SubResourceWriter { return part{cluster: c} }

func (c *cluster) SubResource(string) client.SubResourceClient { return part{cluster: c} }

type part struct {
	client.SubResourceClient
	cluster *cluster
}

// Get is how the library reads past the cache.
func (p part) Get(_ context.Context, _, into client.Object, _ ...client.SubResourceGetOption) error {
	p.cluster.reads++
	return convert(p.cluster.stored, into)
}

func (p part) Create(context.Context, client.Object, client.Object, ...client.SubResourceCreateOption) error {
	return p.cluster.write(nil)
}

func (p part) Update(_ context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	return p.cluster.write(cmp.Or(new(client.SubResourceUpdateOptions).ApplyOptions(opts).SubResourceBody, obj))
}

func (p part) Patch(_ context.Context, obj client.Object, _ client.Patch, opts ...client.SubResourcePatchOption) error {
	return p.cluster.write(cmp.Or(new(client.SubResourcePatchOptions).ApplyOptions(opts).SubResourceBody, obj))
}

// owned is client.WithFieldOwner, which the oldest controller-runtime lacks. Its last word overrules the caller's.
type owned struct {
	client.Client
	first, last []client.PatchOption
}

func (o *owned) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	return o.Client.Patch(ctx, obj, patch, slices.Concat(o.first, opts, o.last)...)
}
