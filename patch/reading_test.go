package patch_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/patch"
)

func newMaker(t *testing.T, opts ...patch.Option) *patch.PatchMaker {
	maker, err := patch.New(opts...)
	require.NoError(t, err)
	return maker
}

type node struct {
	Name     string             `json:"name"`
	Size     *resource.Quantity `json:"size,omitempty"`
	Next     *node              `json:"next,omitempty"`
	Children []node             `json:"children,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
}

type Tree struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              struct {
		Roots    []node          `json:"roots,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
		Interval metav1.Duration `json:"interval,omitzero"`
		Enabled  bool            `json:"enabled,omitempty"`
		Expiry   *string         `json:"expiry"`
	} `json:"spec"`
}

func (t *Tree) DeepCopyObject() runtime.Object { return ptr.To(*t) }

func withTrees() patch.Option {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(schema.GroupVersion{Group: "example.com", Version: "v1"}, new(Tree))
	return patch.WithScheme(scheme)
}

const treeDocument = `{"openapi":"3.0.0","components":{"schemas":{"Tree":{"x-kubernetes-group-version-kind":[{"group":"example.com","version":"v1","kind":"Tree"}],
  "properties":{"spec":{"properties":{"enabled":{"default":true},"expiry":{"nullable":true,"default":"1h"},"timeout":{"format":"duration"},
  "inner":{"x-kubernetes-embedded-resource":true,"x-kubernetes-preserve-unknown-fields":true}}}}}}}}`

func TestWhatAGoTypeOrADocumentTeaches(t *testing.T) {
	deep := func(leaves string) string {
		return "spec: {roots: [{name: a, children: [{name: b, next: {name: c, next: {name: d, children: [" + leaves + "]}}}]}]}"
	}
	for reason, s := range map[string]scenario{
		"a recursive type holds at every depth":  {live: deep("{name: e, size: 1Gi}, {name: theirs}"), desired: deep("{name: e, size: '1073741824'}")},
		"a duration goes by value":               {live: "spec: {interval: 2m0s}", desired: "spec: {interval: 2m}"},
		"a zero that the type omits is missing":  {live: "spec: {}", desired: "spec: {enabled: false, roots: []}"},
		"but is no other value":                  {live: "spec: {enabled: true}", desired: "spec: {enabled: false}", merged: "spec: {enabled: false}"},
		"a null that the type writes is nothing": {live: "spec: {}", desired: "spec: {expiry: null}"},
	} {
		t.Run(reason, func(t *testing.T) { s.run(t, newMaker(t, withTrees()), "example.com/v1", "Tree") })
	}
	maker := newMaker(t, withTrees(), patch.WithOpenAPI([]byte(treeDocument)))
	for reason, s := range map[string]scenario{
		"so does one by its format":       {live: "spec: {timeout: 2m0s}", desired: "spec: {timeout: 120s}"},
		"embedded metadata loses zeros":   {live: "spec: {inner: {metadata: {}}}", desired: "spec: {inner: {metadata: {labels: {}, creationTimestamp: null}}}"},
		"a null that is pruned is quiet":  {live: "spec: {enabled: true}", desired: "spec: {enabled: null}"},
		"a nullable one replaces a value": {live: "spec: {expiry: 1h}", desired: "spec: {expiry: null}", merged: "spec: {expiry: null}"},
	} {
		t.Run(reason, func(t *testing.T) { s.run(t, maker, "example.com/v1", "Tree") })
	}

	live := new(Tree)
	live.Spec.Enabled, live.Spec.Expiry = true, ptr.To("5m")
	result, err := maker.Calculate(applied(t, live, live), new(Tree))
	require.NoError(t, err)
	operations, err := result.JSONPatch()
	require.NoError(t, err)
	require.Contains(t, string(operations), `{"op":"add","path":"/spec/expiry","value":null}`, "a nil is null, as in a create")
	result, err = maker.Calculate(live, object(t, "example.com/v1", "Tree", "spec: {enabled: false}"))
	require.NoError(t, err)
	require.Equal(t, []string{"spec.enabled"}, paths(result), "against a default of true, false asks for something")
	require.ErrorContains(t, errorOf(patch.New(patch.WithOpenAPI([]byte(`{"swagger":"2.0"}`)))), "document 1: it is not an OpenAPI v3 document")
}

