package canonical_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/objectmatcher/objectmatcher/canonical"
)

func ExampleMarshal() {
	text, _ := canonical.Marshal(corev1.Container{Name: "web", Image: "web:1.0"})
	fmt.Println(string(text))
	// Output: {"image":"web:1.0","name":"web"}
}

func ExampleMarshalByValue() {
	text, _ := canonical.MarshalByValue(corev1.ResourceList{"cpu": resource.MustParse("500m"), "memory": resource.MustParse("1Ki")})
	fmt.Println(string(text))
	// Output: {"cpu":"0.5","memory":"1024"}
}

func ExampleTransform() {
	text, _ := canonical.Transform([]byte(`{"b": 1.0, "a": "\u0041", "c": null}`))
	fmt.Println(string(text))
	// Output: {"a":"A","b":1}
}
