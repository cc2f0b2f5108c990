// Package operator is an example operator built on patch/apply. It runs a Site as a StatefulSet with claims, behind
// a migration Job, with two Services, a ConfigMap, a generated password, a disruption budget, a ClusterRole
// and an optional Ingress.
package operator

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// Reconciler reconciles Sites.
type Reconciler struct {
	client.Client
	Children apply.Children
}

// New returns a Reconciler for a client whose scheme knows Site.
func New(c client.Client, applier *apply.Applier) *Reconciler {
	return &Reconciler{c, apply.Children{
		Applier: applier,
		Domain:  "sites.example.com",
		Kinds: []client.Object{
			&appsv1.StatefulSet{}, &batchv1.Job{}, &corev1.ConfigMap{}, &corev1.Secret{}, &corev1.Service{},
			&networkingv1.Ingress{}, &policyv1.PodDisruptionBudget{}, &rbacv1.ClusterRole{},
		},
		GrowClaims: true,
		// A user hands over an object that was made with kubectl by labelling it.
		Adopt: func(site, live client.Object) bool { return live.GetLabels()["example.com/adopt"] == site.GetName() },
	}}
}

// ForManager returns a Reconciler that reads from a manager's cache.
func ForManager(ctx context.Context, manager ctrl.Manager) (*Reconciler, error) {
	applier, err := apply.ForManager(manager, patch.WithTakeover("kubectl-client-side-apply", "kubectl-create", "kubectl"))
	if err != nil {
		return nil, err
	}
	r := New(manager.GetClient(), applier)
	return r, applier.IndexCache(ctx, manager.GetFieldIndexer(), append(r.Children.Kinds, &corev1.PersistentVolumeClaim{})...)
}

// Watch has a manager call Reconcile when a Site or one of its children changes.
func (r *Reconciler) Watch(manager ctrl.Manager) error {
	builder := ctrl.NewControllerManagedBy(manager).For(&Site{})
	for _, kind := range r.Children.Kinds {
		builder = builder.Watches(kind, handler.EnqueueRequestsFromMapFunc(r.Children.Owner))
	}
	return builder.Complete(r)
}

// Reconcile makes the cluster be as a Site asks.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	site := new(Site)
	if err := r.Get(ctx, request.NamespacedName, site); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	report, err := r.Children.Reconcile(ctx, site, func(pass *apply.Pass) (complete bool, err error) {
		pass.Apply(ctx, site.ClusterRole())
		for _, desired := range site.Surroundings() {
			pass.Apply(ctx, desired)
		}
		pass.PruneEarly(&networkingv1.Ingress{}) // a host that is taken away goes offline, whatever else is broken

		settings, hasSettings := pass.Apply(ctx, site.Settings())
		password, hasPassword := pass.Apply(ctx, site.Password(), patch.SetOnce("stringData.PASSWORD"))
		_, migrated := pass.Recreate(ctx, site.Migration()) // a new image makes a new Job
		if !hasSettings || !hasPassword || !migrated {
			return false, nil // the servers stay as they are
		}
		digest, err := hash.Config(settings.Object, password.Object)
		if err != nil {
			return false, err
		}
		pass.Recreate(ctx, site.Servers(digest), apply.ReplacePods(),
			apply.RecreateOnlyFor("spec.podManagementPolicy", "spec.volumeClaimTemplates[*].spec.resources"))
		return true, nil // what was not named is pruned
	})
	if meta.SetStatusCondition(&site.Status.Conditions, report.Ready) {
		err = errors.Join(err, client.IgnoreNotFound(r.Status().Update(ctx, site)))
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: report.RequeueAfter}, nil
}