func TestNulls(t *testing.T) {
	for reason, row := range map[string]struct {
		apiVersion, kind string
		scenario
	}{
		"one that is added is a change": {"a.b/v1", "K", scenario{last: "spec: {}", live: "spec: {}", desired: "spec: {a: null}", merged: "spec: {a: null}"}},
		"one that was sent has settled": {"a.b/v1", "K", scenario{last: "spec: {a: null, l: [{b: null}]}", live: "spec: {l: [{}]}", desired: "spec: {a: null, l: [{b: null}]}"}},
		"one that is dropped goes":      {"a.b/v1", "K", scenario{last: "spec: {l: [{b: null}]}", live: "spec: {l: [{b: null}]}", desired: "spec: {l: [{}]}", merged: "spec: {l: [{}]}"}},
		"another writer's stays":        {"a.b/v1", "K", scenario{live: "spec: {a: null}", desired: "spec: {b: 1}", merged: "spec: {a: null, b: 1}"}},
		"a converted Go type is quiet":  {"a.b/v1", "K", scenario{last: "spec: {metadata: {}}", live: "spec: {metadata: {}}", desired: "{status: null, spec: {metadata: {creationTimestamp: null}}}"}},
		"in a built-in list it is zero": {"v1", "Pod", scenario{live: "spec: {securityContext: {supplementalGroups: [0]}}", desired: "spec: {hostname: null, securityContext: {supplementalGroups: [null]}}"}},
		"and so in any kind's labels":   {"a.b/v1", "K", scenario{live: "metadata: {labels: {a: ''}}", desired: "metadata: {labels: {a: null}}"}},
	} {
		t.Run(reason, func(t *testing.T) { row.run(t, patch.DefaultPatchMaker, row.apiVersion, row.kind) })
	}
}

func TestExclusivePaths(t *testing.T) {
	maker := newMaker(t, patch.WithExclusivePaths("data", "spec.template.spec.containers[name=a]", "metadata.labels"))
	scenario{last: "data: {ca: ''}", live: "{data: {ca: filled}, immutable: true}", desired: "{}", merged: "immutable: true"}.run(t, maker, "v1", "ConfigMap")
	scenario{live: "data: {a: x, b: x}", desired: "data: {}", merged: "data: {b: x}", opts: ignoring("data.b")}.run(t, maker, "v1", "ConfigMap")
	pod := func(containers string) string {
		return "spec: {replicas: 8, template: {spec: {containers: [" + containers + "]}}}"
	}
	scenario{
		live:    pod("{name: a, image: a, imagePullPolicy: Always, future: 1, securityContext: {privileged: true}, env: [{name: A}]}, {name: b, tty: true}"),
		desired: "spec: {template: {spec: {containers: [{name: a, image: a}]}}}",
		merged:  pod("{name: a, image: a, imagePullPolicy: Always, future: 1}, {name: b, tty: true}"),
	}.run(t, maker, "apps/v1", "Deployment")

	scenario{live: "{metadata: {labels: {a: b}}, spec: {a: 1}}", desired: "spec: {}", merged: "spec: {a: 1}"}.run(t, maker, "a.b/v1", "K")
	custom := object(t, "a.b/v1", "K", "data: {a: 1}")
	require.ErrorContains(t, errorOf(maker.Calculate(custom, custom)), "exclusive paths need the schema of a.b/v1 K")
	require.ErrorContains(t, errorOf(patch.New(patch.WithExclusivePaths("a["))), "WithExclusivePaths")
}

func TestDiff(t *testing.T) {
	before := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1", Labels: map[string]string{"a": "b"}}}
	after := before.DeepCopy()
	after.Kind, after.ResourceVersion, after.ManagedFields = "Pod", "2", []metav1.ManagedFieldsEntry{{Manager: "a"}}
	changes, err := patch.Diff(before, after)
	require.NoError(t, err)
	require.Empty(t, changes)

	after.Status.Phase, after.DeletionTimestamp, after.Labels = corev1.PodFailed, ptr.To(metav1.Unix(0, 0)), nil
	changes, err = patch.Diff(before, after, patch.IgnorePaths("metadata.labels"))
	require.NoError(t, err)
	require.Equal(t, `[metadata.deletionTimestamp: added "1970-01-01T00:00:00Z" status: added {"phase":"Failed"}]`, fmt.Sprint(changes))

	changes, err = patch.Diff(new(corev1.Secret), &corev1.Secret{Data: map[string][]byte{"a": []byte("hunter2")}})
	require.NoError(t, err)
	require.Equal(t, `[data.a: added "redacted"]`, fmt.Sprint(changes))
	require.ErrorIs(t, errorOf(patch.Diff(before, nil)), patch.ErrNilObject)
	require.ErrorIs(t, errorOf(patch.Diff(before, new(corev1.Secret))), patch.ErrKindMismatch)
}

func TestAnAnnotationOfTheOtherSizeIsNotStale(t *testing.T) {
	desired := &corev1.ConfigMap{Data: map[string]string{"script": strings.Repeat("x ", 100)}}
	annotators := []*patch.Annotator{patch.DefaultAnnotator, patch.NewCompactAnnotator(patch.LastAppliedConfig)}
	for i, writer := range annotators {
		live := desired.DeepCopy()
		require.NoError(t, writer.SetLastAppliedAnnotation(live))
		require.Equal(t, i == 0, strings.Contains(live.Annotations[patch.LastAppliedConfig], "x x"))
		result, err := newMaker(t, patch.WithAnnotator(annotators[1-i])).Calculate(live, desired)
		require.NoError(t, err)
		require.True(t, result.IsEmpty() && !result.AnnotationStale)
	}
}
