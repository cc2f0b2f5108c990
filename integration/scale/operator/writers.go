package main

import (
	"context"
	"encoding/json"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// writer makes an object be as desired. It returns one of the same Go type, with the stored status and data.
type writer func(ctx context.Context, c client.Client, desired client.Object) (client.Object, error)

var writers = map[string]writer{"SkipNoOps": applyTyped, "server-side apply": serverSideApply, "CreateOrUpdate": createOrUpdate}

func serverSideApply(ctx context.Context, c client.Client, desired client.Object) (client.Object, error) {
	kind, err := c.GroupVersionKindFor(desired)
	if err != nil {
		return desired, err
	}
	// A controller watches what it owns whichever way it writes, so this one fills its cache too.
	live := emptyLike(desired)
	switch err := c.Get(ctx, client.ObjectKeyFromObject(desired), live); {
	case apierrors.IsNotFound(err):
		live = desired
	case err != nil || *once: // setting up need not wait for writes that change nothing
		return live, err
	}
	u := new(unstructured.Unstructured)
	if u.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(desired); err != nil {
		return desired, err
	}
	u.SetGroupVersionKind(kind)
	delete(u.Object, "status")
	return live, c.Apply(ctx, client.ApplyConfigurationFromUnstructured(u), client.FieldOwner("operator"), client.ForceOwnership)
}

// applyTyped is for a client from SkipNoOps, which reads the cache itself and fills desired.
func applyTyped(ctx context.Context, c client.Client, desired client.Object) (client.Object, error) {
	kind, err := c.GroupVersionKindFor(desired)
	if err != nil {
		return desired, err
	}
	desired.GetObjectKind().SetGroupVersionKind(kind)
	body, err := json.Marshal(desired)
	if err != nil {
		return desired, err
	}
	return desired, c.Patch(ctx, desired, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner("operator"), client.ForceOwnership)
}

func createOrUpdate(ctx context.Context, c client.Client, desired client.Object) (client.Object, error) {
	live := emptyLike(desired)
	_, err := ctrl.CreateOrUpdate(ctx, c, live, func() error {
		live.SetOwnerReferences(desired.GetOwnerReferences())
		copyFields(live, desired)
		return nil
	})
	return live, err
}

// copyFields leaves the server's defaults in place, so an unchanged object needs no Update.
func copyFields(to, from client.Object) {
	switch live := to.(type) {
	case *corev1.ConfigMap:
		live.Data = from.(*corev1.ConfigMap).Data
	case *corev1.Secret:
		if len(live.Data["PASSWORD"]) == 0 {
			live.StringData = from.(*corev1.Secret).StringData
		}
	case *batchv1.Job:
		spec := from.(*batchv1.Job).Spec
		if live.ResourceVersion == "" {
			live.Spec = spec
		}
		container, wanted := &live.Spec.Template.Spec.Containers[0], spec.Template.Spec.Containers[0]
		container.Image, container.Args = wanted.Image, wanted.Args
	case *rbacv1.ClusterRole:
		live.Rules = from.(*rbacv1.ClusterRole).Rules
	case *networkingv1.Ingress:
		spec := from.(*networkingv1.Ingress).Spec
		live.Spec.DefaultBackend, live.Spec.Rules = spec.DefaultBackend, spec.Rules
	case *policyv1.PodDisruptionBudget:
		spec := from.(*policyv1.PodDisruptionBudget).Spec
		live.Spec.Selector, live.Spec.MaxUnavailable = spec.Selector, spec.MaxUnavailable
	case *corev1.Service:
		spec := from.(*corev1.Service).Spec
		if live.ResourceVersion == "" {
			live.Spec = spec
		}
		live.Spec.Selector, live.Spec.Ports[0].Port = spec.Selector, spec.Ports[0].Port
	case *appsv1.StatefulSet:
		spec := from.(*appsv1.StatefulSet).Spec
		if live.ResourceVersion == "" {
			live.Spec = spec
		}
		live.Spec.Template.Labels, live.Spec.Template.Annotations = spec.Template.Labels, spec.Template.Annotations
		container, wanted := &live.Spec.Template.Spec.Containers[0], spec.Template.Spec.Containers[0]
		container.Image, container.EnvFrom, container.VolumeMounts = wanted.Image, wanted.EnvFrom, wanted.VolumeMounts
	}
}

func emptyLike(desired client.Object) client.Object {
	obj := reflect.New(reflect.TypeOf(desired).Elem()).Interface().(client.Object)
	obj.SetNamespace(desired.GetNamespace())
	obj.SetName(desired.GetName())
	return obj
}
