package children

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

type custom[Status any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            Status `json:"status"`
}

func (c *custom[Status]) DeepCopyObject() runtime.Object { panic("not needed") }

type withoutStatus struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}

func (*withoutStatus) DeepCopyObject() runtime.Object { panic("not needed") }

type counts struct {
	Count int `json:"count"`
}

type conditions struct {
	Count      int                `json:"count"`
	Conditions []metav1.Condition `json:"conditions"`
}

func TestACustomResourceWithoutAStatus(t *testing.T) {
	const object = "type: object, properties: "
	for _, test := range []struct {
		reason, schema string
		typed          client.Object
		waits          bool
	}{
		{reason: "nothing is known of its kind", waits: true},
		{reason: "its CRD has conditions", schema: object + "{status: {" + object + "{conditions: {type: array, items: {type: object}}}}}", waits: true},
		{reason: "its status is free-form", schema: object + "{status: {type: object, x-kubernetes-preserve-unknown-fields: true}}", waits: true},
		{reason: "all of it is", schema: "type: object, x-kubernetes-preserve-unknown-fields: true", waits: true},
		{reason: "its CRD has no status", schema: object + "{spec: {type: object}}"},
		{reason: "or one without conditions", schema: object + "{status: {" + object + "{count: {type: integer}}}}"},
		{reason: "a Go type's zero status is none", typed: new(custom[conditions]), waits: true},
		{reason: "nor is a pointer to one", typed: &custom[*conditions]{Status: new(conditions)}, waits: true},
		{reason: "its Go type could show no conditions", typed: new(custom[counts])},
		{reason: "or no status", typed: new(withoutStatus)},
	} {
		obj, resolver, created := cmp.Or[client.Object](test.typed, new(unstructured.Unstructured)), new(schema.Resolver), time.Unix(1e9, 0)
		obj.GetObjectKind().SetGroupVersionKind(schema.TypeMeta{APIVersion: "a.b/v1", Kind: "A"}.GroupVersionKind())
		obj.SetCreationTimestamp(metav1.NewTime(created))
		if test.schema != "" {
			crd, err := yaml.YAMLToJSON([]byte(`{kind: CustomResourceDefinition, spec: {group: a.b, names: {kind: A},
				versions: [{name: v1, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {` + test.schema + `}}}]}}`))
			require.NoError(t, err)
			require.NoError(t, resolver.AddCRD(jsondoc.MustParse(crd)))
		}
		at := func(age time.Duration) Health {
			return HealthOf(Stored{Object: obj, Schema: resolver.RootOf(obj), Now: created.Add(age)})
		}
		if test.waits {
			require.Equal(t, Health{Reason: "it has no status yet", Spares: OlderServing}, at(29*time.Second), test.reason)
			require.Equal(t, Health{Spares: OlderServing}, at(30*time.Second), test.reason)
		} else {
			require.Equal(t, Health{}, at(0), test.reason)
		}
	}
}
