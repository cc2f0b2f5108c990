package apply

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// server is a fake client that, like a real one, gives UIDs, answers dry runs, and refuses to change a set's claim templates.
type server struct {
	client.WithWatch
	// requests lists the writes that were no dry runs. Fail gives the answer to some of them, by their names in that list.
	requests []string
	fail     map[string]error
}

func newServer() *server {
	// Newer fakes rewrite managedFields and hide them. These two steps have them stored and shown as they are given.
	builder := fake.NewClientBuilder().WithObjectTracker(clienttesting.NewObjectTracker(scheme.Scheme, scheme.Codecs.UniversalDecoder()))
	if newer, ok := any(builder).(interface{ WithReturnManagedFields() *fake.ClientBuilder }); ok {
		builder = newer.WithReturnManagedFields()
	}
	return &server{WithWatch: builder.Build(), fail: map[string]error{}}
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
	if len(new(client.CreateOptions).ApplyOptions(opts).DryRun) > 0 {
		return s.fail["dry run"]
	}
	if err := s.note("create", obj); err != nil {
		return err
	}
	obj.SetUID(types.UID(fmt.Sprint(uids.Add(1))))
	return s.WithWatch.Create(ctx, obj, opts...)
}

func (s *server) Patch(ctx context.Context, obj client.Object, p client.Patch, opts ...client.PatchOption) error {
	if body, _ := p.Data(obj); bytes.Contains(body, []byte(`"volumeClaimTemplates":`)) {
		return apierrors.NewInvalid(kinds.StatefulSet, "db", field.ErrorList{field.Forbidden(field.NewPath("spec", "volumeClaimTemplates"), "field is immutable")})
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

// staleGet is a cache that shows one version of the set for good.
func staleGet(t *testing.T, s *server) client.Client {
	cached := database("1Gi")
	require.NoError(t, s.Get(t.Context(), client.ObjectKeyFromObject(cached), cached))
	return interceptor.NewClient(s, interceptor.Funcs{Get: func(_ context.Context, _ client.WithWatch, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
		cached.DeepCopyInto(into.(*appsv1.StatefulSet))
		return nil
	}})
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
