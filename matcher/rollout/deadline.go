package rollout

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
)

func (p *planner) hasDeadline(set *appsv1.ReplicaSet) bool {
	_, found := set.Annotations[p.keys.ScaleDownDeadline]
	return found
}

// waits reports whether an old set is stopped by a deadline, rather than by the availability budget.
func (p *planner) waits(set *appsv1.ReplicaSet) bool {
	if p.Strategy.Type == RoutedCanary {
		promoted := p.Status.StableRS != "" && p.Status.StableRS == p.Status.CurrentPodHash
		return promoted || p.hasDeadline(set)
	}
	return p.Strategy.Type == BlueGreen
}

// delay handles the old sets that wait.
func (p *planner) delay(old []*appsv1.ReplicaSet) {
	delay, limit := ptr.Deref(p.Strategy.ScaleDownDelay, defaultDelay), p.Strategy.ScaleDownDelayRevisionLimit
	if p.scalesDynamically() {
		delay = 0
	}
	waiting := int32(0)
	for _, set := range old {
		_, numbered := p.keys.revision(set)
		overLimit := numbered && limit != nil && waiting >= *limit
		switch {
		case size(set) == 0 || !p.waits(set):
		case !p.canSpare(set) && (delay == 0 || overLimit):
		case delay == 0:
			p.scale(set, 0, "it is old, and there is no scale-down delay")
		case overLimit:
			p.scale(set, 0, fmt.Sprintf("it is old, and the limit of %d waiting revisions is reached", *limit))
		case p.await(set, delay, "old"):
			waiting++
		}
	}
}

// await stamps a set that has no readable deadline and stops one whose deadline has
// come. It reports whether the set still runs.
func (p *planner) await(set *appsv1.ReplicaSet, delay time.Duration, state string) bool {
	deadline, err := time.Parse(time.RFC3339, set.Annotations[p.keys.ScaleDownDeadline])
	if err != nil {
		deadline = p.now.Add(delay + time.Second - 1).Truncate(time.Second).UTC() // as the annotation will hold it
		p.act(Action{ReplicaSet: set, Verb: SetDeadline, Deadline: deadline, Reason: fmt.Sprintf("it is %s, and runs for %s more", state, delay)})
	}
	if !deadline.After(p.now) {
		if !p.canSpare(set) {
			return true // it is looked at again when other pods become available
		}
		p.scale(set, 0, fmt.Sprintf("it is %s, and its deadline has passed", state))
		return false
	}
	if p.plan.RequeueAt.IsZero() || deadline.Before(p.plan.RequeueAt) {
		p.plan.RequeueAt = deadline
	}
	return true
}
