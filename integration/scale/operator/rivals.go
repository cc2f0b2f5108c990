package main

import (
	"context"
	"errors"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// rival is the example operator as a careful author writes it without the library. It keeps the same objects, caches the
// same kinds, and prunes through an index. It leaves out the steps that only a change or a deletion needs.
type rival struct {
	client.Client
	write writer
	// lists has an empty list for each kind that is pruned.
	lists []client.ObjectList
}

const ownerIndex = "owner"

func newRival(ctx context.Context, manager ctrl.Manager, write writer) (*rival, error) {
	r, kinds := &rival{Client: manager.GetClient(), write: write}, operator.New(nil, nil).Children.Kinds
	if *way == "SkipNoOps" {
		var err error
		if r.Client, err = apply.SkipNoOps(r.Client, apply.SkipConfig{Kinds: kinds}); err != nil {
			return nil, err
		}
	}
	for _, like := range kinds {
		if _, far := like.(*rbacv1.ClusterRole); far { // its name never changes, so there is none to prune
			continue
		}
		kind, err := r.GroupVersionKindFor(like)
		if err != nil {
			return nil, err
		}
		list, err := r.Scheme().New(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err = errors.Join(err, manager.GetFieldIndexer().IndexField(ctx, like, ownerIndex, controllerName)); err != nil {
			return nil, err
		}
		r.lists = append(r.lists, list.(client.ObjectList))
	}
	siteName := func(claim client.Object) []string { return []string{claim.GetLabels()["site"]} }
	return r, manager.GetFieldIndexer().IndexField(ctx, &corev1.PersistentVolumeClaim{}, ownerIndex, siteName)
}

func controllerName(obj client.Object) []string {
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil {
		return []string{owner.Name}
	}
	return nil
}

func (r *rival) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	site := new(operator.Site)
	err := r.Get(ctx, request.NamespacedName, site)
	if err == nil && controllerutil.AddFinalizer(site, "sites.example.com/role") {
		err = r.Update(ctx, site)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	ready, err := r.keepChildren(ctx, site)
	condition := metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse, Reason: "Progressing", ObservedGeneration: site.Generation}
	if ready {
		condition.Status, condition.Reason = metav1.ConditionTrue, "Ready"
	}
	if meta.SetStatusCondition(&site.Status.Conditions, condition) {
		err = errors.Join(err, r.Status().Update(ctx, site))
	}
	return ctrl.Result{}, err
}

func (r *rival) keepChildren(ctx context.Context, site *operator.Site) (ready bool, err error) {
	var wanted []client.Object
	keep := func(write writer, desired client.Object) client.Object {
		wanted = append(wanted, desired)
		if desired.GetNamespace() != "" {
			err = errors.Join(err, ctrl.SetControllerReference(site, desired, r.Scheme()))
		}
		stored, writeErr := write(ctx, r.Client, desired)
		err = errors.Join(err, writeErr)
		return stored
	}
	for _, desired := range append(site.Surroundings(), site.ClusterRole()) {
		keep(r.write, desired)
	}
	settings := keep(r.write, site.Settings())
	// What becomes of these two depends on the stored object, so either rival reads that first.
	password, migration := keep(createOrUpdate, site.Password()), keep(createOrUpdate, site.Migration()).(*batchv1.Job)
	if err != nil || migration.Status.CompletionTime == nil {
		return false, err
	}
	digest, err := hash.Config(settings, password)
	if err != nil {
		return false, err
	}
	desired := site.Servers(digest)
	err = r.growClaims(ctx, site, desired.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests)
	set := keep(r.write, desired).(*appsv1.StatefulSet)
	if err != nil || set.Status.ObservedGeneration != set.Generation || set.Status.AvailableReplicas == 0 {
		return false, err
	}
	return true, r.prune(ctx, site, wanted)
}

// listOf fills a list with a Site's objects.
func (r *rival) listOf(ctx context.Context, site *operator.Site, list client.ObjectList) error {
	return r.List(ctx, list, client.InNamespace(site.Namespace), client.MatchingFields{ownerIndex: site.Name})
}

func (r *rival) growClaims(ctx context.Context, site *operator.Site, wanted corev1.ResourceList) error {
	var claims corev1.PersistentVolumeClaimList
	err := r.listOf(ctx, site, &claims)
	for i := range claims.Items {
		if claim := &claims.Items[i]; claim.Spec.Resources.Requests.Storage().Cmp(*wanted.Storage()) < 0 {
			claim.Spec.Resources.Requests = wanted
			err = errors.Join(err, r.Update(ctx, claim))
		}
	}
	return err
}

func (r *rival) prune(ctx context.Context, site *operator.Site, wanted []client.Object) error {
	for _, empty := range r.lists {
		list := empty.DeepCopyObject().(client.ObjectList)
		if err := r.listOf(ctx, site, list); err != nil {
			return err
		}
		err := meta.EachListItem(list, func(item runtime.Object) error {
			obj := item.(client.Object)
			isThis := func(w client.Object) bool {
				return w.GetName() == obj.GetName() && reflect.TypeOf(w) == reflect.TypeOf(obj)
			}
			if slices.ContainsFunc(wanted, isThis) {
				return nil
			}
			return r.Delete(ctx, obj)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
