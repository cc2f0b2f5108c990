package apply_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// futureManager is a manager that has lost GetEventRecorderFor.
type futureManager struct {
	client.Client
	server *httptest.Server
}

func (m futureManager) GetClient() client.Client    { return m.Client }
func (m futureManager) GetAPIReader() client.Reader { return m.Client }
func (m futureManager) GetConfig() *rest.Config     { return &rest.Config{Host: m.server.URL} }
func (m futureManager) GetHTTPClient() *http.Client { return m.server.Client() }

type todaysManager struct {
	futureManager
	events *record.FakeRecorder
}

func (m todaysManager) GetEventRecorderFor(string) record.EventRecorder { return m.events }

func TestEventsAreRecordedUnderAnyManager(t *testing.T) {
	sent := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent <- r.URL.Path + " " + string(body)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	future := futureManager{fake.NewClientBuilder().Build(), server}
	applier, err := apply.ForManager(future)
	require.NoError(t, err)
	_, err = applier.Apply(t.Context(), configMap("a", "b"))
	require.NoError(t, err)
	require.Regexp(t, "(?s)^/api/v1/namespaces/shop/events .*Created ConfigMap shop/a", <-sent)

	today := todaysManager{future, record.NewFakeRecorder(1)}
	applier, err = apply.ForManager(today)
	require.NoError(t, err)
	_, err = applier.Apply(t.Context(), configMap("b", "b"))
	require.NoError(t, err)
	require.Equal(t, "Normal Created Created ConfigMap shop/b", <-today.events.Events)

	_, err = apply.ForManager(nil)
	require.ErrorContains(t, err, "the manager is nil")
}
