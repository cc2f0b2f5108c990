package patch_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/objectmatcher/objectmatcher/patch"
)

const gadgetCRD = `
spec:
  group: example.com
  names: {kind: Gadget}
  versions:
  - name: v1
    storage: true
    schema:
      openAPIV3Schema:
        properties:
          status: {type: object}
          spec:
            properties:
              ports:
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, transport]
                items: {properties: {port: {}, transport: {default: tcp}, note: {}}}
              tags: {x-kubernetes-list-type: set, items: {type: string}}
              routes: {items: {properties: {name: {}, weight: {default: 1}, note: {}}}}
              selector: {x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
              tls: {properties: {secret: {}, mode: {default: strict}}}
              size: {x-kubernetes-int-or-string: true, pattern: '^[0-9.]+([KMGTPE]i|[numkMGTPE])?$'}
              target: {x-kubernetes-int-or-string: true}
`

func TestWithCRDs(t *testing.T) {
	maker, err := patch.New(patch.WithCRDs(object(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", gadgetCRD)))
	require.NoError(t, err)
	for reason, s := range map[string]scenario{
		"a list-map keeps another writer's item": {
			last: "spec: {ports: [{port: 1}]}", live: "spec: {ports: [{port: 1, transport: tcp}, {port: 1, transport: udp}]}", desired: "spec: {ports: [{port: 2}]}",
			merged: "spec: {ports: [{port: 2}, {port: 1, transport: udp}]}",
		},
		"so does a set":            {last: "spec: {tags: [a]}", live: "spec: {tags: [a, x]}", desired: "spec: {tags: [b]}", merged: "spec: {tags: [b, x]}"},
		"a default is quiet":       {live: "spec: {routes: [{name: a, weight: 1}]}", desired: "spec: {routes: [{name: a}]}"},
		"another value is drift":   {live: "spec: {routes: [{weight: 2}]}", desired: "spec: {routes: [{}]}", merged: "spec: {routes: [{}]}"},
		"an added field is drift":  {live: "spec: {routes: [{note: x}]}", desired: "spec: {routes: [{}]}", merged: "spec: {routes: [{}]}"},
		"an atomic map is whole":   {live: "spec: {selector: {a: b, c: d}}", desired: "spec: {selector: {a: b}}", merged: "spec: {selector: {a: b}}"},
		"a struct goes whole":      {last: "spec: {tls: {secret: s}}", live: "spec: {tls: {secret: s, mode: strict}}", desired: "spec: {}", merged: "spec: {}"},
		"quantities go by value":   {live: "spec: {size: 1Gi}", desired: "spec: {size: 1024Mi}"},
		"other values do not":      {live: "spec: {target: 80}", desired: "spec: {target: '80'}", merged: "spec: {target: '80'}"},
		"status without its route": {live: "status: {a: 1}", desired: "status: {a: 2}", merged: "status: {a: 2}"},
	} {
		t.Run(reason, func(t *testing.T) { s.run(t, maker, "example.com/v1", "Gadget") })
	}
	require.ErrorContains(t, errorOf(patch.New(patch.WithCRDs(deployment("web:1", 1)))), "Deployment shop/web: a CustomResourceDefinition needs")
}

func TestCustomResourcesWithoutASchema(t *testing.T) {
	for reason, s := range map[string]scenario{
		"any extra field may be a default": {live: "spec: {routes: [{name: a, weight: 2}]}", desired: "spec: {routes: [{name: a}]}"},
		"status is not compared":           {live: "status: {a: 1}", desired: "status: {a: 2}"},
		"metadata is the server's":         {live: "metadata: {finalizers: [a/x, a/y]}", desired: "metadata: {labels: {}, namespace: dropped, finalizers: [a/y]}"},
		"a dropped object loses only the caller's members": {
			last: "spec: {m: {a: 1}, o: {a: 1}}", live: "spec: {m: {a: 1, b: 2}, o: {a: 1}}", desired: "spec: {}", merged: "spec: {m: {b: 2}}",
		},
	} {
		t.Run(reason, func(t *testing.T) { s.run(t, patch.DefaultPatchMaker, "example.com/v1", "Gadget") })
	}
}

type Gadget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              struct {
		Tags    []string `json:"tags,omitempty"`
		Metrics struct {
			Enabled bool `json:"enabled"`
		} `json:"metrics,omitempty"`
		Pod corev1.PodSpec `json:"pod,omitzero"`
	} `json:"spec,omitempty"`
}

func (g *Gadget) DeepCopyObject() runtime.Object { shallow := *g; return &shallow }

func TestGoTypesOfCustomResources(t *testing.T) {
	live, desired := new(Gadget), new(Gadget)
	live.Spec.Metrics.Enabled, live.Spec.Tags, desired.Spec.Tags = true, []string{"a", "theirs"}, []string{"a"}
	result := calculate(t, live, desired)
	require.Equal(t, types.MergePatchType, result.Type)
	require.JSONEq(t, `{"spec":{"metrics":{"enabled":false},"tags":["a"]}}`, string(result.Patch))

	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(schema.GroupVersion{Group: "example.com", Version: "v1"}, live)
	withCRD := patch.WithCRDs(object(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", gadgetCRD))
	for _, opts := range [][]patch.Option{{withCRD}, {withCRD, patch.WithScheme(scheme)}} {
		maker, err := patch.New(opts...)
		require.NoError(t, err)
		result, err := maker.Calculate(live, desired)
		require.NoError(t, err)
		require.Equal(t, []string{"spec.metrics.enabled"}, paths(result), "the CRD is found without TypeMeta")
	}
	for _, opts := range [][]patch.Option{{patch.WithScheme(scheme)}, {withCRD, patch.WithScheme(scheme)}} {
		maker, err := patch.New(opts...)
		require.NoError(t, err)
		scenario{
			live:    "spec: {pod: {containers: [{name: a, resources: {limits: {cpu: '1'}}}, {name: sidecar}]}}",
			desired: "spec: {pod: {hostPID: false, containers: [{name: a, resources: {limits: {cpu: 1000m}}}]}}",
		}.run(t, maker, "example.com/v1", "Gadget")
		scenario{live: "spec: {pod: {hostPID: true}}", desired: "spec: {pod: {hostPID: false}}", merged: "spec: {pod: {hostPID: false}}"}.run(t, maker, "example.com/v1", "Gadget")
	}
}
