package decide

import (
	"cmp"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// This file says what becomes of the pods of a workload that is replaced.

// workloads decodes the old object and its successor. A Deployment has its selector,
// template and pod counts under the same names as a StatefulSet.
func (s *Successor) workloads() (old, next appsv1.StatefulSet) {
	_ = utiljson.Unmarshal(s.merge.Live.Raw(), &old) // the server has accepted both
	_ = utiljson.Unmarshal(s.Object.Raw(), &next)
	return old, next
}

// Propagation says how to delete the old object. Its pods are orphaned where the successor will adopt and update them.
// A DaemonSet or a ReplicaSet would leave them on the old image.
func (s *Successor) Propagation() metav1.DeletionPropagation {
	switch {
	case s.kind == kinds.StatefulSet, s.kind == kinds.Deployment && s.adoptsPods():
		return metav1.DeletePropagationOrphan
	case s.needsPodsGone():
		return metav1.DeletePropagationForeground
	default:
		return metav1.DeletePropagationBackground
	}
}

// needsPodsGone reports whether the old object has pods that must not run beside the new ones, as two migrations
// must not. Waiting for the pods of any other workload would only leave it without any for longer.
func (s *Successor) needsPodsGone() bool {
	switch s.kind {
	case kinds.Job:
		return s.countsAny("active", "terminating")
	case kinds.Deployment:
		stopsPodsFirst := s.Object.At("spec", "strategy", "type").Is(`"Recreate"`)
		return stopsPodsFirst && s.countsAny("replicas", "terminatingReplicas")
	default:
		return false
	}
}

// countsAny reports whether one of these counts in the old object's status is above 0.
func (s *Successor) countsAny(counts ...string) bool {
	return slices.ContainsFunc(counts, func(count string) bool { return !s.merge.Live.At("status", count).IsBlank() })
}

// adoptsPods is false for a Deployment without pods, so that one can be recreated where no garbage collector runs.
func (s *Successor) adoptsPods() bool {
	old, next := s.workloads()
	return old.Status.Replicas > 0 && selectsPodsOf(&old, old.Status.Replicas, next.Spec.Selector)
}

// RestartsPods reports whether running pods are replaced along with the old object, or by its successor.
// Stored is the successor as the server has created it, and is missing in a preview.
func (s *Successor) RestartsPods(stored jsondoc.Node) bool {
	if s.Propagation() == metav1.DeletePropagationOrphan {
		return compare.Between(s.merge.Root, s.merge.Live, stored.Or(s.merge.Merged)).RestartsPods()
	}
	return s.stopsPods()
}

// stopsPods reports whether deleting the old object takes running pods with it.
func (s *Successor) stopsPods() bool {
	hasPods := s.countsAny("replicas", "currentNumberScheduled", "active")
	return s.kind == kinds.Pod || (s.merge.Root.BuiltIn && hasPods && s.Propagation() != metav1.DeletePropagationOrphan)
}

// HeldPartition returns the partition at which a StatefulSet holds a rollout, or 0. Such a set must not be
// replaced: the new one would take its template for the current revision, and could never go back.
func (s *Successor) HeldPartition() int32 {
	if s.kind != kinds.StatefulSet {
		return 0
	}
	old, next := s.workloads()
	strategy := next.Spec.UpdateStrategy
	if strategy.Type == appsv1.OnDeleteStatefulSetStrategyType || strategy.RollingUpdate == nil {
		return 0
	}
	starts := podtemplate.Differ(s.merge.Live.At("spec", "template"), s.merge.Merged.At("spec", "template"))
	hasTwoRevisions := old.Status.CurrentRevision != old.Status.UpdateRevision
	isUnderWay := hasTwoRevisions && old.Status.UpdatedReplicas < wantedOrRunning(&old)
	if starts || isUnobserved(&old) || isUnderWay {
		return ptr.Deref(strategy.RollingUpdate.Partition, 0)
	}
	return 0
}

// checkPodsFit fails if the old set's pods would wedge the new one, which can neither use them nor take their names.
func (s *Successor) checkPodsFit() error {
	old, next := s.workloads()
	claimNames := func(templates []corev1.PersistentVolumeClaim) (names []string) {
		for _, t := range templates {
			names = append(names, t.Name)
		}
		return slices.Sorted(slices.Values(names))
	}
	switch {
	case old.Spec.ServiceName != next.Spec.ServiceName:
		return errors.New("its pods cannot take another serviceName")
	case !slices.Equal(claimNames(old.Spec.VolumeClaimTemplates), claimNames(next.Spec.VolumeClaimTemplates)):
		return errors.New("its pods cannot take other claim templates")
	case !selectsPodsOf(&old, wantedOrRunning(&old), next.Spec.Selector):
		return errors.New("the new selector may not select its pods")
	default:
		return nil
	}
}

// isUnobserved reports whether a workload has a controller that has yet to see its spec.
func isUnobserved(workload *appsv1.StatefulSet) bool {
	return workload.Status.ObservedGeneration != 0 && workload.Status.ObservedGeneration < workload.Generation
}

// wantedOrRunning is the number of pods that a set may have. Its status does not count those that it has yet to adopt.
func wantedOrRunning(set *appsv1.StatefulSet) int32 {
	return max(ptr.Deref(set.Spec.Replicas, 1), set.Status.Replicas)
}

// selectsPodsOf reports whether a selector is sure to select all of a workload's pods. Only the count of updated
// pods shows that they all have the template's labels. Equal revisions do not, since every new set has those.
func selectsPodsOf(workload *appsv1.StatefulSet, pods int32, selector *metav1.LabelSelector) bool {
	before, errBefore := metav1.LabelSelectorAsSelector(workload.Spec.Selector)
	after, errAfter := metav1.LabelSelectorAsSelector(selector)
	if errBefore != nil || errAfter != nil {
		return false
	}
	if workload.Status.UpdatedReplicas >= pods && !isUnobserved(workload) {
		return after.Matches(labels.Set(workload.Spec.Template.Labels))
	}
	// During an update some pods lack the template's labels, and all that is known of them is the old
	// selector.
	known, _ := before.Requirements()
	asked, _ := after.Requirements()
	return !slices.ContainsFunc(asked, func(r labels.Requirement) bool { return !slices.ContainsFunc(known, r.Equal) })
}

// ClaimsDiffer lists the changes to a StatefulSet's claim templates that its existing claims cannot follow.
func (s *Successor) ClaimsDiffer() (differences []string) {
	if s.kind != kinds.StatefulSet {
		return nil
	}
	classOf := func(c corev1.PersistentVolumeClaim) string {
		return cmp.Or(c.Annotations[corev1.BetaStorageClassAnnotation], ptr.Deref(c.Spec.StorageClassName, ""))
	}
	old, next := s.workloads()
	for _, was := range old.Spec.VolumeClaimTemplates {
		for _, now := range next.Spec.VolumeClaimTemplates {
			if was.Name != now.Name {
				continue
			}
			if now.Spec.Resources.Requests.Storage().Cmp(*was.Spec.Resources.Requests.Storage()) < 0 {
				differences = append(differences, "the size of "+now.Name+" is lowered")
			}
			if classOf(was) != classOf(now) {
				differences = append(differences, "the class of "+now.Name+" changes")
			}
		}
	}
	return differences
}
