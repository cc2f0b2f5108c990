package rollout

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/matcher/internal/history"
)

const (
	defaultDelay   = 30 * time.Second
	defaultHistory = 10
)

// PlanScaleDown says which of r's sets to stop or delete, and when to look again.
// Referenced are the hashes that Services or mesh subsets select. Leave out a canary's ping and pong
// Services: the idle one selects a former set until the next deploy, and r.Status names the sets with traffic.
//
// The found set, and every set whose hash is in r.Status or in referenced, is protected: only its
// own abort shrinks it. In a Canary, which has no routing, that holds only of the found set,
// CurrentPodHash and StableRS. A canary or a rolling update is never taken below its availability
// floor, and a rollout that is being deleted gets an empty plan.
//
// Nothing is ever scaled up, and once a plan is carried out, planning again at the same time gives
// nothing new. A set with nil replicas counts as 1. One whose revision is no number is never deleted
// or cut short by the revision limit. A rollout without a template or strategy, or with a negative
// setting, is an error.
func PlanScaleDown(r *Rollout, sets []*appsv1.ReplicaSet, now time.Time, referenced ...string) (Plan, error) {
	floor, err := r.availabilityFloor()
	if err != nil || r.Deleting {
		return Plan{}, err
	}
	p := planner{Rollout: r, keys: r.keys(), now: now, floor: floor, sets: r.owned(sets)}
	found := FindNewReplicaSet(r, p.sets).ReplicaSet
	p.sets = slices.DeleteFunc(p.sets, func(set *appsv1.ReplicaSet) bool { return set.DeletionTimestamp != nil })
	history.SortHighestFirst(p.sets, p.keys.number)
	if r.Strategy.Type == RollingUpdate || r.Strategy.Type == Recreate {
		p.planAsDeployment(found, referenced)
	} else {
		p.planAsRollout(found, referenced)
	}
	return p.plan, nil
}

// planAsRollout plans for blue-green and the canaries.
func (p *planner) planAsRollout(found *appsv1.ReplicaSet, referenced []string) {
	r := p.Rollout
	aborted := p.abortedSet(found)
	if aborted != nil {
		p.plan.DecidesAbortedSize = p.decidesSize(aborted)
		p.plan.AbortedPodsNeeded = p.podsNeeded(aborted)
	}
	var former, old, shrinking []*appsv1.ReplicaSet
	for _, set := range p.sets {
		switch {
		case set == aborted && p.plan.DecidesAbortedSize:
			if r.Strategy.Type == Canary {
				shrinking = append(shrinking, set)
			} else if !r.heldBack() {
				p.abort(set)
			}
		case set == found || p.isStable(set):
			p.clearDeadline(set)
		case p.inUse(set, referenced):
			former = append(former, set)
		default:
			former, old = append(former, set), append(old, set)
			if !p.waits(set) {
				shrinking = append(shrinking, set)
			}
		}
	}
	if !r.heldBack() {
		p.delay(old)
		p.shrink(shrinking)
	}
	p.pruneHistory(former, old)
}

func (r *Rollout) heldBack() bool {
	if r.Status.Hold || r.Status.AnalysisInconclusive {
		return true
	}
	if r.Strategy.Type == BlueGreen {
		return r.Status.PostPromotionAnalysisUnfinished && r.Strategy.ScaleDownDelay == nil
	}
	return r.Paused
}

func (r *Rollout) scalesDynamically() bool {
	return r.Strategy.Type == RoutedCanary && r.Strategy.DynamicStableScale
}

type planner struct {
	*Rollout
	keys  Keys
	now   time.Time
	floor int64
	// sets are owned and not being deleted, the highest revision first.
	sets []*appsv1.ReplicaSet
	// taken counts the available pods that the plan so far removes.
	taken int64
	plan  Plan
}

func (p *planner) act(a Action) {
	a.deadlineKey = p.keys.ScaleDownDeadline
	p.plan.Actions = append(p.plan.Actions, a)
}

func (p *planner) scale(set *appsv1.ReplicaSet, replicas int32, reason string) {
	p.taken += int64(max(0, available(set)-replicas))
	p.act(Action{ReplicaSet: set, Verb: Scale, Replicas: replicas, Reason: reason})
}

func size(set *appsv1.ReplicaSet) int32 { return max(0, ptr.Deref(set.Spec.Replicas, 1)) }

// available leaves out the pods that are already being removed.
func available(set *appsv1.ReplicaSet) int32 {
	return max(0, min(size(set), set.Status.AvailableReplicas))
}

func (p *planner) isStable(set *appsv1.ReplicaSet) bool {
	return p.keys.labelled(set, p.Status.StableRS)
}

// inUse reports whether a set that is neither found nor stable is protected.
func (p *planner) inUse(set *appsv1.ReplicaSet, referenced []string) bool {
	s, label := p.Status, p.keys.label(set)
	switch {
	case label == "":
		return false
	case label == s.CurrentPodHash:
		return true
	case p.Strategy.Type == Canary:
		// Its Service moves on only once the new set has a pod, and the surge may have
		// no room for one while this set runs. The floor keeps enough pods available.
		return false
	default:
		_, weighted := s.Weights[label]
		return weighted || slices.Contains(referenced, label) || label == s.ActiveSelector || label == s.PreviewSelector
	}
}

// pruneHistory counts the former revisions against the limit, and deletes the idle old ones beyond it.
func (p *planner) pruneHistory(former, old []*appsv1.ReplicaSet) {
	limit := ptr.Deref(p.RevisionHistoryLimit, defaultHistory)
	numbered := slices.DeleteFunc(slices.Clone(former), func(set *appsv1.ReplicaSet) bool {
		_, isNumber := p.keys.revision(set)
		return !isNumber
	})
	for _, set := range history.Beyond(numbered, int(limit)) {
		idle := size(set) == 0 && set.Status.Replicas == 0 && set.Status.ObservedGeneration >= set.Generation
		if idle && slices.Contains(old, set) {
			p.act(Action{ReplicaSet: set, Verb: Delete, Reason: fmt.Sprintf("it is idle and beyond the history limit of %d", limit)})
		}
	}
}
