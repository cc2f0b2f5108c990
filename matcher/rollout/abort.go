package rollout

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
)

// abort handles the aborted set of a blue-green rollout or a routed canary.
func (p *planner) abort(set *appsv1.ReplicaSet) {
	if p.keys.labelled(set, p.Status.ActiveSelector) {
		return // it serves production until that Service has moved back
	}
	followsTraffic := p.scalesDynamically() && p.Strategy.AbortScaleDownDelay == nil
	if weight, total, known := p.traffic(set); followsTraffic && known {
		p.shrinkToShare(set, weight, total)
		return
	}
	drained := p.Status.Weights[p.keys.label(set)] == 0
	delay := ptr.Deref(p.Strategy.AbortScaleDownDelay, defaultDelay)
	if size(set) > 0 && delay > 0 && drained && p.stableIsWhole() {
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
	replicas := int64(ptr.Deref(p.Replicas, 1))
	keep := int32((replicas*weight + total - 1) / total) // rounded up
	if keep > 0 {
		keep = max(keep, p.minPodsPerSet)
	}
	reason := fmt.Sprintf("it is aborted, and gets %d of %d parts of the traffic", weight, total)
	spare := p.spare()
	if needed := available(set) - take(&spare, available(set)); needed > keep {
		keep, reason = needed, fmt.Sprintf("%s, but %d pods must stay available", reason, p.floor)
	}
	if keep < size(set) {
		p.scale(set, keep, reason)
	}
}
