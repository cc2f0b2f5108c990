// Package operator is an example operator built on patch/apply. It runs a Site as a
// StatefulSet with claims, two Services, a ConfigMap, a generated password, a disruption
// budget and an optional Ingress.
package operator

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// Reconciler reconciles Sites.
type Reconciler struct {
	Client  client.Client
	Applier *apply.Applier
}

// New returns a Reconciler for a manager whose scheme knows Site. It also adopts objects that were made with kubectl.
func New(manager ctrl.Manager) (*Reconciler, error) {
	applier, err := apply.ForManager(manager, patch.WithTakeover("kubectl-client-side-apply", "kubectl-create", "kubectl"))
	return &Reconciler{manager.GetClient(), applier}, err
}

// Watches returns a controller that watches Sites and what they own. Complete it with a Reconciler.
func Watches(manager ctrl.Manager) *builder.Builder {
	return ctrl.NewControllerManagedBy(manager).For(&Site{}).
		Owns(&appsv1.StatefulSet{}).Owns(&policyv1.PodDisruptionBudget{}).Owns(&networkingv1.Ingress{}).
		Owns(&corev1.Service{}).Owns(&corev1.ConfigMap{}).Owns(&corev1.Secret{})
}

// Reconcile makes the cluster be as a Site asks.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	site := new(Site)
	if err := r.Client.Get(ctx, request.NamespacedName, site); err != nil || site.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err) // creating anything now would fight the garbage collector
	}
	settings, settingsErr := r.Applier.Apply(ctx, site.Settings())
	password, passwordErr := r.Applier.Apply(ctx, site.Password(), patch.SetOnce("stringData.PASSWORD"))
	if err := errors.Join(settingsErr, passwordErr); err != nil {
		return ctrl.Result{}, err
	}
	digest, err := hash.Config(settings.Object, password.Object)
	if err != nil {
		return ctrl.Result{}, err
	}
	wanted := site.Surroundings()
	for _, desired := range wanted {
		if _, err := r.Applier.Apply(ctx, desired); err != nil {
			return ctrl.Result{}, err
		}
	}
	servers := site.Servers(digest)
	_, growErr := r.Applier.GrowClaims(ctx, servers)
	_, serversErr := r.Applier.Recreate(ctx, servers)
	_, pruneErr := r.Applier.Prune(ctx, site, wanted, &corev1.Service{}, &networkingv1.Ingress{})
	return ctrl.Result{}, errors.Join(growErr, serversErr, pruneErr)
}
