package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	defaultDelay   = 30 * time.Second
	defaultHistory = 10
)

// PlanScaleDown says which of r's sets to stop or delete, and when to look again.
// Referenced are the hashes that Services or mesh subsets select.
//
// The found set, and every set whose hash is in r.Status or in referenced, is
// protected; only an abort stops such a set. Nothing is ever scaled up, and once a
// plan is carried out, planning again at the same time gives nothing new. A set with
// nil replicas counts as 1. One whose revision is no number is never deleted or cut
// short by the revision limit. A rollout without a template or strategy, or with a
// negative setting, is an error.
func PlanScaleDown(r *Rollout, sets []*appsv1.ReplicaSet, now time.Time, referenced ...string) (Plan, error) {
	floor, err := r.availabilityFloor()
	if err != nil {
		return Plan{}, err
	}
	p := planner{Rollout: r, keys: r.keys(), now: now, floor: floor, sets: r.owned(sets), stopped: map[*appsv1.ReplicaSet]bool{}}
	found := FindNewReplicaSet(r, p.sets).ReplicaSet
	p.sets = slices.DeleteFunc(p.sets, func(set *appsv1.ReplicaSet) bool { return set.DeletionTimestamp != nil })
	slices.Reverse(p.sets) // the newer of two with one revision comes first
	slices.SortStableFunc(p.sets, func(a, b *appsv1.ReplicaSet) int {
		x, _ := p.keys.revision(a)
		y, _ := p.keys.revision(b)
		return cmp.Compare(y, x)
	})

	var old, shrinking []*appsv1.ReplicaSet
	for _, set := range p.sets {
		stable := p.keys.labelled(set, r.Status.StableRS)
		switch {
		case set == found && r.Status.Aborted && !stable:
			if r.Strategy.Type == Canary {
				shrinking = append(shrinking, set)
			} else if !r.heldBack() {
				p.abort(set)
			}
		case set == found || stable:
			if p.hasDeadline(set) {
				p.act(Action{ReplicaSet: set, Verb: ClearDeadline, Reason: "it is the current or the stable set"})
			}
		case !p.inUse(set, referenced):
			old = append(old, set)
			if !p.waits(set) {
				shrinking = append(shrinking, set)
			}
		}
	}
	if !r.heldBack() {
		p.delay(old)
		p.shrink(shrinking)
	}
	p.pruneHistory(old)
	return p.plan, nil
}

// availabilityFloor checks r, and returns the fewest available pods that a canary may leave.
func (r *Rollout) availabilityFloor() (int64, error) {
	if err := r.checkTemplate(); err != nil {
		return 0, err
	}
	s := r.Strategy
	if !slices.Contains([]StrategyType{BlueGreen, Canary, RoutedCanary}, s.Type) {
		return 0, r.errorf("it has no known strategy: the type is %q", s.Type)
	}
	replicas, quarter := int(orDefault(r.Replicas, 1)), intstr.FromString("25%")
	unavailable, err := intstr.GetScaledValueFromIntOrPercent(cmp.Or(s.MaxUnavailable, &quarter), replicas, false)
	if err != nil {
		return 0, r.errorf("maxUnavailable: %w", err)
	}
	surge, err := intstr.GetScaledValueFromIntOrPercent(cmp.Or(s.MaxSurge, &quarter), replicas, true)
	if err != nil {
		return 0, r.errorf("maxSurge: %w", err)
	}
	for _, setting := range []struct {
		name     string
		negative bool
	}{
		{"replicas", replicas < 0},
		{"maxUnavailable", unavailable < 0},
		{"maxSurge", surge < 0},
		{"the revision history limit", orDefault(r.RevisionHistoryLimit, 0) < 0},
		{"the scale-down delay", orDefault(s.ScaleDownDelay, 0) < 0},
		{"the scale-down delay revision limit", orDefault(s.ScaleDownDelayRevisionLimit, 0) < 0},
		{"the abort scale-down delay", orDefault(s.AbortScaleDownDelay, 0) < 0},
	} {
		if setting.negative {
			return 0, r.errorf("%s is negative", setting.name)
		}
	}
	if unavailable == 0 && surge == 0 {
		unavailable = 1
	}
	return int64(max(0, replicas-unavailable)), nil
}

func (r *Rollout) heldBack() bool {
	if r.Strategy.Type == BlueGreen {
		return r.Status.AnalysisInconclusive || r.Status.PostPromotionAnalysisUnfinished && r.Strategy.ScaleDownDelay == nil
	}
	return r.Status.AnalysisInconclusive || r.Paused
}

type planner struct {
	*Rollout
	keys  Keys
	now   time.Time
	floor int64
	// sets are owned and not being deleted, the highest revision first.
	sets    []*appsv1.ReplicaSet
	stopped map[*appsv1.ReplicaSet]bool
	plan    Plan
}

func (p *planner) act(a Action) {
	a.deadlineKey = p.keys.ScaleDownDeadline
	p.plan.Actions = append(p.plan.Actions, a)
}

func (p *planner) stop(set *appsv1.ReplicaSet, reason string) {
	p.stopped[set] = true
	p.act(Action{ReplicaSet: set, Verb: Scale, Reason: reason})
}

func size(set *appsv1.ReplicaSet) int32 { return max(0, orDefault(set.Spec.Replicas, 1)) }

// available leaves out the pods that are already being removed.
func available(set *appsv1.ReplicaSet) int32 {
	return max(0, min(size(set), set.Status.AvailableReplicas))
}

func (p *planner) inUse(set *appsv1.ReplicaSet, referenced []string) bool {
	s, label := p.Status, p.keys.label(set)
	_, weighted := s.Weights[label]
	return label != "" && (weighted || slices.Contains(referenced, label) ||
		label == s.CurrentPodHash || label == s.ActiveSelector || label == s.PreviewSelector)
}

// shrink takes away unavailable pods, then as many available ones as the floor allows.
func (p *planner) shrink(sets []*appsv1.ReplicaSet) {
	spare := -p.floor
	for _, set := range p.sets {
		if !p.stopped[set] {
			spare += int64(available(set))
		}
	}
	for _, set := range sets {
		taken := max(0, min(spare, int64(available(set))))
		spare -= taken
		if replicas := available(set) - int32(taken); replicas < size(set) {
			p.act(Action{ReplicaSet: set, Verb: Scale, Replicas: replicas, Reason: fmt.Sprintf(
				"it is no longer wanted; %d unavailable and %d available pods can go while %d must stay available",
				size(set)-available(set), taken, p.floor)})
		}
	}
}

func (p *planner) pruneHistory(old []*appsv1.ReplicaSet) {
	limit, kept := orDefault(p.RevisionHistoryLimit, defaultHistory), int32(0)
	for _, set := range old {
		if _, numbered := p.keys.revision(set); !numbered {
			continue
		}
		idle := size(set) == 0 && set.Status.Replicas == 0 && set.Status.ObservedGeneration >= set.Generation
		if kept++; kept > limit && idle {
			p.act(Action{ReplicaSet: set, Verb: Delete, Reason: fmt.Sprintf("it is idle and beyond the history limit of %d", limit)})
		}
	}
}
