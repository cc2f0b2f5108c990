package rollout

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/matcher/internal/history"
)

// FromDeployment describes a Deployment, with the Deployment controller's keys and its
// strategy. Sets are its ReplicaSets, which hold what a Rollout has in its status. It returns nil for nil.
//
// For the result FindNewReplicaSet picks the set that the controller does, which is the oldest with the
// template. PlanScaleDown never stops or deletes more than the controller does.
func FromDeployment(d *appsv1.Deployment, sets []*appsv1.ReplicaSet) *Rollout {
	if d == nil {
		return nil
	}
	d = d.DeepCopy()
	replicas, status := ptr.Deref(d.Spec.Replicas, 1), d.Status
	r := &Rollout{
		APIVersion: "apps/v1", Kind: "Deployment", Namespace: d.Namespace, Name: d.Name, UID: d.UID,
		Selector: d.Spec.Selector, Template: &d.Spec.Template, Replicas: d.Spec.Replicas, MinReadySeconds: d.Spec.MinReadySeconds,
		RevisionHistoryLimit: d.Spec.RevisionHistoryLimit, Paused: d.Spec.Paused, Deleting: d.DeletionTimestamp != nil,
		Strategy: Strategy{Type: StrategyType(d.Spec.Strategy.Type)}, // an unknown one is for PlanScaleDown to refuse
		Status:   Status{CollisionCount: status.CollisionCount},
		Keys: Keys{
			HashLabel:       appsv1.DefaultDeploymentUniqueLabelKey,
			Revision:        "deployment.kubernetes.io/revision",
			RevisionHistory: "deployment.kubernetes.io/revision-history",
		},
		byTemplateOnly: true,
		unfinished: status.ObservedGeneration < d.Generation ||
			status.UpdatedReplicas != replicas || status.Replicas != replicas || status.AvailableReplicas != replicas,
	}
	switch d.Spec.Strategy.Type {
	case appsv1.RecreateDeploymentStrategyType:
		r.Strategy.Type = Recreate
	case appsv1.RollingUpdateDeploymentStrategyType, "":
		limits := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		r.Strategy = Strategy{Type: RollingUpdate, MaxUnavailable: limits.MaxUnavailable, MaxSurge: limits.MaxSurge}
	}
	owned := r.owned(sets)
	for _, set := range owned {
		// After a change of size the controller first spreads that over the running sets, which the plan cannot foresee.
		if sizedFor, err := strconv.ParseInt(set.Annotations["deployment.kubernetes.io/desired-replicas"], 10, 32); err == nil && size(set) > 0 {
			r.Status.Hold = r.Status.Hold || sizedFor != int64(replicas)
		}
	}
	history.SortHighestFirst(owned, r.keys().number)
	if len(owned) > 0 {
		r.Status.CurrentPodHash = r.keys().label(cmp.Or(FindNewReplicaSet(r, owned).ReplicaSet, owned[0]))
	}
	return r
}

// planAsDeployment plans for the Deployment controller's two strategies.
func (p *planner) planAsDeployment(found *appsv1.ReplicaSet, referenced []string) {
	old := slices.DeleteFunc(slices.Clone(p.sets), func(set *appsv1.ReplicaSet) bool {
		return set == found || slices.ContainsFunc(referenced, func(hash string) bool { return p.keys.labelled(set, hash) })
	})
	switch {
	case p.heldBack():
	case p.Strategy.Type == Recreate:
		for _, set := range old {
			if size(set) > 0 {
				p.scale(set, 0, "it is old, and goes before the new pods come")
			}
		}
	case found != nil: // until the new set exists, nothing takes the place of the old pods
		p.rollDown(found, slices.SortedFunc(slices.Values(old), history.ByAge))
	}
	// Until the update is complete, any old revision may be the one to go back to.
	if p.Paused || p.isComplete(found) {
		p.pruneHistory(old, old)
	}
}

func (p *planner) isComplete(found *appsv1.ReplicaSet) bool {
	replicas := ptr.Deref(p.Replicas, 1)
	runs := func(set *appsv1.ReplicaSet) bool { return set != found && (size(set) > 0 || set.Status.Replicas > 0) }
	return !p.unfinished && found != nil && size(found) == replicas && available(found) == replicas && !slices.ContainsFunc(p.sets, runs)
}

// rollDown shrinks the old sets of a rolling update, the oldest first.
func (p *planner) rollDown(found *appsv1.ReplicaSet, old []*appsv1.ReplicaSet) {
	// The new set counts with its available pods only. While it fails, old pods that are
	// unavailable must stay too: they may recover, and nothing is taking their place.
	newPods := int64(min(available(found), ptr.Deref(p.Replicas, 1)))
	spareAtAll, spareAvailable := newPods-p.floor, newPods-p.floor
	for _, set := range p.sets {
		if set != found {
			spareAtAll, spareAvailable = spareAtAll+int64(size(set)), spareAvailable+int64(available(set))
		}
	}
	for _, set := range old {
		unavailable := take(&spareAtAll, size(set)-available(set))
		running := take(&spareAvailable, available(set))
		if unavailable+running > 0 {
			p.scale(set, size(set)-unavailable-running, p.shrinkReason(unavailable, running))
		}
	}
}
