package apply

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"
	clocktesting "k8s.io/utils/clock/testing"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// server is a fake client that, like a real one, gives UIDs, answers dry runs, and refuses to change
// immutable fields.
type server struct {
	client.WithWatch
	// requests lists the writes that were no dry runs, and reads what an Applier of start has read past its cache.
	requests, reads []string
	// fail gives the answer to some requests, by their names in those lists.
	fail map[string]error

	// cache holds what the server held at the last sync.
	cache client.Reader
	// stripsManagedFields says whether the next sync leaves managedFields out, as many operators' caches do.
	stripsManagedFields bool
}

func newServer() *server { return &server{WithWatch: newFake(), fail: map[string]error{}} }

func newFake(objects ...runtime.Object) client.WithWatch {
	// Newer fakes rewrite managedFields and hide them. These two steps have them stored and shown as they are given.
	tracker := clienttesting.NewObjectTracker(scheme.Scheme, scheme.Codecs.UniversalDecoder())
	builder := fake.NewClientBuilder().WithObjectTracker(tracker)
	if newer, ok := any(builder).(interface{ WithReturnManagedFields() *fake.ClientBuilder }); ok {
		builder = newer.WithReturnManagedFields()
	}
	for _, obj := range objects {
		utilruntime.Must(tracker.Add(obj))
	}
	return builder.Build()
}

// start returns the Applier of an operator that has just started. Its cache shows what the server holds
// now, and lags from then on until the test calls sync. Its Reader does not lag.
func (s *server) start(t *testing.T, config Config) *Applier {
	s.sync(t)
	config.Reader = uncached{s}
	a, _ := timed(t, lagging{s}, config)
	return a
}

// sync lets the cache catch up.
func (s *server) sync(t *testing.T) {
	var objects []runtime.Object
	for _, list := range []client.ObjectList{
		new(appsv1.StatefulSetList), new(appsv1.DeploymentList), new(appsv1.ControllerRevisionList),
		new(corev1.PersistentVolumeClaimList), new(corev1.PodList), new(corev1.ServiceList), new(corev1.SecretList),
	} {
		require.NoError(t, s.List(t.Context(), list))
		items, err := meta.ExtractList(list)
		require.NoError(t, err)
		objects = append(objects, items...)
	}
	if s.stripsManagedFields {
		for _, obj := range objects {
			obj.(client.Object).SetManagedFields(nil)
		}
	}
	s.cache = newFake(objects...)
}

// lagging is a client that writes to the server and reads from its cache.
type lagging struct{ *server }

func (l lagging) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	return l.cache.Get(ctx, key, obj, opts...)
}

func (l lagging) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	return l.cache.List(ctx, list, opts...)
}

// uncached is a Reader that notes its requests.
type uncached struct{ server *server }

func (u uncached) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if err := u.note("get", obj); err != nil {
		return err
	}
	return u.server.Get(ctx, key, obj, opts...)
}

func (u uncached) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if err := u.note("list", list); err != nil {
		return err
	}
	return u.server.List(ctx, list, opts...)
}

func (u uncached) note(verb string, obj runtime.Object) error {
	kind, _ := u.server.GroupVersionKindFor(obj)
	u.server.reads = append(u.server.reads, verb+" "+kind.Kind)
	return u.server.fail[verb+" "+kind.Kind]
}

func (s *server) note(verb string, obj client.Object) error {
	kind, _ := s.GroupVersionKindFor(obj)
	s.requests = append(s.requests, verb+" "+kind.Kind)
	return s.fail[verb+" "+kind.Kind]
}

// taken returns the requests since it was last called.
func (s *server) taken() (requests []string) {
	requests, s.requests = s.requests, nil
	return requests
}

var uids atomic.Int64

func (s *server) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	if err := s.checkNodePorts(ctx, obj); err != nil {
		return err
	}
	if len(new(client.CreateOptions).ApplyOptions(opts).DryRun) > 0 {
		return s.fail["dry run"]
	}
	if err := s.note("create", obj); err != nil {
		return err
	}
	obj.SetUID(types.UID(fmt.Sprint(uids.Add(1))))
	return s.WithWatch.Create(ctx, obj, opts...)
}

