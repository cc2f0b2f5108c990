package patch_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/patch"
)

const meterCRD = `{spec: {group: example.com, names: {kind: Meter}, versions: [{name: v1, storage: true, schema: {openAPIV3Schema: {properties: {
  spec: {properties: {public: {}}},
  status: {x-kubernetes-preserve-unknown-fields: true, properties: {
    leader: {x-kubernetes-map-type: atomic, properties: {name: {}, term: {}}},
    labels: {x-kubernetes-map-type: atomic, additionalProperties: {}}}}}}}}]}}`

// Meter is a kind without a status subresource, whose Go type sends every zero.
type Meter struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              struct {
		Public bool `json:"public"`
	} `json:"spec"`
	Status struct {
		Phase  string            `json:"phase"`
		Ready  bool              `json:"ready"`
		Used   resource.Quantity `json:"used"`
		Took   metav1.Duration   `json:"took"`
		Seen   time.Time         `json:"seen"`
		Hosts  []string          `json:"hosts"`
		Labels map[string]string `json:"labels"`
		Counts struct {
			Up   int `json:"up"`
			Down int `json:"down"`
		} `json:"counts"`
		Leader struct {
			Name string `json:"name"`
			Term int    `json:"term"`
		} `json:"leader"`
	} `json:"status"`
}

func (m *Meter) DeepCopyObject() runtime.Object { shallow := *m; return &shallow }

func TestAGoZeroSparesAnotherWritersStatus(t *testing.T) {
	maker, err := patch.New(patch.WithCRDs(object(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", meterCRD)))
	require.NoError(t, err)
	// Theirs is the other writer's FieldsV1.
	for reason, row := range map[string]struct{ live, theirs, desired, patch string }{
		"a string and a boolean": {live: "status: {phase: Up, ready: true}", theirs: "f:status: {f:phase: {}, f:ready: {}}"},
		"a quantity, a duration and a time": {
			live: "status: {used: 1Gi, took: 1m, seen: '2026-01-01T00:00:00Z'}", theirs: "f:status: {f:used: {}, f:took: {}, f:seen: {}}",
		},
		"an empty list":         {live: "status: {hosts: [a]}", theirs: "f:status: {f:hosts: {}}", desired: "status: {hosts: []}"},
		"a list's items":        {live: "status: {hosts: [a]}", theirs: `f:status: {f:hosts: {'v:"a"': {}}}`, desired: "status: {hosts: []}"},
		"an empty atomic map":   {live: "status: {labels: {a: b}}", theirs: "f:status: {f:labels: {}}", desired: "status: {labels: {}}"},
		"an atomic struct":      {live: "status: {leader: {name: a, term: 1}}", theirs: "f:status: {f:leader: {}}"},
		"part of a whole value": {live: "status: {counts: {up: 1}}", theirs: "f:status: {f:counts: {}}"},
		"a struct goes member by member, and ours is reset": {
			live: "status: {counts: {up: 1, down: 1}}", theirs: "f:status: {f:counts: {f:up: {}}}", patch: `{"status":{"counts":{"down":0}}}`,
		},
		"a value that we set wins": {
			live: "status: {phase: Up}", theirs: "f:status: {f:phase: {}}", desired: "status: {phase: Down}", patch: `{"status":{"phase":"Down"}}`,
		},
		"a string that spells a zero is a value": {
			live: "status: {phase: Up}", theirs: "f:status: {f:phase: {}}", desired: "status: {phase: '0'}", patch: `{"status":{"phase":"0"}}`,
		},
		"so is an atomic struct with one member set": {
			live: "status: {leader: {name: a, term: 1}}", theirs: "f:status: {f:leader: {}}", desired: "status: {leader: {name: b}}",
			patch: `{"status":{"leader":{"name":"b","term":0}}}`,
		},
		"and a map with an empty entry": {
			live: "status: {labels: {a: b}}", theirs: "f:status: {f:labels: {}}", desired: "status: {labels: {a: ''}}",
			patch: `{"status":{"labels":{"a":""}}}`,
		},
		"outside status a zero is a value":                     {live: "spec: {public: true}", theirs: "f:spec: {f:public: {}}", patch: `{"spec":{"public":false}}`},
		"and so it is where nothing says who wrote the status": {live: "status: {ready: true}", patch: `{"status":{"ready":false}}`},
	} {
		t.Run(reason, func(t *testing.T) {
			live, desired := new(Meter), new(Meter)
			require.NoError(t, yaml.Unmarshal([]byte(row.live), live))
			require.NoError(t, yaml.Unmarshal([]byte(row.desired), desired))
			if row.theirs != "" {
				live.ManagedFields = writtenBy(t, "other", row.theirs)
			}
			result, err := maker.Calculate(live, desired)
			require.NoError(t, err)
			require.Equal(t, cmp.Or(row.patch, "{}"), string(result.Patch))
		})
	}

	live := object(t, "example.com/v1", "Meter", "status: {ready: true}")
	live.SetManagedFields(writtenBy(t, "other", "f:status: {f:ready: {}}"))
	result, err := maker.Calculate(live, object(t, "example.com/v1", "Meter", "status: {ready: false}"))
	require.NoError(t, err)
	require.Equal(t, []string{"status.ready"}, paths(result), "an unstructured object has only the zeros that were meant")
}
