package apply_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// exampleCluster returns a fake client that holds one owner. A ConfigMap stands in for your custom resource.
func exampleCluster() (client.WithWatch, client.Object) {
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "site", UID: "1"}}
	mapper := testrestmapper.TestOnlyStaticRESTMapper(scheme.Scheme)
	return fake.NewClientBuilder().WithRESTMapper(mapper).WithObjects(owner).Build(), owner
}

func exampleChildren(c client.Client) apply.Children {
	applier, err := apply.New(c) // in an operator, apply.ForManager(manager)
	if err != nil {
		log.Fatal(err)
	}
	kinds := []client.Object{&corev1.ConfigMap{}, &appsv1.Deployment{}}
	return apply.Children{Applier: applier, Domain: "sites.example.com", Kinds: kinds}
}

func ExampleChildren_Reconcile() {
	ctx := context.Background()
	c, owner := exampleCluster()
	children := exampleChildren(c)
	for _, name := range []string{"old", "new"} {
		report, err := children.Reconcile(ctx, owner, func(pass *apply.Pass) (complete bool, err error) {
			pass.Apply(ctx, configMap(name, "one"))
			return true, nil
		})
		fmt.Println(report.Results, report.Ready.Reason, err)
	}
	// Output:
	// [created ConfigMap shop/old] Ready <nil>
	// [created ConfigMap shop/new pruned ConfigMap shop/old] Ready <nil>
}

func ExampleWaiting() {
	c, owner := exampleCluster()
	report, err := exampleChildren(c).Reconcile(context.Background(), owner, func(*apply.Pass) (bool, error) {
		return false, apply.Waiting("the backup is running")
	})
	fmt.Println(report.Ready.Message, report.RequeueAfter, err)
	// Output: Work is under way. Waiting: the backup is running. 10s <nil>
}

func ExampleChildren_health() {
	ctx := context.Background()
	c, owner := exampleCluster()
	children := exampleChildren(c)
	children.Health = func(live client.Object, verdict error) error {
		if config, ok := live.(*corev1.ConfigMap); ok && config.Data["ca.crt"] == "" {
			return apply.Waiting("no certificate has been injected")
		}
		return verdict
	}
	report, err := children.Reconcile(ctx, owner, func(pass *apply.Pass) (complete bool, err error) {
		result, ready := pass.Apply(ctx, configMap("trust", "one"))
		fmt.Println(ready, errors.Is(result.NotReady, apply.ErrPending))
		return true, nil
	})
	fmt.Println(report.Ready.Message, err)
	// Output:
	// false true
	// Work is under way. Not ready: ConfigMap shop/trust (no certificate has been injected). <nil>
}

func ExampleFromLive() {
	c, _ := exampleCluster()
	applier := exampleChildren(c).Applier
	withURL := apply.FromLive(func(live, desired *corev1.Secret) error {
		password := cmp.Or(string(live.Data["password"]), rand.Text())
		desired.Data = map[string][]byte{"password": []byte(password), "url": []byte("db://app:" + password + "@db")}
		return nil
	})
	login := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "login"}}
	for range 2 {
		fmt.Println(applier.Apply(context.Background(), login, withURL))
	}
	// Output:
	// created Secret shop/login <nil>
	// unchanged Secret shop/login <nil>
}

// This counts the owners whose pods a new release of the operator would restart.
func ExampleChildren_preview() {
	ctx := context.Background()
	cluster, owner := exampleCluster()
	c, owners := answeringDryRuns(cluster), []client.Object{owner}
	release := func(image string) func(*apply.Pass) (bool, error) {
		return func(pass *apply.Pass) (bool, error) {
			web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
			web.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web", Image: image}}
			pass.Apply(ctx, web)
			return true, nil
		}
	}
	children := exampleChildren(cluster)
	if _, err := children.Reconcile(ctx, owner, release("web:1")); err != nil {
		log.Fatal(err)
	}
	nameChildrenOf := func(client.Object) func(*apply.Pass) (bool, error) { return release("web:2") }

	preview, err := apply.New(client.NewDryRunClient(c))
	if err != nil {
		log.Fatal(err)
	}
	children.Applier = preview
	restarted := map[client.ObjectKey]bool{}
	for _, owner := range owners {
		report, err := children.Reconcile(ctx, owner, nameChildrenOf(owner))
		if err != nil {
			log.Fatal(err)
		}
		for _, result := range report.Results {
			if result.RestartsPods {
				restarted[client.ObjectKeyFromObject(owner)] = true
			}
		}
	}
	fmt.Println(len(restarted), "of", len(owners))
	// Output: 1 of 1
}

// answeringDryRuns replies to a patch as a server does to a dry run. The fake client would leave the reply empty.
func answeringDryRuns(c client.WithWatch) client.Client {
	patchACopy := func(
		ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, _ ...client.PatchOption,
	) error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return err
		}
		return fake.NewClientBuilder().WithObjects(obj).Build().Patch(ctx, obj, patch)
	}
	return interceptor.NewClient(c, interceptor.Funcs{Patch: patchACopy})
}