// checkNodePorts refuses a new Service that asks for a node port which is in use. A real server does that in a
// dry run too, and before it looks at the name.
func (s *server) checkNodePorts(ctx context.Context, obj client.Object) error {
	var services corev1.ServiceList
	if err := s.List(ctx, &services); err != nil {
		return err
	}
	text, _ := json.Marshal(obj)
	for _, service := range services.Items {
		for _, port := range service.Spec.Ports {
			if bytes.Contains(text, fmt.Appendf(nil, `"nodePort":%d`, port.NodePort)) {
				taken := field.Invalid(field.NewPath("spec", "ports"), port.NodePort, "provided port is already allocated")
				return apierrors.NewInvalid(kinds.Service, obj.GetName(), field.ErrorList{taken})
			}
		}
	}
	return nil
}

// immutableFields are the members of spec that the server refuses to patch, in any kind.
var immutableFields = []string{"volumeClaimTemplates", "podManagementPolicy", "selector", "loadBalancerClass"}

func (s *server) Patch(ctx context.Context, obj client.Object, p client.Patch, opts ...client.PatchOption) error {
	body, _ := p.Data(obj)
	var problems field.ErrorList
	for _, name := range immutableFields {
		if bytes.Contains(body, []byte(`"`+name+`":`)) {
			problems = append(problems, field.Forbidden(field.NewPath("spec", name), "field is immutable"))
		}
	}
	if problems != nil {
		kind, _ := s.GroupVersionKindFor(obj)
		return apierrors.NewInvalid(kind.GroupKind(), obj.GetName(), problems)
	}
	if err := s.note("patch", obj); err != nil {
		return err
	}
	return s.WithWatch.Patch(ctx, obj, p, opts...)
}

func (s *server) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	verb, options := "delete", new(client.DeleteOptions).ApplyOptions(opts)
	if len(options.DryRun) > 0 {
		return nil
	}
	if ptr.Deref(options.PropagationPolicy, "") == metav1.DeletePropagationOrphan {
		verb = "orphan"
	}
	if err := s.note(verb, obj); err != nil {
		return err
	}
	return s.WithWatch.Delete(ctx, obj, opts...)
}

// edit is another writer's merge patch of the set.
func (s *server) edit(t *testing.T, body string) {
	require.NoError(t, client.IgnoreNotFound(s.WithWatch.Patch(t.Context(), database("1Gi"), client.RawPatch(types.MergePatchType, []byte(body)))))
}

// listedBefore returns a client whose cache lists what the server held before an edit.
func listedBefore(t *testing.T, s *server, list client.ObjectList, obj client.Object, edit string) client.Client {
	require.NoError(t, s.List(t.Context(), list))
	require.NoError(t, s.WithWatch.Patch(t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(edit))))
	return interceptor.NewClient(s, interceptor.Funcs{List: func(_ context.Context, _ client.WithWatch, into client.ObjectList, _ ...client.ListOption) error {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(list).Elem())
		return nil
	}})
}

func timed(t *testing.T, c client.Client, config Config) (*Applier, *clocktesting.FakeClock) {
	a, err := NewWithConfig(c, config)
	require.NoError(t, err)
	clock := clocktesting.NewFakeClock(time.Unix(1e9, 0))
	a.clock = clock
	return a, clock
}

func settings(data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "a"}, Data: data}
}

func mustApply(t *testing.T, a *Applier, desired client.Object, opts ...patch.CalculateOption) Result {
	t.Helper()
	result, err := a.Apply(t.Context(), desired, opts...)
	require.NoError(t, err)
	return result
}

// withUIDs is a fake client that, like a server, gives each object a UID. Prune removes a key from what is created.
func withUIDs(prune string) client.Client {
	created := 0
	return fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			created++
			obj.SetUID(types.UID(fmt.Sprint(created)))
			delete(obj.(*corev1.ConfigMap).Data, prune)
			return c.Create(ctx, obj, opts...)
		},
	}).Build()
}
