// Command quickstart is the smallest operator: it gives every Deployment of several pods a disruption budget.
package main

import (
	"context"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

type reconciler struct {
	client.Client
	children apply.Children // an Applier, a domain of yours, and the kinds that you create
}

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	owner := new(appsv1.Deployment)
	if err := r.Get(ctx, request.NamespacedName, owner); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	report, err := r.children.Reconcile(ctx, owner, func(pass *apply.Pass) (complete bool, err error) {
		if *owner.Spec.Replicas > 1 {
			one := intstr.FromInt32(1)
			pass.Apply(ctx, &policyv1.PodDisruptionBudget{ // creates, patches or leaves alone
				ObjectMeta: metav1.ObjectMeta{Name: owner.Name},
				Spec:       policyv1.PodDisruptionBudgetSpec{Selector: owner.Spec.Selector, MaxUnavailable: &one},
			})
		}
		return true, nil // what was not named is pruned
	})
	return ctrl.Result{RequeueAfter: report.RequeueAfter}, err
}

func main() {
	ctrl.SetLogger(zap.New())
	metrics := server.Options{BindAddress: "0"} // ":8080" serves the applier's counters
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: metrics})
	if err != nil {
		log.Fatal(err)
	}
	applier, err := apply.ForManager(manager)
	if err != nil {
		log.Fatal(err)
	}
	budget := new(policyv1.PodDisruptionBudget)
	children := apply.Children{Applier: applier, Domain: "budgets.example.com", Kinds: []client.Object{budget}}
	builder := ctrl.NewControllerManagedBy(manager).For(&appsv1.Deployment{}).Owns(budget)
	if err := builder.Complete(reconciler{manager.GetClient(), children}); err != nil {
		log.Fatal(err)
	}
	if err := manager.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}
