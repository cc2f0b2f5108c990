// Package skip runs the wrapper for server-side apply around each version's own client.
package skip

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

const (
	operator = client.FieldOwner("operator")
	unfilled = "unfilled" // is how controller-runtime v0.22 and v0.23 leave a typed configuration that they have sent
	stored   = `{"apiVersion":"v1","kind":"ConfigMap","data":{"key":"one"},
		"metadata":{"namespace":"shop","name":"settings","uid":"1234","resourceVersion":"7","managedFields":[
		{"manager":"operator","operation":"Apply","apiVersion":"v1","fieldsType":"FieldsV1","fieldsV1":{"f:data":{"f:key":{}}}}]}}`
)

var config = apply.SkipConfig{Kinds: []client.Object{&corev1.ConfigMap{}}}

// connect returns a real client of a server that answers every request with stored, and counts the patches.
func connect(t *testing.T) (client.Client, *atomic.Int32) {
	patches := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPatch {
			patches.Add(1)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, stored)
	}))
	t.Cleanup(server.Close)
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	c, err := client.New(&rest.Config{Host: server.URL}, client.Options{Mapper: mapper})
	require.NoError(t, err)
	return c, patches
}

func typed(value string) client.Object {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"},
		Data:       map[string]string{"key": value},
	}
}

func plain(value string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{"key": value},
		"metadata": map[string]any{"namespace": "shop", "name": "settings"},
	}}
}

// requireSkips takes a function that applies a value, and returns the UID with which that has filled the caller's object.
func requireSkips(t *testing.T, c client.Client, patches *atomic.Int32, send func(value string) string) {
	expect := func(value string, want int32, reason string) {
		before := patches.Load()
		if uid := send(value); want == 0 || uid != unfilled {
			require.Equal(t, "1234", uid, reason)
		}
		require.Equal(t, want, patches.Load()-before, reason)
	}
	expect("one", 0, "the value is stored")
	require.NoError(t, c.Delete(t.Context(), typed("")))
	expect("one", 1, "the cache may be behind our delete")
	expect("one", 0, "it has caught up")
	expect("two", 1, "the value differs")
	expect("two", 0, "that request changed nothing, as under a webhook")
}

func TestPatch(t *testing.T) {
	for _, build := range []func(string) client.Object{typed, func(value string) client.Object { return plain(value) }} {
		inner, patches := connect(t)
		c, err := apply.SkipNoOpPatches(inner, config)
		require.NoError(t, err)
		requireSkips(t, c, patches, func(value string) string {
			obj := build(value)
			require.NoError(t, c.Patch(t.Context(), obj, client.Apply, operator))
			return string(obj.GetUID())
		})
	}
}
