package store

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func settings(namespace, version string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "a", UID: "uid", ResourceVersion: version}}
}

// history is what has happened to one object. The server holds version 7.
type history struct {
	*testing.T
	object *Handle
	clock  *clocktesting.FakeClock
}

func (h history) write(reply client.Object, err error, meanwhile ...func()) {
	require.Equal(h, err, h.object.Write(func(*Probe) (client.Object, error) {
		for _, event := range meanwhile {
			event()
		}
		return reply, err
	}))
}

func (h history) readServer() {
	_, err := h.object.Read(h.Context(), Server)
	require.NoError(h, err)
}

func TestWhenACacheIsTrusted(t *testing.T) {
	six, seven, lost := settings("shop", "6"), settings("shop", "7"), errors.New("the reply was lost")
	for _, test := range []struct {
		reason  string
		story   func(history)
		cached  client.Object
		trusted bool
	}{
		{"we have written nothing that it could miss", func(history) {}, nil, true},
		{"it lacks what we created", func(h history) { h.write(seven, nil) }, nil, false},
		{"it is behind our write", func(h history) { h.write(seven, nil) }, six, false},
		{"it shows our write", func(h history) { h.write(seven, nil) }, seven, true},
		{"versions are numbers, not text", func(h history) { h.write(seven, nil) }, settings("shop", "10"), true},
		{"other versions can only be equal", func(h history) { h.write(settings("shop", "a"), nil) }, settings("shop", "b"), false},
		{"it is behind what the server has shown", history.readServer, six, false},
		{"a write that failed may have been made", func(h history) { h.write(nil, apierrors.NewInternalError(lost)) }, seven, false},
		{"a read settles that", func(h history) { h.write(nil, apierrors.NewInternalError(lost)); h.readServer() }, seven, true},
		{"a write without an answer may still land", func(h history) { h.write(nil, lost); h.readServer() }, seven, false},
		{"but not for ever", func(h history) { h.write(nil, lost); h.clock.Step(longestRequest); h.readServer() }, seven, true},
		{"replies that crossed have no order", func(h history) { h.write(six, nil, func() { h.write(seven, nil) }) }, seven, false},
	} {
		t.Run(test.reason, func(t *testing.T) {
			h := history{T: t, clock: clocktesting.NewFakeClock(time.Unix(1e9, 0))}
			var err error
			h.object, err = New(fake.NewClientBuilder().WithObjects(seven.DeepCopy()).Build(), nil, "us", h.clock.Now).Handle(seven)
			require.NoError(t, err)
			test.story(h)
			require.Equal(t, test.trusted, h.object.Trusts(test.cached))
		})
	}
}

// lagging is a client whose cache still shows one object.
type lagging struct {
	client.Client
	cached *corev1.ConfigMap
}

func (l lagging) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	l.cached.DeepCopyInto(into.(*corev1.ConfigMap))
	return nil
}

func TestADeletedObjectIsGoneUnderEveryName(t *testing.T) {
	for _, dryRun := range []bool{false, true} {
		stored := settings("shop", "7")
		server := fake.NewClientBuilder().WithObjects(stored).Build()
		var c client.Client = lagging{server, stored}
		if dryRun {
			c = client.NewDryRunClient(c)
		}
		s := New(c, server, "us", time.Now)
		listed, err := s.Handle(stored)
		require.NoError(t, err)
		require.NoError(t, listed.Delete(t.Context(), stored, metav1.DeletePropagationBackground))
		require.Equal(t, dryRun, listed.DryRun)

		desired, err := s.Handle(settings("", "")) // for a namespaced client to complete
		require.NoError(t, err)
		live, err := desired.Read(t.Context(), Cache)
		require.NoError(t, err)
		require.Equal(t, dryRun, live.Object != nil)
	}
}

func TestMetadataIsReadPastTheCacheWithoutAReader(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","resourceVersion":"7"},"data":{"a":"b"}}`))
	}))
	defer server.Close()
	like := &metav1.PartialObjectMetadata{ObjectMeta: settings("shop", "").ObjectMeta}
	like.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(like.GroupVersionKind(), meta.RESTScopeNamespace)
	c, err := client.New(&rest.Config{Host: server.URL}, client.Options{Mapper: mapper})
	require.NoError(t, err)
	object, err := New(c, nil, "us", time.Now).Handle(like)
	require.NoError(t, err)
	live, err := object.Read(t.Context(), Server)
	require.NoError(t, err)
	require.Equal(t, "7", live.Object.(*metav1.PartialObjectMetadata).ResourceVersion)
}
