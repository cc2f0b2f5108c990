package main

import (
	"context"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/integration/operator"
)

type writer func(ctx context.Context, c client.Client, desired client.Object) error

var rivals = map[string]writer{"server-side apply": serverSideApply, "CreateOrUpdate": createOrUpdate}

// rival is the example operator with another way of writing. It does less: it neither prunes nor grows claims.
type rival struct {
	client client.Client
	write  writer
}

func (r rival) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	site := new(operator.Site)
	if err := r.client.Get(ctx, request.NamespacedName, site); err != nil {
		return ctrl.Result{}, err
	}
	password := site.Password()
	err := r.client.Get(ctx, request.NamespacedName, password)
	if client.IgnoreNotFound(err) == nil && err != nil {
		err = r.client.Create(ctx, password)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	password.StringData = nil
	digest, err := hash.Config(site.Settings(), password)
	for _, desired := range append(site.Surroundings(), site.Settings(), site.Servers(digest)) {
		if err == nil {
			err = r.write(ctx, r.client, desired)
		}
	}
	return ctrl.Result{}, err
}

func serverSideApply(ctx context.Context, c client.Client, desired client.Object) error {
	gvk, err := c.GroupVersionKindFor(desired)
	if err != nil {
		return err
	}
	// A controller watches what it owns whichever way it writes, so this one fills its cache too.
	if err := c.Get(ctx, client.ObjectKeyFromObject(desired), emptyLike(desired)); client.IgnoreNotFound(err) != nil {
		return err
	}
	u := new(unstructured.Unstructured)
	if u.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(desired); err != nil {
		return err
	}
	u.SetGroupVersionKind(gvk)
	delete(u.Object, "status")
	return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(u), client.FieldOwner("operator"), client.ForceOwnership)
}

// createOrUpdate assigns the spec, as is usual. That undoes the server's defaults, and so makes an Update of most objects.
func createOrUpdate(ctx context.Context, c client.Client, desired client.Object) error {
	live := emptyLike(desired)
	_, err := ctrl.CreateOrUpdate(ctx, c, live, func() error {
		live.SetOwnerReferences(desired.GetOwnerReferences())
		if settings, ok := live.(*corev1.ConfigMap); ok {
			settings.Data = desired.(*corev1.ConfigMap).Data
			return nil
		}
		spec := func(obj client.Object) reflect.Value { return reflect.ValueOf(obj).Elem().FieldByName("Spec") }
		spec(live).Set(spec(desired))
		return nil
	})
	return err
}

func emptyLike(desired client.Object) client.Object {
	obj := reflect.New(reflect.TypeOf(desired).Elem()).Interface().(client.Object)
	obj.SetNamespace(desired.GetNamespace())
	obj.SetName(desired.GetName())
	return obj
}
