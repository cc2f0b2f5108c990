package apply_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func Example() {
	applier, err := apply.New(fake.NewClientBuilder().Build()) // in an operator, apply.ForManager(manager)
	if err != nil {
		log.Fatal(err)
	}
	for _, value := range []string{"one", "one", "two"} {
		result, err := applier.Apply(context.Background(), configMap("settings", value))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Action, result.Changes)
	}
	// Output:
	// created []
	// unchanged []
	// patched [data.key: "one" -> "two"]
}

func ExampleForManager() {
	var manager apply.Manager // from ctrl.NewManager

	// Make one applier when the operator starts, and give it to the reconciler.
	applier, err := apply.ForManager(manager, patch.WithTakeover("helm"))
	if err != nil {
		log.Fatal(err)
	}
	result, err := applier.Apply(context.Background(), configMap("settings", "one"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
}

func ExampleConfigFor() {
	var manager apply.Manager // from ctrl.NewManager

	config, err := apply.ConfigFor(manager)
	if err != nil {
		log.Fatal(err)
	}
	config.FieldManager = "site-operator"
	applier, err := apply.NewWithConfig(manager.GetClient(), config)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(applier.Apply(context.Background(), configMap("settings", "one")))
}

func ExampleApplier_Prune() {
	ctx := context.Background()
	applier, err := apply.New(fake.NewClientBuilder().Build())
	if err != nil {
		log.Fatal(err)
	}
	owner := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "1234"}}
	current, former := configMap("current", "one"), configMap("former", "two")
	for _, desired := range []*corev1.ConfigMap{current, former} {
		desired.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
		if _, err := applier.Apply(ctx, desired); err != nil {
			log.Fatal(err)
		}
	}

	deleted, err := applier.Prune(ctx, owner, []client.Object{current}, &corev1.ConfigMap{})
	if err != nil {
		log.Fatal(err)
	}
	for _, obj := range deleted {
		fmt.Println("deleted", obj.GetName())
	}
	// Output: deleted former
}

func ExampleApplier_Recreate() {
	var applier *apply.Applier // from apply.ForManager
	var migration *batchv1.Job // whose template cannot be changed in place

	result, err := applier.Recreate(context.Background(), migration)
	switch {
	case errors.Is(err, apply.ErrImmutable):
		log.Print("it is not safe to delete: ", err)
	case err != nil:
		log.Print("try again later: ", err)
	case result.Action == apply.Recreated:
		log.Print("recreated because of ", result.Changes)
	}
}

func ExampleApplier_GrowClaims() {
	claim := func(name, size string) *corev1.PersistentVolumeClaim {
		c := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
		c.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
		c.Status.Phase = corev1.ClaimBound
		return c
	}
	applier, err := apply.New(fake.NewClientBuilder().WithObjects(claim("data-db-0", "1Gi"), claim("data-db-1", "5Gi")).Build())
	if err != nil {
		log.Fatal(err)
	}
	desired := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}
	desired.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*claim("data", "2Gi")}

	grown, err := applier.GrowClaims(context.Background(), desired) // and then applier.Recreate(ctx, desired)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(grown)
	// Output: [patched PersistentVolumeClaim shop/data-db-0 [spec.resources.requests.storage: "1Gi" -> "2Gi"]]
}
