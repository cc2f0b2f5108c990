package patch_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/objectmatcher/objectmatcher/patch"
)

func replacing(inCurrent, inModified []string) patch.CalculateOption {
	replace := func(text []byte, pair []string) []byte {
		if pair == nil {
			return text
		}
		return bytes.ReplaceAll(text, []byte(pair[0]), []byte(pair[1]))
	}
	return func(current, modified []byte) ([]byte, []byte, error) {
		return replace(current, inCurrent), replace(modified, inModified), nil
	}
}

func ignoring(paths ...string) []patch.CalculateOption {
	return []patch.CalculateOption{patch.IgnorePaths(paths...)}
}

func TestOptionsDecideOnlyWhatIsCompared(t *testing.T) {
	for reason, s := range map[string]scenario{
		"an ignored field that differs is quiet": {
			live: "spec: {nodeName: a}", desired: "spec: {nodeName: b}", opts: []patch.CalculateOption{patch.IgnoreField("spec")},
		},
		"an ignored field keeps its value inside a list that is sent whole": {
			live: "spec: {containers: [{name: a, image: old, workingDir: /old}]}", desired: "spec: {containers: [{name: a, image: new, workingDir: /new}]}",
			merged: "spec: {containers: [{name: a, image: old, workingDir: /new}]}", opts: ignoring("spec.containers[*].image"),
		},
		"ignored entries are neither removed nor added": {
			last: "metadata: {labels: {a: '1', b: '1'}}", live: "metadata: {labels: {a: '1', b: '1'}}", desired: "metadata: {annotations: {c: '1'}}",
			merged: "metadata: {labels: {a: '1'}}", opts: ignoring("metadata.labels.a", "metadata.annotations.c"),
		},
		"ignored items keep their values and places": {
			last:    "spec: {containers: [{name: a, env: [{name: X}, {name: Z}]}]}",
			live:    "spec: {containers: [{name: a, env: [{name: X, value: '1'}, {name: Z}]}]}",
			desired: "spec: {containers: [{name: a, image: i, env: [{name: W}, {name: X, value: '2'}]}]}",
			merged:  "spec: {containers: [{name: a, image: i, env: [{name: X, value: '1'}, {name: Z}]}]}", opts: ignoring("spec.containers[name=a].env[*]"),
		},
		"an ignored item of an unkeyed list survives": {
			live: "spec: {containers: [{name: a, envFrom: [{prefix: a}, {prefix: theirs}]}]}", desired: "spec: {containers: [{name: a, envFrom: [{prefix: b}]}]}",
			merged: "spec: {containers: [{name: a, envFrom: [{prefix: b}, {prefix: theirs}]}]}", opts: ignoring("spec.containers[*].envFrom[prefix=theirs]"),
		},
		"ignored members follow an unkeyed item that moves": {
			live:    "spec: {dnsConfig: {options: [{name: a, value: '1'}, {name: b, value: '2'}]}}",
			desired: "spec: {dnsConfig: {options: [{name: c, value: '0'}, {name: a}, {name: b, value: '9'}]}}",
			merged:  "spec: {dnsConfig: {options: [{name: c, value: '0'}, {name: a, value: '1'}, {name: b, value: '2'}]}}",
			opts:    ignoring("spec.dnsConfig.options[*].value"),
		},
		"a new item is sent whole": {
			live: "spec: {containers: [{name: a}]}", desired: "spec: {containers: [{name: a}, {name: b, image: i}]}",
			merged: "spec: {containers: [{name: a}, {name: b, image: i}]}", opts: ignoring("spec.containers[*].image"),
		},
		"an ignored member does not hold on to the old arm of a one-of": {
			live: "spec: {volumes: [{name: v, hostPath: {path: /}}]}", desired: "spec: {volumes: [{name: v, emptyDir: {}}]}",
			merged: "spec: {volumes: [{name: v, emptyDir: {}}]}", opts: ignoring("spec.volumes[*].hostPath.path"),
		},
		"an alias does not stand in for an ignored field": {
			live: "spec: {}", desired: "spec: {serviceAccountName: a, serviceAccount: a}", opts: ignoring("spec.serviceAccountName"),
		},
		"what is removed from desired alone is not deleted": {
			last: "spec: {hostname: a}", live: "spec: {hostname: a}", desired: "spec: {hostname: b, subdomain: s}", merged: "spec: {hostname: a, subdomain: s}",
			opts: []patch.CalculateOption{replacing(nil, []string{`"hostname":"b",`, " "})},
		},
		"a rewritten value is never sent": {
			live: "spec: {hostname: a}", desired: "spec: {hostname: b, subdomain: s}", merged: "spec: {hostname: a, subdomain: s}",
			opts: []patch.CalculateOption{replacing(nil, []string{`"b"`, `"c"`})},
		},
		"an option that normalises both sides hides only what it made equal": {
			live: "spec: {hostname: x-a, subdomain: x-a}", desired: "spec: {hostname: y-a, subdomain: y-b}", merged: "spec: {hostname: x-a, subdomain: y-b}",
			opts: []patch.CalculateOption{replacing([]string{"x-", ""}, []string{"y-", ""})},
		},
	} {
		t.Run(reason, func(t *testing.T) {
			s.run(t, patch.DefaultPatchMaker, "v1", "Pod")
			stock := s.opts[0]
			s.opts = []patch.CalculateOption{func(a, b []byte) ([]byte, []byte, error) { return stock(a, b) }}
			s.run(t, patch.DefaultPatchMaker, "v1", "Pod")
		})
	}
}

