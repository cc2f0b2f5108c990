package hash_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/hash"
)

func Example() {
	template := &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1.0"}}},
	}
	fmt.Println(hash.ComputePodTemplateHash(template, nil))
	fmt.Println(hash.LegacyJSONHashes(template, nil))
	// Output:
	// cxxrc4xp5d
	// 5f7d6dc49 97c5b565
}

func ExampleConfig() {
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Data: map[string]string{"mode": "fast"}}
	before, _ := hash.Config(settings) // the error is for other kinds, and for nil
	settings.Labels = map[string]string{"team": "shop"}
	relabelled, _ := hash.Config(settings)
	settings.Data["mode"] = "safe"
	edited, _ := hash.Config(settings)
	fmt.Println(relabelled == before, edited == before)
	// Output: true false
}

func ExampleLabel() {
	type spec struct {
		Memory resource.Quantity `json:"memory"`
	}
	short, _ := hash.Label(spec{resource.MustParse("1Gi")}, nil) // the error is for a value with no JSON form
	long, _ := hash.Label(spec{resource.MustParse("1073741824")}, nil)
	fmt.Println(len(short), short == long)
	// Output: 10 true
}
