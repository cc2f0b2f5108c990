package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// fieldAt fails the test unless path names a field, or an entry of a map, of owner.
func fieldAt(t *testing.T, owner, path string) *Field {
	t.Helper()
	if apiVersion, kind, isKind := strings.Cut(owner, " "); isKind {
		require.NotNil(t, KindNamed(apiVersion, kind), "no kind %s", owner)
	}
	f := &Field{Type: builtins().owner(owner)}
	require.NotNil(t, f.Type, "no struct %s", owner)
	for _, key := range fieldpath.MustParse(path).Keys() {
		if f.Type.Kind == List {
			f = f.Type.Elem
		}
		// A rule for a misspelled name makes a field of it, but one without a type. Only status is meant to have none.
		f = f.Type.Field(key)
		require.True(t, f.Type.Kind != Unknown || key == "status", "%s has no field %s", owner, path)
	}
	return f
}

func TestEveryRuleNamesARealField(t *testing.T) {
	for _, r := range append(defaultRules(), fieldRules()...) {
		fieldAt(t, r.owner, r.path)
	}
	for owner, paths := range ordered {
		for path := range strings.FieldsSeq(paths) {
			require.True(t, fieldAt(t, owner, path).Type.Keyed(), "%s %s", owner, path)
		}
	}
	for _, row := range listKeys {
		for key := range strings.FieldsSeq(row.keys + " " + row.label) {
			fieldAt(t, row.owner, row.path+"."+key)
		}
	}
	for _, row := range serverItems {
		for path := range strings.FieldsSeq(row.paths) {
			require.True(t, fieldAt(t, row.owner, path).Type.Keyed(), path)
			fieldAt(t, row.owner, strings.TrimSuffix(path+"."+row.member, "."))
		}
	}
	for _, row := range ignoredSometimes {
		fieldAt(t, row.owner, row.sibling)
	}
	for _, table := range []map[string]string{following, aliases} {
		for _, r := range rulesOf(table, nil) {
			require.NotNil(t, fieldAt(t, r.owner, r.path).Default, "%s %s has no default to follow", r.owner, r.path)
		}
	}
	for kind := range strings.SplitSeq(labelsFromTemplate, ", ") {
		require.NotNil(t, fieldAt(t, kind, "metadata.labels").Default, kind)
	}
	for _, name := range sharedBlocks {
		require.NotNil(t, BuiltIn(name), name)
	}
}

func TestEveryChoiceNamesARealField(t *testing.T) {
	for owner, names := range oneOfs {
		for name := range strings.FieldsSeq(strings.TrimPrefix(names, "-")) {
			fieldAt(t, owner, name)
		}
	}
	for _, row := range switches {
		for owner := range strings.FieldsSeq(row.owners) {
			fieldAt(t, owner, row.field)
			for paths := range row.arms {
				for path := range strings.FieldsSeq(paths) {
					fieldAt(t, owner, path)
				}
			}
		}
	}
}

func TestEveryConstantDefaultParsesAndHasItsFieldsType(t *testing.T) {
	for owner, text := range constantDefaults {
		values, err := jsondoc.Parse([]byte(text))
		require.NoError(t, err, owner)
		require.NotZero(t, values.Len(), owner)
		for value := range values.Children {
			if f := fieldAt(t, owner, value.Name()); f.Type.Kind != IntOrString {
				require.Equal(t, f.Type.Zero.Kind(), value.Kind(), "%s %s", owner, value.Name())
			}
		}
	}
}

// A computed default reads its siblings by name, so only its answer shows a typo there.
func TestComputedDefaults(t *testing.T) {
	const labelled, container = `{"template":{"metadata":{"labels":{"a":"b"}}}}`, `{"default":{"c":"3"},"max":{"a":"1"},"min":{"b":"2"},"type":"Container"}`
	tested := map[string]bool{}
	for _, row := range []struct{ owners, path, parent, want string }{
		{"core/v1.Container,core/v1.EphemeralContainer", "imagePullPolicy", `{"image":"a"}`, `"Always"`},
		{"core/v1.ImageVolumeSource", "pullPolicy", `{"reference":"a"}`, `"Always"`},
		{"core/v1.PodSpec", "serviceAccount", `{"serviceAccountName":"a"}`, `"a"`},
		{"core/v1.PodSpec", "serviceAccountName", `{"serviceAccount":"a"}`, `"a"`},
		{"core/v1.Volume", "emptyDir", `{"name":"a"}`, `{}`},
		{"core/v1.ServicePort", "targetPort", `{"port":80}`, `80`},
		{"core/v1.ServiceSpec", "allocateLoadBalancerNodePorts", `{"type":"LoadBalancer"}`, `true`},
		{"core/v1.ServiceSpec", "sessionAffinityConfig", `{"sessionAffinity":"ClientIP"}`, `{}`},
		{"core/v1.LimitRangeItem", "default", container, `{"a":"1","c":"3"}`},
		{"core/v1.LimitRangeItem", "defaultRequest", container, `{"a":"1","b":"2","c":"3"}`},
		{"core/v1.ReplicationControllerSpec", "selector", labelled, `{"a":"b"}`},
		{"apps/v1.DeploymentStrategy,apps/v1.DaemonSetUpdateStrategy,apps/v1.StatefulSetUpdateStrategy", "rollingUpdate", `{"type":"Other"}`, ``},
		{"networking/v1.NetworkPolicySpec", "policyTypes", `{"egress":[{}]}`, `["Ingress","Egress"]`},
		{"rbac/v1.Subject", "apiGroup", `{"kind":"Group"}`, `"rbac.authorization.k8s.io"`},
		{"resource/v1.ExactDeviceRequest,resource/v1.DeviceSubRequest", "count", `{"allocationMode":"All"}`, ``},
		{"apiextensions/v1.CustomResourceDefinitionNames", "singular", `{"kind":"Ab"}`, `"ab"`},
		{"apiextensions/v1.CustomResourceDefinitionNames", "listKind", `{"kind":"Ab"}`, `"AbList"`},
		{"v1 Pod", "spec.containers.resources.requests", `{"limits":{"a":"1"},"requests":{"b":"2"}}`, `{"a":"1","b":"2"}`},
		{"v1 Pod", "spec.initContainers.resources.requests", `{"limits":{"a":"1"}}`, `{"a":"1"}`},
		{"batch/v1 Job,v1 ReplicationController", "metadata.labels", `{"spec":` + labelled + `}`, `{"a":"b"}`},
		{"batch/v1 Job", "spec.backoffLimit", `{"backoffLimitPerIndex":1}`, `2147483647`},
		{"batch/v1 Job", "spec.completions", `{"parallelism":1}`, ``},
		{"batch/v1 Job", "spec.podReplacementPolicy", `{"podFailurePolicy":{}}`, `"Failed"`},
	} {
		for owner := range strings.SplitSeq(row.owners, ",") {
			f := fieldAt(t, owner, row.path)
			tested[owner+row.path] = true
			require.Equal(t, row.want, string(f.DefaultIn(literal(row.parent)).Raw()), "%s %s", owner, row.path)
		}
	}
	for owner, fields := range computedDefaults() {
		for path, compute := range fields {
			require.True(t, tested[owner+path] || compute(jsondoc.EmptyObject).Exists(), fmt.Sprint(owner, " ", path, " needs a row"))
		}
	}
}
