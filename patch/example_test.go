package patch_test

import (
	"fmt"
	"log"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/objectmatcher/objectmatcher/patch"
)

func ExampleCalculatePatch() {
	// Annotate before creating.
	live := &corev1.ConfigMap{Data: map[string]string{"mode": "fast", "debug": "true"}}
	if err := patch.SetLastAppliedAnnotation(live); err != nil {
		log.Fatal(err)
	}
	live.Data["theirs"] = "another writer's key"

	// Compare before updating.
	desired := &corev1.ConfigMap{Data: map[string]string{"mode": "safe"}}
	result, err := patch.CalculatePatch(live, desired)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(result.Patch))
	fmt.Println(result.Changes())
	// Output:
	// {"data":{"debug":null,"mode":"safe"}}
	// [data.debug: removed "true" data.mode: "fast" -> "safe"]
}

func ExampleIgnorePaths() {
	live := &corev1.ConfigMap{Data: map[string]string{"ca.crt": "injected"}}
	desired := &corev1.ConfigMap{Data: map[string]string{"ca.crt": "placeholder"}}
	result, err := patch.CalculatePatch(live, desired, patch.IgnorePaths(`data["ca.crt"]`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.IsEmpty())
	// Output: true
}

func ExampleSetOnce() {
	live := &corev1.Secret{Data: map[string][]byte{"password": []byte("generated at first")}}
	desired := &corev1.Secret{StringData: map[string]string{"password": "generated just now", "user": "shop"}}
	result, err := patch.CalculatePatch(live, desired, patch.SetOnce("stringData.password"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Changes())
	// Output: [data.user: added "redacted"]
}

func ExampleDiff() {
	before := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodRunning}}
	after := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodFailed}}
	changes, err := patch.Diff(before, after)
	worthReconciling := err != nil || len(changes) > 0
	fmt.Println(worthReconciling, changes)
	// Output: true [status.phase: "Running" -> "Failed"]
}

func ExampleWithExclusivePaths() {
	maker, err := patch.New(patch.WithExclusivePaths("spec.selector"))
	if err != nil {
		log.Fatal(err)
	}
	live := &corev1.Service{Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "web", "by": "hand"}}}
	desired := &corev1.Service{Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "web"}}}
	result, err := maker.Calculate(live, desired)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Changes())
	// Output: [spec.selector.by: removed "hand"]
}

func ExampleWithTakeover() {
	// Helm made this object, so it has no last-applied annotation.
	live := new(unstructured.Unstructured)
	err := live.UnmarshalJSON([]byte(`{"apiVersion": "v1", "kind": "ConfigMap", "data": {"mode": "fast", "debug": "true"},
		"metadata": {"managedFields": [{"manager": "helm", "operation": "Update", "fieldsV1": {"f:data": {"f:mode": {}, "f:debug": {}}}}]}}`))
	if err != nil {
		log.Fatal(err)
	}
	maker, err := patch.New(patch.WithTakeover("helm"))
	if err != nil {
		log.Fatal(err)
	}
	result, err := maker.Calculate(live, &corev1.ConfigMap{Data: map[string]string{"mode": "fast"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(result.Patch))
	// Output: {"data":{"debug":null}}
}

func ExamplePatchResult_JSONPatch() {
	release := func(values map[string]any) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Release", "values": values}}
	}
	// A null here unsets a chart's default, and a merge patch could not store it.
	result, err := patch.CalculatePatch(release(map[string]any{}), release(map[string]any{"probe": nil}))
	if err != nil {
		log.Fatal(err)
	}
	body, err := result.JSONPatch()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(string(body), `{"op":"add","path":"/values/probe","value":null}`))
	// Output: true
}

func ExampleNewCompactAnnotator() {
	script := &corev1.ConfigMap{Data: map[string]string{"start.sh": strings.Repeat("echo hello\n", 100)}}
	// For the comparisons, pass the same annotator to patch.WithAnnotator.
	if err := patch.NewCompactAnnotator(patch.LastAppliedConfig).SetLastAppliedAnnotation(script); err != nil {
		log.Fatal(err)
	}
	fmt.Println(script.Annotations[patch.LastAppliedConfig])
	// Output: {"data":{"start.sh":"redacted"}}
}
