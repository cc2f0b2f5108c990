package hash_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/objectmatcher/objectmatcher/hash"
)

// converted returns the value to store in place of a stored hash.
func converted(stored string, template *corev1.PodTemplateSpec) (string, error) {
	if stored != hash.DeploymentHash(template, nil) { // your old hash function
		return stored, nil
	}
	return hash.Label(template, nil)
}

// A controller that stores only a hash moves to Label without starting a rollout.
// It accepts the old hash of the template once, and stores the new one in its place.
func ExampleLabel_fromAnOlderHash() {
	template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: "web:1"}}}}
	stored := hash.DeploymentHash(template, nil) // by the controller's last release

	reconcile := func() {
		stored, _ = converted(stored, template) // the errors are for a value with no JSON form
		current, _ := hash.Label(template, nil)
		fmt.Println("starts a rollout:", current != stored)
	}
	reconcile()
	reconcile()
	template.Spec.Containers[0].Image = "web:2"
	reconcile()
	// Output:
	// starts a rollout: false
	// starts a rollout: false
	// starts a rollout: true
}
