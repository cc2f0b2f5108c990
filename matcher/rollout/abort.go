package rollout

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
)

// abortedSet returns the found set if the update to it is called off, and otherwise nil.
func (p *planner) abortedSet(found *appsv1.ReplicaSet) *appsv1.ReplicaSet {
	if !p.Status.Aborted || !slices.Contains(p.sets, found) {
		return nil
	}
	isUpdate := p.keys.labelled(found, p.Status.CurrentPodHash) && !p.isStable(found)
	// An abort goes back to the stable set, so without one there is nothing to stop for.
	if !isUpdate || !slices.ContainsFunc(p.sets, p.isStable) {
		return nil
	}
	return found
}

// decidesSize reports whether the plan shrinks an aborted set, or leaves that to the controller.
func (p *planner) decidesSize(aborted *appsv1.ReplicaSet) bool {
	switch {
	case p.Strategy.Type == Canary:
		return true // without routing there is no abort delay, and no Service to wait for
	case p.isActive(aborted):
		// It serves production, and Argo Rollouts moves that Service back only while the set has the rollout's size.
		return false
	default:
		// With a delay of 0 the user wants to keep pods, and only the controller's steps say how many.
		return ptr.Deref(p.Strategy.AbortScaleDownDelay, defaultDelay) > 0
	}
}

// podsNeeded returns an aborted set's share of the replicas, or 0 if no traffic is recorded for it.
func (p *planner) podsNeeded(aborted *appsv1.ReplicaSet) int32 {
	if p.Strategy.Type == Canary {
		return 0 // its traffic follows its pods
	}
	replicas := ptr.Deref(p.Replicas, 1)
	if p.isActive(aborted) {
		return replicas
	}
	weight, total, known := p.traffic(aborted)
	if !known || weight == 0 || replicas == 0 {
		return 0
	}
	share := (int64(replicas)*weight + total - 1) / total // rounded up
	return max(int32(share), p.minPodsPerSet)
}

func (p *planner) isActive(set *appsv1.ReplicaSet) bool {
	return p.keys.labelled(set, p.Status.ActiveSelector)
}

// abort shrinks the aborted set of a blue-green rollout or a routed canary.
func (p *planner) abort(set *appsv1.ReplicaSet) {
	followsTraffic := p.scalesDynamically() && p.Strategy.AbortScaleDownDelay == nil
	weight, total, known := p.traffic(set)
	if followsTraffic && known {
		p.shrinkToShare(set, weight, total)
		return
	}
	drained := p.Status.Weights[p.keys.label(set)] == 0
	delay := ptr.Deref(p.Strategy.AbortScaleDownDelay, defaultDelay)
	if size(set) > 0 && drained && p.stableIsWhole() {
		p.await(set, delay, "aborted")
	}
}

func (p *planner) stableIsWhole() bool {
	var pods int64
	for _, set := range p.sets {
		if p.isStable(set) {
			pods += int64(available(set))
		}
	}
	return pods >= int64(ptr.Deref(p.Replicas, 1))
}

// traffic returns the aborted set's weight and the sum of all, and whether those tell its share.
func (p *planner) traffic(set *appsv1.ReplicaSet) (weight, total int64, known bool) {
	weights := p.Status.Weights
	for _, w := range weights {
		if w < 0 {
			return 0, 0, false
		}
		total += int64(w)
	}
	own, named := weights[p.keys.label(set)]
	// Weights that still name an earlier canary may reach this set, if the canary Service has moved on.
	allToStable := int64(weights[p.Status.StableRS]) == total
	return int64(own), total, total > 0 && (named || allToStable)
}

// shrinkToShare takes the pods that a set's traffic does not need, which makes room for the stable set to grow.
func (p *planner) shrinkToShare(set *appsv1.ReplicaSet, weight, total int64) {
	keep := p.podsNeeded(set)
	reason := fmt.Sprintf("it is aborted, and gets %d of %d parts of the traffic", weight, total)
	spare := p.spare()
	if needed := available(set) - take(&spare, available(set)); needed > keep {
		keep, reason = needed, fmt.Sprintf("%s, but %d pods must stay available", reason, p.floor)
	}
	if keep < size(set) {
		p.scale(set, keep, reason)
	}
}
