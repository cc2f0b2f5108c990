package rollout_test

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

var (
	keys = rollout.Keys{}.WithDefaults()
	noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
)

func newRollout(image string) *rollout.Rollout {
	return &rollout.Rollout{
		APIVersion: "example.com/v1", Kind: "Rollout", Namespace: "shop", Name: "web", UID: "uid",
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
		Template: &corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web"}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: image}}},
		},
		Replicas: ptr.To[int32](2),
		Strategy: rollout.Strategy{Type: rollout.BlueGreen},
	}
}

// oldSet is a running set that another controller made, so it has no digest.
func oldSet(label, image string, revision int) *appsv1.ReplicaSet {
	template := newRollout(image).Template
	template.Labels[keys.HashLabel] = label
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: "web-" + label, Labels: template.Labels,
			CreationTimestamp: metav1.NewTime(noon.Add(time.Duration(revision-100) * time.Hour)),
			Annotations:       map[string]string{keys.Revision: fmt.Sprint(revision)},
			OwnerReferences:   []metav1.OwnerReference{{UID: "uid", Controller: ptr.To(true)}},
		},
		Spec:   appsv1.ReplicaSetSpec{Replicas: ptr.To[int32](2), Template: *template},
		Status: appsv1.ReplicaSetStatus{Replicas: 2, AvailableReplicas: 2},
	}
}

func withPods(set *appsv1.ReplicaSet, size, available int32) *appsv1.ReplicaSet {
	set.Spec.Replicas, set.Status = &size, appsv1.ReplicaSetStatus{Replicas: size, AvailableReplicas: available}
	return set
}
