package hash_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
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