func TestRequestIsMadeOfTheUnfilteredObjects(t *testing.T) {
	live := deployment("web:1", 1)
	live.ResourceVersion = "7"
	scribble := func(current, modified []byte) ([]byte, []byte, error) {
		copy(current, bytes.ReplaceAll(current, []byte("web:1"), []byte("web:2")))
		return current, modified, nil
	}
	result := calculate(t, live, deployment("web:2", 2), patch.IgnoreField("metadata"), scribble)
	request, err := result.Request()
	require.NoError(t, err)
	require.NotContains(t, string(result.Current), "resourceVersion")
	record := annotationOf(t, deployment("", 2)) // the image is held back, so it is not recorded
	require.JSONEq(t, toJSON(t, map[string]any{
		"metadata": map[string]any{"resourceVersion": "7", "annotations": map[string]string{patch.LastAppliedConfig: record}},
		"spec":     map[string]any{"replicas": 2},
	}), string(request))
}

func TestFailingOptions(t *testing.T) {
	d, refused := deployment("web:1", 1), errors.New("refused")
	require.ErrorContains(t, errorOf(patch.CalculatePatch(d, d, patch.IgnorePaths("spec["))), `path "spec["`)
	require.ErrorIs(t, errorOf(patch.CalculatePatch(d, d, nil, func(_, _ []byte) ([]byte, []byte, error) { return nil, nil, refused })), refused)
	require.ErrorContains(t, errorOf(patch.CalculatePatch(d, d, replacing([]string{"{", "["}, nil))), "after the options: current: invalid JSON")
}

func TestTheOlderLibrarysOptions(t *testing.T) {
	const budget = `{"kind":"PodDisruptionBudget","spec":{"selector":{"matchLabels":{"a":"b"}}}}`
	current, _, err := patch.IgnorePDBSelector()([]byte(budget), []byte(budget))
	require.NoError(t, err)
	require.JSONEq(t, `{"kind":"PodDisruptionBudget","spec":{}}`, string(current))
	current, _, err = patch.IgnorePDBSelector()([]byte(budget), []byte(`{}`))
	require.NoError(t, err)
	require.JSONEq(t, budget, string(current), "a changed selector is still compared")

	current, _, err = patch.IgnoreVolumeClaimTemplateTypeMetaAndStatus()([]byte(`{"spec": {"volumeClaimTemplates": [{"kind": "k", "spec": {}, "status": {}}]}}`), []byte(`{}`))
	require.NoError(t, err)
	require.JSONEq(t, `{"spec":{"volumeClaimTemplates":[{"spec":{}}]}}`, string(current))

	text, values, err := patch.DeleteNullInJson([]byte(`{"a":null,"b":"","c":{"d":""},"e":{},"f":[{"g":null},""],"h":0,"i":false}`))
	require.NoError(t, err)
	require.JSONEq(t, `{"e":{},"f":[{},""],"h":0,"i":false}`, string(text))
	require.Equal(t, 0.0, values["h"])
}

func TestWithImmutablePathsRefusesBadInput(t *testing.T) {
	_, err := patch.New(patch.WithImmutablePaths(schema.GroupKind{Group: "example.com"}, "spec"))
	require.ErrorContains(t, err, "WithImmutablePaths: the kind is empty")
	_, err = patch.New(patch.WithImmutablePaths(schema.GroupKind{Kind: "Pod"}, "spec["))
	require.ErrorContains(t, err, "spec[")
	_, err = patch.New(patch.WithImmutablePaths(schema.GroupKind{Kind: "Pod"}, "spec.nodeName"))
	require.NoError(t, err)
}
