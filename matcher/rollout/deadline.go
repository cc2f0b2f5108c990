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

// deadline returns a set's deadline, and whether it has one that can be read.
func (p *planner) deadline(set *appsv1.ReplicaSet) (time.Time, bool) {
	deadline, err := time.Parse(time.RFC3339, set.Annotations[p.keys.ScaleDownDeadline])
	return deadline, err == nil
}

func (p *planner) requeueBy(deadline time.Time) {
	if p.plan.RequeueAt.IsZero() || deadline.Before(p.plan.RequeueAt) {
		p.plan.RequeueAt = deadline
	}
}

// clearDeadline takes the deadline off the current or the stable set.
//
// A blue-green set keeps it a while longer if the template has gone back to that set. Argo Rollouts skips
// the pause only for a set with a deadline, and looks for one only when the set is ready. If the
// deadline went before that, an emergency rollback would wait for a person.
func (p *planner) clearDeadline(set *appsv1.ReplicaSet) {
	if !p.hasDeadline(set) {
		return
	}
	deadline, readable := p.deadline(set)
	rollingBack := p.Strategy.Type == BlueGreen && !p.isStable(set) && readable && deadline.After(p.now)
	if rollingBack && !p.isReadyForPromotion(set) {
		p.requeueBy(deadline)
		return
	}
	p.act(Action{ReplicaSet: set, Verb: ClearDeadline, Reason: "it is the current or the stable set"})
}

// isReadyForPromotion reports whether a blue-green set has the size that its controller gives it, and
// exactly that many available pods. A set that waited still has the size from before any change of replicas.
func (p *planner) isReadyForPromotion(set *appsv1.ReplicaSet) bool {
	replicas := ptr.Deref(p.Replicas, 1)
	resized := size(set) == replicas || size(set) == ptr.Deref(p.previewPods, replicas)
	return resized && set.Status.AvailableReplicas == size(set)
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

// await gives a deadline to a set that has no readable one, and stops one whose deadline has
// come. It reports whether the set still runs.
func (p *planner) await(set *appsv1.ReplicaSet, delay time.Duration, state string) bool {
	deadline, readable := p.deadline(set)
	if !readable {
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
	p.requeueBy(deadline)
	return true
}
