package apply_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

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

func ExampleApplier_Recreate() {
	var applier *apply.Applier  // from apply.ForManager
	var set *appsv1.StatefulSet // whose claim templates cannot be changed in place

	_ = reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
		_, growErr := applier.GrowClaims(ctx, set)
		_, err := applier.Recreate(ctx, set)
		if errors.Is(err, apply.ErrPending) {
			return reconcile.Result{RequeueAfter: 10 * time.Second}, growErr
		}
		return reconcile.Result{}, errors.Join(growErr, err)
	})
}

func ExampleRecreateOnlyFor() {
	var applier *apply.Applier  // from apply.ForManager
	var set *appsv1.StatefulSet // which is to be replaced for larger volumes, and for nothing else

	onlyForSize := apply.RecreateOnlyFor("spec.volumeClaimTemplates[*].spec.resources")
	_, err := applier.Recreate(context.Background(), set, onlyForSize)
	if errors.Is(err, apply.ErrImmutable) {
		fmt.Println("another immutable field differs, and nothing was written:", err)
	}
}

func ExampleReplacePods() {
	var applier *apply.Applier  // from apply.ForManager
	var set *appsv1.StatefulSet // whose bad image has been rolled back

	_, err := applier.Recreate(context.Background(), set, apply.ReplacePods())
	if errors.Is(err, apply.ErrPending) {
		fmt.Println("call again later:", err)
	}
}

func ExampleApplier_Recreate_webhook() {
	var manager apply.Manager // from ctrl.NewManager

	// A webhook refuses to change the engine, in words that the library cannot know.
	cluster := schema.GroupKind{Group: "db.example.com", Kind: "Cluster"}
	applier, err := apply.ForManager(manager, patch.WithImmutablePaths(cluster, "spec.engine"))
	if err != nil {
		log.Fatal(err)
	}
	desired := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"engine": "postgres"}}}
	desired.SetGroupVersionKind(cluster.WithVersion("v1"))
	desired.SetName("db")
	fmt.Println(applier.Recreate(context.Background(), desired))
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
