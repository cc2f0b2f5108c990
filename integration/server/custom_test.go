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
		if knowsCRD {
			c.edit(t, w, "add", "/spec/tags/-", `"theirs"`)
			c.edit(t, w, "add", "/spec/ports/-", `{"name":"theirs"}`)
			r.settle(t, w, apply.Unchanged)
			c.edit(t, w, "add", "/spec/routes/0/note", `"drift"`)
			w.Spec.Tags, w.Spec.Ports = []string{"b"}, []item{{Name: "b"}}
			stored := r.settle(t, w, apply.Patched).Object.(*Widget).Spec
			require.Equal(t, []any{[]string{"b", "theirs"}, []item{{Name: "b"}, {Name: "theirs"}}, []item{{Name: "a", Weight: 1}}},
				[]any{stored.Tags, stored.Ports, stored.Routes})
		}
	}
}
