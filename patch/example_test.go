package patch_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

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
