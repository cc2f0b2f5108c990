package server

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// admit runs a mutating webhook on loopback for one new namespace. Mutate returns a JSON patch operation, or "".
func (c *cluster) admit(t *testing.T, mutate func(object json.RawMessage) string) (namespace string) {
	namespace = c.namespace(t)
	c.serveAdmission(t, namespace, "{matchLabels: {kubernetes.io/metadata.name: "+namespace+"}}", func(request *admissionv1.AdmissionRequest) []byte {
		return []byte("[" + mutate(request.Object.Raw) + "]")
	})
	return namespace
}

func operation(op, pointer, value string) string {
	return fmt.Sprintf(`{"op":%q,"path":%q,"value":%s}`, op, pointer, value)
}

func unless(done bool, operation string) string {
	if done {
		return ""
	}
	return operation
}

func (c *cluster) testOverrides(t *testing.T) {
	const container = "/spec/template/spec/containers/0"
	for name, test := range map[string]struct {
		mutate     func(json.RawMessage) string
		more       string // for the container, with a place for a revision
		overridden []string
		drift      [3]string
	}{
		"a rewritten image": {
			mutate: func(o json.RawMessage) string {
				image, _ := at(o, imagePointer).(string)
				return unless(strings.HasPrefix(image, "mirror/"), operation("replace", imagePointer, `"mirror/`+image+`"`))
			},
			overridden: []string{imagePath}, drift: [3]string{"replace", imagePointer, `"drift"`},
		},
		"an injected sidecar": {
			mutate: func(o json.RawMessage) string {
				return unless(at(o, "/spec/template/spec/containers/1") != nil, operation("add", "/spec/template/spec/containers/-", `{"name":"proxy","image":"proxy"}`))
			},
			drift: [3]string{"replace", imagePointer, `"drift"`},
		},
		"an item appended to an unkeyed list": {
			mutate: func(o json.RawMessage) string {
				return unless(at(o, container+"/args/0") == nil || at(o, container+"/args/1") != nil, operation("add", container+"/args/-", `"--injected"`))
			},
			more: "args: [v%d]", overridden: []string{"spec.template.spec.containers[name=app].args"}, drift: [3]string{"replace", container + "/args/1", `"--drift"`},
		},
		"a gated field": {
			mutate:     func(json.RawMessage) string { return "" },
			more:       "workingDir: /%d, lifecycle: {stopSignal: SIGINT, preStop: {sleep: {seconds: 1}}}",
			overridden: []string{"spec.template.spec.containers[name=app].lifecycle.stopSignal"}, drift: [3]string{"replace", imagePointer, `"drift"`},
		},
		"a stripped annotation": {
			mutate: func(o json.RawMessage) string {
				return unless(at(o, "/metadata/annotations") == nil, operation("remove", "/metadata/annotations", "null"))
			},
			drift: [3]string{"replace", imagePointer, `"drift"`},
		},
	} {
		for _, form := range forms {
			t.Run(name+"/"+form, func(t *testing.T) {
				namespace, r := c.admit(t, test.mutate), c.reconciler(t, nil)
				app := func(revision int) client.Object {
					return inForm(t, form, workload(t, namespace, fmt.Sprint("app:", revision), strings.Replace(test.more, "%d", fmt.Sprint(revision), 1)))
				}
				require.Equal(t, test.overridden, changed(r.settle(t, app(1), apply.Created).Overridden))
				second := r.settle(t, app(2), apply.Patched)
				require.Equal(t, test.overridden, changed(second.Overridden))
				require.Contains(t, at(second.Object, imagePointer), "app:2")

				c.edit(t, app(2), test.drift[0], test.drift[1], test.drift[2])
				require.Equal(t, at(second.Object, "/spec"), at(r.settle(t, app(2), apply.Patched).Object, "/spec"))
				labelled := app(2)
				labelled.SetLabels(map[string]string{"a": "b"})
				elsewhere := r.settle(t, labelled, apply.Patched)
				require.Equal(t, []string{"metadata.labels.a"}, changed(elsewhere.Changes))
				require.Equal(t, at(second.Object, "/spec"), at(elsewhere.Object, "/spec"))
				// The object shows a value to be overridden, but not a field that is missing.
				afterRestart := apply.Unchanged
				if name == "a gated field" || name == "a stripped annotation" {
					afterRestart = apply.Patched
				}
				require.Equal(t, elsewhere.Object.GetResourceVersion(), c.reconciler(t, nil).settle(t, labelled, afterRestart).Object.GetResourceVersion())
			})
		}
	}
	t.Run("a Secret's value", func(t *testing.T) {
		namespace, r := c.admit(t, func(o json.RawMessage) string {
			return unless(at(o, "/data/k") != "c2VudA==", operation("replace", "/data/k", `"c2VhbGVk"`))
		}), c.reconciler(t, nil)
		secret := func(value string) *unstructured.Unstructured {
			return object(t, "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: %s}, stringData: {k: %s}}", namespace, value)
		}
		require.Equal(t, `[data.k: "redacted" -> "redacted"]`, fmt.Sprint(r.settle(t, secret("sent"), apply.Created).Overridden))
		c.edit(t, secret("sent"), "replace", "/data/k", `"ZHJpZnQ="`)
		r.settle(t, secret("sent"), apply.Patched)
		require.Empty(t, r.settle(t, secret("other"), apply.Patched).Overridden)
	})
}
