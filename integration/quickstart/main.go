// Command quickstart is the smallest operator: it gives every Deployment a disruption budget.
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
	applier *apply.Applier // from apply.ForManager(manager)
}

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var owner appsv1.Deployment
	if err := r.Get(ctx, request.NamespacedName, &owner); err != nil || owner.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	one := intstr.FromInt32(1)
	desired := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: owner.Namespace, Name: owner.Name},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: owner.Spec.Selector, MaxUnavailable: &one},
	}
	if err := ctrl.SetControllerReference(&owner, desired, r.Scheme()); err != nil {
		return ctrl.Result{}, err
	}
	_, err := r.applier.Apply(ctx, desired) // creates, patches or leaves alone
	return ctrl.Result{}, err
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
	err = ctrl.NewControllerManagedBy(manager).For(&appsv1.Deployment{}).Owns(&policyv1.PodDisruptionBudget{}).
		Complete(reconciler{manager.GetClient(), applier})
	if err == nil {
		err = manager.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		log.Fatal(err)
	}
}
