package store

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ReadSet reads a StatefulSet past the cache. It returns nil if there is none.
func (s *Store) ReadSet(ctx context.Context, like *appsv1.StatefulSet) (*appsv1.StatefulSet, error) {
	handle, err := s.Handle(like)
	if err != nil {
		return nil, err
	}
	live, err := handle.Read(ctx, Server)
	set, _ := live.Object.(*appsv1.StatefulSet)
	return set, err
}

// PodsOf lists the pods that a set selects, past the cache. It needs no right but list.
func (s *Store) PodsOf(ctx context.Context, set *appsv1.StatefulSet) ([]corev1.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(set.Spec.Selector)
	if err != nil {
		return nil, err
	}
	reader := s.reader
	if reader == nil {
		reader = s.client // which by default caches no unstructured list
	}
	list := new(unstructured.UnstructuredList)
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	err = reader.List(ctx, list, client.InNamespace(set.Namespace), client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(list.UnstructuredContent(), &pods)
	return pods.Items, err
}

// Evict evicts exactly the version of a pod that was judged. Unlike a delete, that respects its disruption budget.
// It reports whether the client made the request a dry run.
func (s *Store) Evict(ctx context.Context, judged *corev1.Pod) (dryRun bool, err error) {
	exactly := &metav1.Preconditions{UID: &judged.UID, ResourceVersion: &judged.ResourceVersion}
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: judged.Namespace, Name: judged.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: exactly},
	}
	probe := new(Probe)
	err = s.client.SubResource("eviction").Create(ctx, judged.DeepCopy(), eviction, probe)
	return probe.Sent().DryRun, err
}
