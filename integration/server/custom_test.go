package server

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// Widget is the Go type for testdata/widget-crd.yaml, which lacks Pruned.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              struct {
		Template corev1.PodTemplateSpec `json:"template,omitempty"`
		Cache    bool                   `json:"cache,omitempty"`
		Metrics  struct {
			Enabled bool `json:"enabled"`
		} `json:"metrics,omitempty"`
		Tags   []string `json:"tags,omitempty"`
		Ports  []item   `json:"ports,omitempty"`
		Routes []item   `json:"routes,omitempty"`
		Pruned string   `json:"pruned,omitempty"`
	} `json:"spec"`
}

type item struct {
	Name   string `json:"name"`
	Note   string `json:"note,omitempty"`
	Weight int    `json:"weight,omitempty"`
}

func (w *Widget) DeepCopyObject() runtime.Object {
	copied := new(Widget)
	text, err := json.Marshal(w)
	if err == nil {
		err = json.Unmarshal(text, copied)
	}
	if err != nil {
		panic(err)
	}
	return copied
}

func (c *cluster) installWidgets(t *testing.T) *unstructured.Unstructured {
	text, err := os.ReadFile("testdata/widget-crd.yaml")
	require.NoError(t, err)
	crd, version := object(t, string(text)), schema.GroupVersion{Group: "example.com", Version: "v1"}
	c.setUp(t, crd)
	c.Scheme().AddKnownTypes(version, &Widget{})
	metav1.AddToGroupVersion(c.Scheme(), version)
	return crd
}

func (c *cluster) testCustomResources(t *testing.T) {
	crd := c.installWidgets(t)
	for _, knowsCRD := range []bool{false, true} {
		r := c.reconciler(t, nil)
		if knowsCRD {
			r = c.reconciler(t, nil, patch.WithCRDs(crd))
		}
		w := &Widget{ObjectMeta: metav1.ObjectMeta{Name: "w", Namespace: c.namespace(t)}}
		w.Spec.Tags, w.Spec.Ports, w.Spec.Routes = []string{"a"}, []item{{Name: "a"}}, []item{{Name: "a"}}
		w.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "app:1"}}
		w.Spec.Template.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"memory": resource.MustParse("1Gi")}
		created := r.settle(t, w, apply.Created)
		require.Empty(t, created.Overridden)
		require.True(t, created.Object.(*Widget).Spec.Cache, "an omitted false takes the default")
		require.False(t, created.Object.(*Widget).Spec.Metrics.Enabled, "a false that is sent does not")

		c.edit(t, w, "add", "/spec/template/spec/containers/-", `{"name":"sidecar"}`)
		c.edit(t, w, "replace", "/spec/template/spec/containers/0/resources/limits/memory", `"1073741824"`)
		r.settle(t, w, apply.Unchanged)
		c.edit(t, w, "replace", "/spec/metrics/enabled", "true")
		w.Spec.Template.Spec.Containers[0].Image = "app:2"
		patched := r.settle(t, w, apply.Patched)
		require.Equal(t, []string{"spec.metrics.enabled", imagePath}, changed(patched.Changes))
		require.Len(t, patched.Object.(*Widget).Spec.Template.Spec.Containers, 2)

		for _, w.Spec.Pruned = range []string{"first", "second"} {
			require.Equal(t, []string{"spec.pruned"}, changed(r.settle(t, w, apply.Patched).Overridden))
		}
		c.edit(t, w, "add", "/spec/tags/-", `"theirs"`)
		c.edit(t, w, "add", "/spec/ports/-", `{"name":"theirs"}`)
		r.settle(t, w, apply.Unchanged)
		if knowsCRD { // without it the note might be a default
			c.edit(t, w, "add", "/spec/routes/0/note", `"drift"`)
		}
		w.Spec.Tags, w.Spec.Ports = []string{"b"}, []item{{Name: "b"}}
		stored := r.settle(t, w, apply.Patched).Object.(*Widget).Spec
		require.Equal(t, []any{[]string{"b", "theirs"}, []item{{Name: "b"}, {Name: "theirs"}}, []item{{Name: "a", Weight: 1}}},
			[]any{stored.Tags, stored.Ports, stored.Routes})
	}
}

// Meter is a kind without a status subresource, whose Go type sends every zero.
type Meter struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              struct {
		Public bool `json:"public"`
	} `json:"spec"`
	Status struct {
		Phase  string            `json:"phase"`
		Used   resource.Quantity `json:"used"`
		Took   metav1.Duration   `json:"took"`
		Leader item              `json:"leader"`
		Counts struct {
			Theirs int `json:"theirs"`
			Ours   int `json:"ours"`
		} `json:"counts"`
	} `json:"status"`
}

func (m *Meter) DeepCopyObject() runtime.Object {
	copied := *m
	copied.ObjectMeta = *m.DeepCopy()
	return &copied
}

const meterCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: meters.example.com},
	spec: {group: example.com, scope: Namespaced, names: {kind: Meter, plural: meters}, versions: [{name: v1, served: true, storage: true,
	schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {public: {type: boolean}}},
	status: {type: object, properties: {phase: {type: string}, used: {x-kubernetes-int-or-string: true}, took: {type: string},
	leader: {type: object, x-kubernetes-map-type: atomic, properties: {name: {type: string}}},
	counts: {type: object, properties: {theirs: {type: integer}, ours: {type: integer}}}}}}}}}]}}`

func TestAZeroStatusSparesAnotherControllers(t *testing.T) {
	c, crd, version := start(t), object(t, meterCRD), schema.GroupVersion{Group: "example.com", Version: "v1"}
	c.setUp(t, crd)
	c.Scheme().AddKnownTypes(version, &Meter{})
	metav1.AddToGroupVersion(c.Scheme(), version)
	r, m := c.reconciler(t, nil, patch.WithCRDs(crd)), &Meter{ObjectMeta: metav1.ObjectMeta{Name: "m", Namespace: c.namespace(t)}}
	m.Status.Counts.Ours = 1
	r.settle(t, m, apply.Created)

	c.edit(t, m, "replace", "/status", `{"phase":"Up","used":"1Gi","took":"1m0s","leader":{"name":"a"},"counts":{"theirs":2,"ours":1}}`)
	r.settle(t, m, apply.Unchanged)

	want := c.read(t, m).(*Meter).Status
	c.edit(t, m, "replace", "/spec/public", "true")
	m.Status.Counts.Ours, want.Counts.Ours = 0, 0
	patched := r.settle(t, m, apply.Patched)
	require.Equal(t, []string{"spec.public", "status.counts.ours"}, changed(patched.Changes), "a zero is a value in spec, and over our own")
	require.Equal(t, want, patched.Object.(*Meter).Status)
}
