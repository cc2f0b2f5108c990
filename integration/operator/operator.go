// Package operator is an example operator built on patch/apply. It runs a Site as a
// Deployment, Service, ConfigMap, Secret, StatefulSet and PodDisruptionBudget.
package operator

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

type reconciler struct {
	client  client.Client
	applier *apply.Applier
}

// Setup adds the operator to a manager whose scheme knows Site.
func Setup(manager ctrl.Manager) error {
	applier, err := apply.New(manager.GetClient())
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(manager).For(&Site{}).
		Owns(&appsv1.Deployment{}).Owns(&appsv1.StatefulSet{}).Owns(&policyv1.PodDisruptionBudget{}).
		Owns(&corev1.Service{}).Owns(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).
		Complete(&reconciler{manager.GetClient(), applier})
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	site := new(Site)
	if err := r.client.Get(ctx, request.NamespacedName, site); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	for _, desired := range objectsFor(site) {
		if err := ctrl.SetControllerReference(site, desired, r.client.Scheme()); err != nil {
			return ctrl.Result{}, err
		}
		result, err := r.applier.Apply(ctx, desired)
		if errors.Is(err, apply.ErrImmutable) {
			return ctrl.Result{}, reconcile.TerminalError(err)
		} else if err != nil {
			return ctrl.Result{}, err
		}
		if result.Action != apply.Unchanged {
			ctrl.LoggerFrom(ctx).Info(string(result.Action), "type", fmt.Sprintf("%T", desired),
				"changes", result.Changes, "overridden", result.Overridden)
		}
	}
	return ctrl.Result{}, nil
}
