package applytest

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
)

func sent(line, contentType string, body []byte) (write, bool) {
	method, target, _ := strings.Cut(line, " ")
	request := httptest.NewRequest(method, target, bytes.NewReader(body))
	request.Header.Set("Content-Type", contentType)
	w, isWrite := parseWrite(request, request.URL.Path, body)
	return w, isWrite && !w.isDryRun
}

func TestAPatchIsTiedToAVersion(t *testing.T) {
	const path = " /api/v1/namespaces/shop/pods/web"
	for body, want := range map[string]string{
		`{}`: `{"metadata":{"resourceVersion":"7"}}`,
		`{"metadata":{"labels":null},"a":[{"b":null}]}`: `{"a":[{"b":null}],
			"metadata":{"labels":null,"resourceVersion":"7"}}`,
		`[{"op":"remove"}]`: `[{"op":"add","path":"/metadata/resourceVersion","value":"7"},{"op":"remove"}]`,
	} {
		w, _ := sent("PATCH"+path, "application/json", []byte(body))
		require.JSONEq(t, want, string(w.tiedTo("7")))
		require.Nil(t, w.tiedTo(""), "an apply that creates has no version")
	}
	for _, body := range []string{`{"metadata":{"resourceVersion":"6"}}`, `[]`, "{\xff", ""} {
		w, _ := sent("PATCH"+path, "application/json", []byte(body))
		require.Nil(t, w.tiedTo("7"), body)
	}
}

func TestWhichRequestsWrite(t *testing.T) {
	for line, want := range map[string]string{
		"PUT /apis/apps/v1/namespaces/shop/deployments/web":         "deployments.apps shop/web",
		"PATCH /apis/apps/v1/namespaces/shop/deployments/web/scale": "deployments.apps shop/web scale",
		"POST /api/v1/namespaces/shop/pods/web/eviction":            "pods shop/web eviction",
		"DELETE /api/v1/namespaces/shop/secrets?labelSelector=a":    "secrets shop",
		"PUT /apis/example.com/v1/sites/web/status":                 "sites.example.com web status",
		"DELETE /api/v1/namespaces/shop":                            "namespaces shop",
		"PUT /api/v1/namespaces/shop/finalize":                      "namespaces shop finalize",
		"POST /apis/example.com/v1/namespaces/shop/events":          "events.example.com shop",

		"GET /api/v1/namespaces/shop/pods":                        "",
		"POST /api/v1/namespaces/shop/pods?dryRun=All":            "",
		"POST /api/v1/namespaces/shop/events":                     "",
		"PATCH /apis/events.k8s.io/v1/namespaces/shop/events/a":   "",
		"POST /apis/authorization.k8s.io/v1/subjectaccessreviews": "",
		"POST /api/v1/namespaces/shop/pods/web/exec":              "",
		"PUT /api/v1/namespaces/shop/services/web/proxy/a/b":      "",
		"POST /healthz": "",
	} {
		got := ""
		if w, isWrite := sent(line, "application/json", nil); isWrite {
			got = fmt.Sprint(w.resource.GroupResource(), " ", displayName(w.ObjectKey), " ", w.subresource)
		}
		require.Equal(t, want, strings.TrimSpace(got), line)
	}
}

func TestBodiesInEachFormat(t *testing.T) {
	inProtobuf := func(obj runtime.Object, kind string) []byte {
		obj.GetObjectKind().SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
		body, err := runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), obj)
		require.NoError(t, err)
		return body
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	for contentType, body := range map[string][]byte{
		"application/json; charset=utf-8": []byte(`{"metadata":{"name":"web"}}`),
		"application/yaml":                []byte("metadata:\n  name: web"),
		runtime.ContentTypeProtobuf:       inProtobuf(pod, "Pod"),
	} {
		w, _ := sent("POST /api/v1/namespaces/shop/pods", contentType, body)
		require.Equal(t, "web", w.Name, contentType)
	}

	dryRun := inProtobuf(&metav1.DeleteOptions{DryRun: []string{"All"}}, "DeleteOptions")
	_, isWrite := sent("DELETE /api/v1/namespaces/shop/pods/web", runtime.ContentTypeProtobuf, dryRun)
	require.False(t, isWrite, "a delete has its options in its body")

	for _, contentType := range []string{runtime.ContentTypeProtobuf, "application/cbor", "application/json"} {
		w, isWrite := sent("PUT /api/v1/namespaces/shop/pods/web", contentType, []byte("{\xff"))
		require.True(t, isWrite, "a write that cannot be decoded is still a write")
		require.Nil(t, w.body)
	}
}
