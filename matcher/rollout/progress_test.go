package rollout_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

const (
	historiesPerStrategy = 200
	// mostSteps is enough to replace 8 pods one at a time and then wait out a delay.
	mostSteps = 40
)

// TestRandomHistories shows that a plan never stops too much. This one shows that it stops enough.
func TestEveryRolloutFinishes(t *testing.T) {
	for name, strategy := range map[string]rollout.Strategy{
		"blue-green":           {Type: rollout.BlueGreen},
		"canary":               {Type: rollout.Canary},
		"routed canary":        {Type: rollout.RoutedCanary},
		"dynamic stable scale": {Type: rollout.RoutedCanary, DynamicStableScale: true},
		"rolling update":       {Type: rollout.RollingUpdate},
		"recreate":             {Type: rollout.Recreate},
	} {
		t.Run(name, func(t *testing.T) {
			var stuck []string
			longest := 0
			for seed := range uint64(historiesPerStrategy) {
				c := editedAtRandom(t, randobj.New(seed), strategy)
				steps := 0
				for ; !c.finished() && steps < mostSteps; steps++ {
					c.readyAllPods()
					c.reconcile()
				}
				if !c.finished() {
					stuck = append(stuck, fmt.Sprintf("seed %d: %s", seed, c))
				}
				longest = max(longest, steps)
			}
			require.Zero(t, len(stuck), "histories never finish, such as %q", stuck[:min(3, len(stuck))])
			t.Logf("the longest history took %d steps to finish", longest)
		})
	}
}

// editedAtRandom returns a rollout that was healthy, and whose user and pods have since been busy.
func editedAtRandom(t *testing.T, s *randobj.Source, strategy rollout.Strategy) *controller {
	surge, unavailable := s.Int32N(3), s.Int32N(2)
	strategy.MaxSurge, strategy.MaxUnavailable = ptr.To(intstr.FromInt32(surge)), ptr.To(intstr.FromInt32(unavailable))
	strategy.ScaleDownDelayRevisionLimit = randobj.Pick(s, nil, ptr.To(s.Int32N(2)))
	c := newController(t, strategy, 1+s.Int32N(8))
	c.RevisionHistoryLimit = ptr.To(s.Int32N(3))
	for range 2 + s.IntN(6) {
		switch s.IntN(8) {
		case 0:
			c.Replicas = ptr.To(1 + s.Int32N(8))
		case 1:
			c.Paused = !c.Paused
		case 2, 3:
			c.abort()
		default: // a new version or an earlier one, which pauses at some share or goes all the way
			c.deploy(fmt.Sprint("v", s.IntN(4)), randobj.Pick(s, 20, 50, 75, allTheWay))
		}
		for range s.IntN(12) {
			c.reconcile()
			c.readyAllPods()
			if set := randobj.Pick(s, c.sets...); s.IntN(3) == 0 {
				set.Status.AvailableReplicas = s.Int32N(set.Status.Replicas + 1)
			}
		}
	}
	c.Paused, c.pauseAt = false, allTheWay
	return c
}

// finished reports whether the wanted version has all its pods, and no other has any.
func (c *controller) finished() bool {
	wanted := c.version
	if c.Status.Aborted {
		wanted = c.Status.StableRS
	}
	whole := c.pods(wanted) == *c.Replicas && c.ready(wanted) == *c.Replicas
	return whole && c.total() == *c.Replicas && c.Status.StableRS == wanted
}
