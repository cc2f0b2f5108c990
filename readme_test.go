package objectmatcher_test

import (
	"fmt"
	"log"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
	"github.com/objectmatcher/objectmatcher/patch"
)

// These are the README's snippets.

func Example_anyClient() {
	obj := &corev1.ConfigMap{Data: map[string]string{"mode": "fast"}}
	err := patch.SetLastAppliedAnnotation(obj) // and then create obj
	if err != nil {
		log.Fatal(err)
	}

	var body []byte
	live, desired := obj, &corev1.ConfigMap{Data: map[string]string{"mode": "safe"}}
	result, err := patch.CalculatePatch(live, desired)
	if err == nil && (!result.IsEmpty() || result.AnnotationStale) {
		body, err = result.Request() // and then send it, as a patch of result.Type
	}
	fmt.Println(string(body), err)
	// Output: {"data":{"mode":"safe"},"metadata":{"annotations":{"banzaicloud.com/last-applied":"{\"data\":{\"mode\":\"safe\"}}"}}} <nil>
}

func Example_rollout() {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "1234"}}
	deployment.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web", Image: "web:1.0"}}
	var sets []*appsv1.ReplicaSet

	r := rollout.FromDeployment(deployment, sets)           // or FromArgo, or fill it from your own resource
	current := rollout.FindNewReplicaSet(r, sets)           // the set that runs the template, if one does
	plan, err := rollout.PlanScaleDown(r, sets, time.Now()) // what to stop, and why
	fmt.Println(current.By, plan.Actions, err)
	// Output: none [] <nil>
}
