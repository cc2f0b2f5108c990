package server

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// webhook is mutating admission on loopback, with the behaviours that testdata/cases/apply/README.md lists.
type webhook struct {
	behaviours sync.Map // by namespace
}

func (w *webhook) set(namespace, behaviours string) { w.behaviours.Store(namespace, behaviours) }

func (c *cluster) startWebhook(t *testing.T) *webhook {
	hook := new(webhook)
	c.serveAdmission(t, "scenarios", "{}", func(request *admissionv1.AdmissionRequest) []byte {
		behaviours, _ := hook.behaviours.LoadOrStore(request.Namespace, "")
		object := plain(request.Object).(map[string]any)
		for behaviour := range strings.SplitSeq(behaviours.(string), ",") {
			if name, createOnly := strings.CutPrefix(behaviour, "create-"); !createOnly || request.Operation == admissionv1.Create {
				mutate(name, object)
			}
		}
		after, err := json.Marshal(object)
		assert.NoError(t, err)
		operations, err := jsonpatch.CreatePatch(request.Object.Raw, after)
		assert.NoError(t, err)
		body, err := json.Marshal(operations)
		assert.NoError(t, err)
		return body
	})
	return hook
}

// serveAdmission runs a mutating webhook for the namespaces that selector matches. Mutate returns a JSON patch.
func (c *cluster) serveAdmission(t *testing.T, name, selector string, mutate func(*admissionv1.AdmissionRequest) []byte) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&review))
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: review.Request.Name != "probe"}
		if body := mutate(review.Request); len(body) > len("[]") {
			review.Response.Patch, review.Response.PatchType = body, new(admissionv1.PatchTypeJSONPatch)
		}
		assert.NoError(t, json.NewEncoder(w).Encode(review))
	}))
	t.Cleanup(server.Close)
	bundle, err := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	require.NoError(t, err)
	c.setUp(t, object(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: %s}, webhooks: [{
		name: test.example.com, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 30,
		clientConfig: {url: "%s", caBundle: %s}, namespaceSelector: %s,
		rules: [{apiGroups: ["*"], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, jobs, secrets, gadgets]}]}]}`,
		name, server.URL, bundle, selector))
	probe := workload(t, name, "app", "")
	if probe.SetName("probe"); selector == "{}" {
		probe.SetNamespace("default")
	}
	eventually(t, "the webhook", func() bool {
		return strings.Contains(fmt.Sprint(c.Create(ctx, probe.DeepCopy(), client.DryRunAll)), "denied the request")
	})
}

func itemsAt(object map[string]any, path ...string) (items []map[string]any) {
	list, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	all, _ := list.([]any)
	for _, item := range all {
		items = append(items, item.(map[string]any))
	}
	return items
}

func setIfMissing(object map[string]any, key string, value any) {
	if object[key] == nil {
		object[key] = value
	}
}

func mutate(behaviour string, object map[string]any) {
	found, _, _ := unstructured.NestedFieldNoCopy(object, "spec", "template", "spec")
	pod, _ := found.(map[string]any)
	for _, container := range itemsAt(pod, "containers") {
		switch image, _ := container["image"].(string); { // admission comes before validation
		case behaviour == "mirror" && !strings.HasPrefix(image, "mirror."):
			container["image"] = "mirror." + image
		case strings.HasPrefix(behaviour, "digest") && !strings.Contains(image, "@"):
			container["image"] = image + "@sha256:" + strings.Repeat(strings.TrimPrefix(behaviour, "digest"), 64)
		case behaviour == "nolimits":
			unstructured.RemoveNestedField(container, "resources", "limits")
		}
	}
	switch behaviour {
	case "toleration":
		if tolerations, _ := pod["tolerations"].([]any); !strings.Contains(fmt.Sprint(tolerations), "example.com/arch") {
			pod["tolerations"] = append(tolerations, map[string]any{"key": "example.com/arch", "operator": "Exists", "effect": "NoSchedule"})
		}
	case "account":
		setIfMissing(pod, "serviceAccountName", "robot")
	case "claimclass":
		for _, claim := range itemsAt(object, "spec", "volumeClaimTemplates") {
			setIfMissing(claim["spec"].(map[string]any), "storageClassName", "fast")
		}
	case "mac":
		for _, item := range itemsAt(object, "spec", "interfaces") {
			setIfMissing(item, "mac", fmt.Sprint("mac-", names.Add(1)))
		}
	}
}
