package apply_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// household is an owner on a fake server that can refuse requests. Its operator has a cache,
// which shows the server as it was when the pass began, and a Reader that is never behind.
type household struct {
	*testing.T
	client.Client
	parent   *appsv1.Deployment
	children apply.Children
	// refuse holds errors by verb and name, as in "create a". A list has the name of its Go type.
	refuse map[string]error
	events []string
	// requests lists what has reached the server, by the same names.
	requests []string
	// While lagging is true, the cache does not catch up.
	lagging bool
	cache   client.Reader
	// server is what the operator sends its requests to.
	server client.WithWatch
}

type naming = func(*apply.Pass) (bool, error)

var errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("request 17 is denied"))

func newHousehold(t *testing.T) *household {
	h := &household{T: t, parent: &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "uid"}}}
	unless := func(request string, send func() error) error {
		request = witnessName.ReplaceAllString(request, "witness")
		h.requests = append(h.requests, request)
		if err := h.refuse[request]; err != nil {
			return err
		}
		return send()
	}
	h.Client = fake.NewClientBuilder().WithRESTMapper(mapper).WithObjects(h.parent).Build()
	h.server = interceptor.NewClient(h.Client.(client.WithWatch), interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
			return unless("get "+key.Name, func() error { return c.Get(ctx, key, obj) })
		},
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			return unless(fmt.Sprintf("list %T", list), func() error { return c.List(ctx, list, opts...) })
		},
		Create: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			obj.SetUID(uuid.NewUUID())
			return unless("create "+obj.GetName(), func() error { return c.Create(ctx, obj, opts...) })
		},
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, p client.Patch, opts ...client.PatchOption) error {
			return unless("patch "+obj.GetName(), func() error { return c.Patch(ctx, obj, p, opts...) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.DeleteOption) error {
			return unless("delete "+obj.GetName(), func() error { return c.Delete(ctx, obj, opts...) })
		},
	})
	h.children = apply.Children{Domain: "example.com", Kinds: []client.Object{
		&corev1.ConfigMap{}, &corev1.Secret{}, &batchv1.Job{}, &rbacv1.ClusterRole{}, &corev1.PersistentVolumeClaim{},
	}}
	h.restart()
	return h
}

var witnessName = regexp.MustCompile(`objectmatcher-witness-\w+`)

var mapper = testrestmapper.TestOnlyStaticRESTMapper(scheme.Scheme)

// restart gives the operator a new Applier.
func (h *household) restart() { h.children.Applier = h.newApplier(h.server) }

func (h *household) newApplier(writer client.WithWatch) *apply.Applier {
	cached := interceptor.NewClient(writer, interceptor.Funcs{
		Get: func(ctx context.Context, _ client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
			return cmp.Or(h.refuse["get "+key.Name], h.cache.Get(ctx, key, obj))
		},
		List: func(ctx context.Context, _ client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			return cmp.Or(h.refuse[fmt.Sprintf("list %T", list)], h.cache.List(ctx, list, opts...))
		},
	})
	applier, err := apply.NewWithConfig(cached, apply.Config{Reader: h.server, Recorder: h})
	require.NoError(h, err)
	return applier
}

// catchUp makes the cache show what the server holds now.
func (h *household) catchUp() {
	lists := []client.ObjectList{
		new(corev1.ConfigMapList), new(corev1.SecretList), new(corev1.ServiceList), new(corev1.PersistentVolumeClaimList),
		new(appsv1.DeploymentList), new(appsv1.DaemonSetList), new(appsv1.StatefulSetList), new(batchv1.JobList), new(rbacv1.ClusterRoleList),
	}
	for _, list := range lists {
		require.NoError(h, h.List(h.Context(), list))
	}
	h.cache = fake.NewClientBuilder().WithLists(lists...).Build()
}

// reconcile runs a pass, and leaves its requests alone in h.requests.
func (h *household) reconcile(name naming) (apply.Report, error) {
	if !h.lagging {
		h.catchUp()
	}
	h.requests = nil
	return h.children.Reconcile(h.Context(), h.parent, name)
}

func (h *household) Event(on runtime.Object, _, _, message string) {
	about := on.(*corev1.ObjectReference)
	require.Equal(h, "Deployment shop/web", about.Kind+" "+about.Namespace+"/"+about.Name, message)
	h.events = append(h.events, message)
}

func (*household) Eventf(runtime.Object, string, string, string, ...any) {}

func (*household) AnnotatedEventf(runtime.Object, map[string]string, string, string, string, ...any) {
}

func (h *household) all(children ...client.Object) naming {
	return func(pass *apply.Pass) (bool, error) {
		for _, desired := range children {
			pass.Apply(h.Context(), desired)
		}
		return true, nil
	}
}

// pass runs one, and requires its reason.
func (h *household) pass(reason string, name naming) (message string, err error) {
	h.Helper()
	report, err := h.reconcile(name)
	require.Equal(h, reason, report.Ready.Reason, "%s: %v", report.Ready.Message, err)
	require.Equal(h, reason != "Ready" && err == nil, report.RequeueAfter == 10*time.Second)
	return report.Ready.Message, err
}

func (h *household) must(reason string, name naming) string {
	h.Helper()
	message, err := h.pass(reason, name)
	require.NoError(h, err)
	return message
}

func (h *household) stored(like client.Object) client.Object {
	obj := like.DeepCopyObject().(client.Object)
	if err := h.Get(h.Context(), client.ObjectKeyFromObject(obj), obj); err != nil {
		require.True(h, apierrors.IsNotFound(err), err)
		return nil
	}
	return obj
}

func (h *household) has(want bool, objects ...client.Object) {
	h.Helper()
	for _, obj := range objects {
		require.Equal(h, want, h.stored(obj) != nil, obj.GetName())
	}
}

func (h *household) edit(like client.Object, change func(client.Object)) {
	obj := h.stored(like)
	change(obj)
	require.NoError(h, h.Update(h.Context(), obj))
}

func (h *household) deleteParent() {
	require.NoError(h, h.Delete(h.Context(), h.parent))
	h.parent = h.stored(h.parent).(*appsv1.Deployment)
}

func clusterRole(name string) client.Object {
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func plainSecret(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, StringData: map[string]string{"a": "1"}}
}

// dryRun returns a client that makes each write a dry run, and answers a patch as a real server would.
func (h *household) dryRun() client.WithWatch {
	return interceptor.NewClient(h.server, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			return c.Create(ctx, obj, append(opts, client.DryRunAll)...)
		},
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, p client.Patch, opts ...client.PatchOption) error {
			new(client.PatchOptions).ApplyOptions(append(opts, client.DryRunAll))
			return fake.NewClientBuilder().WithObjects(h.stored(obj)).Build().Patch(ctx, obj, p)
		},
		Delete: func(_ context.Context, _ client.WithWatch, _ client.Object, opts ...client.DeleteOption) error {
			new(client.DeleteOptions).ApplyOptions(append(opts, client.DryRunAll))
			return nil
		},
	})
}
