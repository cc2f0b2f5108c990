package applytest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

var versions = map[string]string{
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "ReplicaSet": "apps/v1",
	"Job": "batch/v1", "Site": "example.com/v1",
}

// stored makes an object of a kind from the members of its metadata, and its other members, in YAML.
func stored(t *testing.T, kind, metadata, rest string) object {
	version, hasGroup := versions[kind]
	if !hasGroup {
		version = "v1"
	}
	const format = "{apiVersion: %s, kind: %s, metadata: {name: web, namespace: shop, %s}, %s}"
	text, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, version, kind, metadata, rest))
	require.NoError(t, err)
	obj := new(unstructured.Unstructured)
	require.NoError(t, obj.UnmarshalJSON(text))
	return obj
}

const (
	deleting   = `deletionTimestamp: "2026-01-01T00:00:00Z", `
	containers = "spec.template.spec.containers[name=app]"
)

func running(image, more string) string {
	return "spec: {template: {spec: {containers: [{name: app, image: " + image + "}]}}, " + more + "}"
}

// history returns the journal of writes that take an object through these states.
func history(states ...object) journal {
	j := newJournal()
	for i, state := range states {
		if state != nil {
			state.SetResourceVersion(fmt.Sprint(i + 1))
		}
		if i > 0 {
			j.accepted("web", write{}, states[i-1], state)
		}
	}
	return j
}

func TestWhatRestartsPods(t *testing.T) {
	set := func(image, more string) object { return stored(t, "StatefulSet", "", running(image, more)) }
	deployment := func(image, more string) object { return stored(t, "Deployment", "", running(image, more)) }
	going := func(finalizer string) object {
		return stored(t, "StatefulSet", deleting+"finalizers: ["+finalizer+"]", running("a", ""))
	}
	const newImage, deleted = "web: changed (" + containers + ".image)", "web: deleted with its pods"
	for name, test := range map[string]struct {
		states []object
		want   string
	}{
		"a create":            {[]object{nil, set("a", "")}, ""},
		"a new image":         {[]object{set("a", ""), set("b", "replicas: 2")}, newImage},
		"there and back":      {[]object{set("a", ""), set("b", ""), set("a", "")}, newImage},
		"soon after a create": {[]object{nil, set("a", ""), set("b", "")}, newImage},
		"fewer pods":          {[]object{set("a", "replicas: 3"), set("a", "replicas: 2")}, ""},
		"no pods left":        {[]object{set("a", ""), set("a", "replicas: 0")}, "web: scaled to 0"},
		"no pods to restart":  {[]object{set("a", "replicas: 0"), set("b", "replicas: 0"), nil}, ""},
		"OnDelete":            {[]object{set("a", ""), set("b", "updateStrategy: {type: OnDelete}")}, ""},
		"a pause that ends": {
			[]object{deployment("a", ""), deployment("b", "paused: true"), deployment("b", "")}, newImage},
		"a delete":                   {[]object{set("a", ""), nil}, deleted},
		"a delete in the foreground": {[]object{set("a", ""), going("foregroundDeletion")}, deleted},
		"a set whose pods stay":      {[]object{set("a", ""), going("orphan"), nil, set("a", "")}, ""},
		"a successor with a new image": {
			[]object{set("a", ""), going("orphan"), nil, set("b", "")}, newImage},
		"a running Job": {[]object{stored(t, "Job", "", ""), nil}, deleted},
		"a finished Job": {
			[]object{stored(t, "Job", "", `status: {conditions: [{type: Failed, status: "True"}]}`), nil}, ""},
		"a running Pod":  {[]object{stored(t, "Pod", "", "status: {phase: Running}"), nil}, deleted},
		"a finished Pod": {[]object{stored(t, "Pod", "", "status: {phase: Succeeded}"), nil}, ""},
		"another kind":   {[]object{stored(t, "Site", "", running("a", "")), nil}, ""},
	} {
		require.Equal(t, test.want, strings.Join(entries(history(test.states...).restarts), "\n"), name)
	}
}

func TestAnObjectHasOneEntryWithoutValues(t *testing.T) {
	secret := func(data string) object { return stored(t, "Secret", "", "data: {"+data+"}") }
	j := history(nil, secret("b: c2Vj"), secret("b: cmV0"), secret("a: c2Vj, b: c2Vj"), nil)
	j.refused("web", write{}, nil, apierrors.NewNotFound(schema.GroupResource{}, "web"))
	const changes = "web: created; changed (data.a, data.b); deleted"
	require.Equal(t, []string{changes}, entries(j.changes))
	require.Equal(t, []string{changes + "; refused as NotFound"}, entries(j.writes))
}

func TestWhichFieldsAChangeNames(t *testing.T) {
	for name, test := range map[string]struct{ kind, before, after, want string }{
		"a field in a list without keys": {"Site", "status: {conditions: [{type: A, time: 1}]}",
			"status: {conditions: [{type: A, time: 2}]}", "status.conditions[*].time"},
		"a list in another order": {"Pod", "spec: {volumes: [{name: a}, {name: b}]}",
			"spec: {volumes: [{name: b}, {name: a}]}", "spec.volumes"},
		"a list of strings":   {"Site", "spec: {hosts: [a, b]}", "spec: {hosts: [b, a]}", "spec.hosts"},
		"a list of two sorts": {"Site", "spec: {any: [{a: 1}, 1]}", "spec: {any: [{a: 1}, 2]}", "spec.any"},
		"only who owns them":  {"Site", "", "", "metadata.managedFields"},
	} {
		before := stored(t, test.kind, "generation: 1, managedFields: [{manager: a}]", test.before)
		after := stored(t, test.kind, "generation: 2, managedFields: [{manager: b}]", test.after)
		require.Equal(t, []string{test.want}, changedFields(before, after), name)
	}
}

func TestWhichFieldsANeedlessWriteNames(t *testing.T) {
	live := stored(t, "Deployment", `uid: "1"`, running("a, imagePullPolicy: Always", "")+", status: {replicas: 1}")
	bare := string(document(stored(t, "Deployment", "", running("a", ""))).Raw())
	policy := []string{containers + ".imagePullPolicy"}
	for name, test := range map[string]struct {
		contentType, subresource, body string
		want                           []string
	}{
		"an update overwrites a default": {"json", "", bare, policy},
		"an apply leaves it alone":       {"apply-patch+yaml", "", bare, nil},
		"a merge patch replaces a list":  {"merge-patch+json", "", bare, policy},
		"a strategic patch merges it":    {"strategic-merge-patch+json", "", bare, nil},
		"a strategic patch with a null": {"strategic-merge-patch+json", "",
			`{"spec":{"template":{"spec":{"containers":[{"name":"app","imagePullPolicy":null}]}}}}`, policy},
		"a JSON patch": {"json-patch+json", "",
			`[{"op":"remove","path":"/spec/template/spec/containers/0/imagePullPolicy"}]`, policy},
		"a write to the status is judged by the status": {"json", "status", bare, []string{"status"}},
		"a Scale is not the object":                     {"json", "scale", `{"spec":{"replicas":1}}`, nil},
	} {
		j := newJournal()
		w := write{subresource: test.subresource, contentType: "application/" + test.contentType}
		w.body = []byte(test.body)
		j.accepted("web", w, live, live)
		require.Equal(t, []note{{"web", "needlessly written", test.want}}, j.writes, name)
		require.Empty(t, j.changes, name)
	}
}
