// Released runs one reconcile of the example operator for the Site "shop" in a namespace, and one pass that gives that
// Site a password in another namespace. TestAnUpgradeFromTheLastRelease builds it inside a copy of that release.
package main

import (
	"context"
	"log"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func main() {
	ctx, key, farNamespace := context.Background(), client.ObjectKey{Namespace: os.Args[1], Name: "shop"}, os.Args[2]
	operator.AddToScheme(scheme.Scheme)
	c, err := client.New(ctrl.GetConfigOrDie(), client.Options{})
	check(err)
	applier, err := apply.NewWithConfig(c, apply.Config{FieldManager: "operator"})
	check(err)
	_, err = operator.New(c, applier).Reconcile(ctx, ctrl.Request{NamespacedName: key})
	check(err)

	site := new(operator.Site)
	check(c.Get(ctx, key, site))
	vault := apply.Children{Applier: applier, Domain: "vault.example.com", Kinds: []client.Object{&corev1.Secret{}}}
	_, err = vault.Reconcile(ctx, site, func(pass *apply.Pass) (bool, error) {
		password := site.Password()
		password.ObjectMeta = metav1.ObjectMeta{Namespace: farNamespace, Name: key.Namespace}
		pass.Apply(ctx, password, patch.SetOnce("stringData.PASSWORD"))
		return true, nil
	})
	check(err)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
