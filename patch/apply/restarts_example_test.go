package apply_test

import (
	"context"
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// A new release of an operator often changes the pod template of every workload at once.
// This holds those restarts back until the owner allows them, and lets all else through.
func Example_holdingRestartsBack() {
	ctx := context.Background()
	applier, err := apply.New(fake.NewClientBuilder().Build())
	if err != nil {
		log.Fatal(err)
	}
	reconcile := func(desired client.Object, restartsAllowed bool) (restartWaits bool, err error) {
		var hold []patch.CalculateOption
		if !restartsAllowed {
			hold = append(hold, patch.IgnorePaths("spec.template"))
		}
		result, err := applier.Apply(ctx, desired, hold...)
		if err != nil {
			return false, err
		}
		rest, err := patch.CalculatePatch(result.Object, desired)
		return err == nil && !restartsAllowed && rest.RestartsPods(), err
	}
	web := func(image string) client.Object {
		d := new(appsv1.Deployment)
		d.Namespace, d.Name = "shop", "web"
		d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web", Image: image}}
		return d
	}
	fmt.Println(reconcile(web("web:1"), false))
	fmt.Println(reconcile(web("web:2"), false))
	fmt.Println(reconcile(web("web:2"), true))
	fmt.Println(reconcile(web("web:2"), false))
	// Output:
	// false <nil>
	// true <nil>
	// false <nil>
	// false <nil>
}
