package server

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/integration/internal/controlplane"
	"github.com/objectmatcher/objectmatcher/integration/internal/kinds"
	"github.com/objectmatcher/objectmatcher/internal/testing/patchcase"
	"github.com/objectmatcher/objectmatcher/patch"
)

var ctx = context.Background()

// cluster is a running control plane and an uncached client for it.
type cluster struct {
	client.Client
	config *rest.Config
}

func start(t *testing.T) *cluster {
	config := controlplane.Start(t)
	config.UserAgent = "tests" // and so the field manager, whatever the binary is called
	c, err := client.New(config, client.Options{Scheme: kinds.NewScheme()})
	require.NoError(t, err)
	return &cluster{c, config}
}

var names atomic.Int64

// namespace makes a new namespace, with the service account that a controller would add.
func (c *cluster) namespace(t *testing.T) string {
	name := fmt.Sprintf("t-%05d", names.Add(1)) // as long as patchcase.ID, which stands for it in recordings
	require.NoError(t, c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	require.NoError(t, c.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default", Namespace: name}}))
	return name
}

// patience only ends a test that hangs. It is far beyond what any step takes on a busy machine.
const patience = 5 * time.Minute

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "still waiting: %s", what)
	}
}

// setUp creates an object as it is, and waits until a CRD is served.
func (c *cluster) setUp(t *testing.T, u *unstructured.Unstructured) {
	t.Helper()
	require.NoError(t, c.Create(ctx, u.DeepCopy()))
	c.awaitCRD(t, u)
}

func (c *cluster) awaitCRD(t *testing.T, u *unstructured.Unstructured) {
	t.Helper()
	if u.GetKind() != "CustomResourceDefinition" {
		return
	}
	list := new(unstructured.UnstructuredList)
	list.SetAPIVersion(fmt.Sprint(at(u, "/spec/group"), "/", at(u, "/spec/versions/0/name")))
	list.SetKind(fmt.Sprint(at(u, "/spec/names/kind"), "List"))
	eventually(t, u.GetName(), func() bool { return c.List(ctx, list) == nil })
}

// read returns what the server holds now, in the form of obj. As with typed
// clients, a typed result has no TypeMeta.
func (c *cluster) read(t *testing.T, obj client.Object) client.Object {
	t.Helper()
	live := blank(obj)
	require.NoError(t, c.Get(ctx, client.ObjectKeyFromObject(obj), live))
	return cleared(live)
}

func cleared(obj client.Object) client.Object {
	if _, ok := obj.(*unstructured.Unstructured); !ok {
		obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	}
	return obj
}

func blank(like client.Object) client.Object {
	obj := reflect.New(reflect.TypeOf(like).Elem()).Interface().(client.Object)
	obj.GetObjectKind().SetGroupVersionKind(like.GetObjectKind().GroupVersionKind())
	return obj
}

// createAnnotated creates a copy of desired, and returns the server's reply.
func (c *cluster) createAnnotated(t *testing.T, desired client.Object, opts ...client.CreateOption) (client.Object, error) {
	t.Helper()
	obj := desired.DeepCopyObject().(client.Object)
	require.NoError(t, patch.SetLastAppliedAnnotation(obj))
	err := c.Create(ctx, obj, opts...)
	return cleared(obj), err
}

// requireQuiet fails unless desired needs no write, not even of its annotation.
func requireQuiet(t *testing.T, live, desired client.Object) {
	t.Helper()
	result, err := patch.CalculatePatch(live, desired)
	require.NoError(t, err)
	require.True(t, result.IsEmpty(), "unexpected changes: %v", result.Changes())
	require.False(t, result.AnnotationStale)
}

// requireNothingForeign fails unless all that a new built-in object has beyond desired is known to be the server's.
func requireNothingForeign(t *testing.T, live, desired client.Object) {
	t.Helper()
	maker, err := patch.New(patch.WithExclusivePaths("[*]"))
	require.NoError(t, err)
	result, err := maker.Calculate(live, desired)
	require.NoError(t, err)
	require.Empty(t, result.Changes())
}

// dryRunIfRemote keeps the server from storing objects that would make it dial out.
func dryRunIfRemote(u *unstructured.Unstructured) []client.CreateOption {
	if strings.HasSuffix(u.GetKind(), "WebhookConfiguration") || u.GetKind() == "APIService" || at(u, "/spec/conversion/webhook") != nil {
		return []client.CreateOption{client.DryRunAll}
	}
	return nil
}

func object(t *testing.T, text string, args ...any) *unstructured.Unstructured {
	t.Helper()
	if len(args) > 0 {
		text = fmt.Sprintf(text, args...)
	}
	data, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	u := new(unstructured.Unstructured)
	require.NoError(t, u.UnmarshalJSON(data))
	return u
}

var (
	forms = patchcase.Forms
	plain = patchcase.Plain
	at    = patchcase.At
)

// inForm converts u. It returns nil where the form does not exist, as for a typed custom resource.
func inForm(t *testing.T, form string, u *unstructured.Unstructured) client.Object {
	t.Helper()
	converted, err := patchcase.InForm(kinds.Scheme, form, u)
	require.NoError(t, err)
	obj, _ := converted.(client.Object)
	return obj
}
