package rollout

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// availabilityFloor checks r, and returns the fewest available pods that a canary or a rolling update may leave.
func (r *Rollout) availabilityFloor() (int64, error) {
	if err := r.checkTemplate(); err != nil {
		return 0, err
	}
	if err := r.checkStrategyWasRead(); err != nil {
		return 0, err
	}
	s := r.Strategy
	if !slices.Contains([]StrategyType{BlueGreen, Canary, RoutedCanary, RollingUpdate, Recreate}, s.Type) {
		return 0, r.errorf("it has no known strategy: the type is %q", s.Type)
	}
	replicas := int(ptr.Deref(r.Replicas, 1))
	unavailable, err := podsOf(s.MaxUnavailable, replicas, roundDown)
	if err != nil {
		return 0, r.errorf("maxUnavailable: %w", err)
	}
	surge, err := podsOf(s.MaxSurge, replicas, roundUp)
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
		{"the revision history limit", ptr.Deref(r.RevisionHistoryLimit, 0) < 0},
		{"the scale-down delay", ptr.Deref(s.ScaleDownDelay, 0) < 0},
		{"the scale-down delay revision limit", ptr.Deref(s.ScaleDownDelayRevisionLimit, 0) < 0},
		{"the abort scale-down delay", ptr.Deref(s.AbortScaleDownDelay, 0) < 0},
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

// rounding says what becomes of a percentage that is no whole number of pods.
type rounding uint8

const (
	roundDown rounding = iota
	roundUp
)

// podsOf works out maxUnavailable or maxSurge.
func podsOf(setting *intstr.IntOrString, replicas int, round rounding) (int, error) {
	value := ptr.Deref(setting, intstr.FromString("25%"))
	if value.Type == intstr.String && !strings.HasSuffix(value.StrVal, "%") {
		value.StrVal += "%"
	}
	return intstr.GetScaledValueFromIntOrPercent(&value, replicas, round == roundUp)
}

// spare returns how many available pods there are above the floor, once the plan so far is carried out.
func (p *planner) spare() int64 {
	spare := -p.floor - p.taken
	for _, set := range p.sets {
		spare += int64(available(set))
	}
	return spare
}

// shrink takes away unavailable pods, then as many available ones as the floor allows.
func (p *planner) shrink(sets []*appsv1.ReplicaSet) {
	spare := p.spare()
	for _, set := range sets {
		taken := take(&spare, available(set))
		if replicas := available(set) - taken; replicas < size(set) {
			p.scale(set, replicas, p.shrinkReason(size(set)-available(set), taken))
		}
	}
}

// canSpare reports whether a set can stop at once. A routed canary's may hold the only pods
// that work, whereas traffic has left a blue-green rollout's old set for good.
func (p *planner) canSpare(set *appsv1.ReplicaSet) bool {
	return p.Strategy.Type == BlueGreen || available(set) == 0 || p.spare() >= int64(available(set))
}

// take returns as many pods as a budget allows, and takes them from it.
func take(budget *int64, pods int32) int32 {
	taken := max(0, min(*budget, int64(pods)))
	*budget -= taken
	return int32(taken)
}

func (p *planner) shrinkReason(unavailable, running int32) string {
	return fmt.Sprintf("it is no longer wanted; %d unavailable and %d available pods can go while %d must stay available", unavailable, running, p.floor)
}
