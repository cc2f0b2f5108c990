// Package pods says which pod of a StatefulSet to evict because Kubernetes will never replace it.
//
// The set's controller waits for an unready pod before it goes on with a rollout. So a pod that
// cannot start keeps its bad template after that is taken back, and the rollout stands still.
// Evicting too little leaves it so. Evicting too much restarts a pod that was only warming up, or spreads a broken
// template over more pods. These rules therefore pick one pod at most, and only from what the cluster shows now.
// The package sends no request and reads no clock.
package pods

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// MayBeStuck reports whether a set's status leaves room for a stuck pod, so that its pods are worth listing.
func MayBeStuck(set *appsv1.StatefulSet) bool {
	status := set.Status
	isObserved := status.ObservedGeneration >= set.Generation
	isRolling := set.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType && set.DeletionTimestamp == nil
	hasOldPods := status.UpdatedReplicas < status.Replicas
	hasUnreadyPods := status.ReadyReplicas < status.Replicas
	return isObserved && isRolling && hasOldPods && hasUnreadyPods
}

// Stuck returns the pod to evict, or nil. Selected may hold pods that are not the set's.
func Stuck(set *appsv1.StatefulSet, selected []corev1.Pod) *corev1.Pod {
	m := membersOf(set, selected)
	if !MayBeStuck(set) || m.has(isTerminating) || m.has(m.isUnreadyOnNewestTemplate) {
		return nil
	}
	ordinal, pod := m.lowestUnready()
	switch {
	case pod == nil, m.lacksPodBelow(ordinal), m.isHeldByPartition(ordinal), kinds.IsAnnotatedKeep(pod):
		return nil
	case revisionOf(pod) == set.Status.CurrentRevision && !m.willNotRecover(pod):
		return nil
	default:
		return pod
	}
}

// members are the pods that a set controls.
type members struct {
	set       *appsv1.StatefulSet
	byOrdinal map[int]*corev1.Pod
	// first is the ordinal of the first replica that the set wants, and end is the one after the last.
	first, end int
}

func membersOf(set *appsv1.StatefulSet, selected []corev1.Pod) members {
	m := members{set: set, byOrdinal: map[int]*corev1.Pod{}}
	m.first, m.end = OrdinalsOf(set)
	for i := range selected {
		pod := &selected[i]
		ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, set.Name+"-"))
		if err == nil && metav1.IsControlledBy(pod, set) {
			m.byOrdinal[ordinal] = pod
		}
	}
	return m
}

// OrdinalsOf returns the first ordinal of a set's replicas, and the one after the last.
func OrdinalsOf(set *appsv1.StatefulSet) (first, end int) {
	if set.Spec.Ordinals != nil {
		first = int(set.Spec.Ordinals.Start)
	}
	return first, first + int(ptr.Deref(set.Spec.Replicas, 1))
}

func (m members) has(matches func(*corev1.Pod) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.byOrdinal)), matches)
}

// isUnreadyOnNewestTemplate is true of a pod that suggests that the newest template is broken too.
func (m members) isUnreadyOnNewestTemplate(pod *corev1.Pod) bool {
	return !isReady(pod) && revisionOf(pod) == m.set.Status.UpdateRevision
}

func (m members) lowestUnready() (int, *corev1.Pod) {
	for _, ordinal := range slices.Sorted(maps.Keys(m.byOrdinal)) {
		if pod := m.byOrdinal[ordinal]; !isReady(pod) {
			return ordinal, pod
		}
	}
	return 0, nil
}

// lacksPodBelow reports whether the controller has yet to create a wanted pod with a lower ordinal.
func (m members) lacksPodBelow(limit int) bool {
	for ordinal := m.first; ordinal < min(limit, m.end); ordinal++ {
		if m.byOrdinal[ordinal] == nil {
			return true
		}
	}
	return false
}

// isHeldByPartition reports whether a pod would come back with the template that it has now.
func (m members) isHeldByPartition(ordinal int) bool {
	rolling := m.set.Spec.UpdateStrategy.RollingUpdate
	if rolling == nil {
		return false
	}
	partition := int(ptr.Deref(rolling.Partition, 0))
	return partition > 0 && ordinal < m.first+partition
}

// willNotRecover judges an unready pod of the current revision. That template has
// usually worked, so the pod may only be warming up, as when it replays a long log.
func (m members) willNotRecover(pod *corev1.Pod) bool {
	containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	if slices.ContainsFunc(containers, isCrashLooping) {
		// It may be crashing for want of the missing pod, while the others still serve.
		return !m.lacksPodBelow(m.end) || !m.has(isReady)
	}
	isRunning := func(container corev1.ContainerStatus) bool { return container.State.Running != nil }
	return pod.Status.Phase == corev1.PodPending && !slices.ContainsFunc(containers, isRunning)
}

func isCrashLooping(container corev1.ContainerStatus) bool {
	return container.State.Waiting != nil && container.State.Waiting.Reason == "CrashLoopBackOff"
}

func revisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.ControllerRevisionHashLabelKey] }

func isTerminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

// ClaimNames returns the claims that a pod mounts. It leaves out ephemeral volumes, which are meant to go with the pod.
func ClaimNames(pod *corev1.Pod) (names []string) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}

// GoesWithPod reports whether a claim would be lost if the pod that mounts it went.
func GoesWithPod(claim metav1.Object, pod *corev1.Pod) bool {
	isThePod := func(owner metav1.OwnerReference) bool { return owner.UID == pod.UID }
	return claim.GetDeletionTimestamp() != nil || slices.ContainsFunc(claim.GetOwnerReferences(), isThePod)
}
