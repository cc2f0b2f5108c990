package rollout_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

const (
	historiesPerSetting = 200
	// mostSteps is enough to replace 8 pods one at a time and then wait out a delay.
	mostSteps = 40
)

// setting is a way to configure the model controller.
type setting struct {
	strategy                        rollout.StrategyType
	dynamic, pingPong, noAbortDelay bool
}

// TestRandomHistories shows that a plan never stops too much. This one shows that it stops enough,
// and that a controller which follows the manual does no harm on the way.
func TestTheModelControllerFinishes(t *testing.T) {
	for name, setting := range map[string]setting{
		"blue-green":                          {strategy: rollout.BlueGreen},
		"blue-green, abort delay 0":           {strategy: rollout.BlueGreen, noAbortDelay: true},
		"canary":                              {strategy: rollout.Canary},
		"routed canary":                       {strategy: rollout.RoutedCanary},
		"routed canary, abort delay 0":        {strategy: rollout.RoutedCanary, noAbortDelay: true},
		"ping-pong":                           {strategy: rollout.RoutedCanary, pingPong: true},
		"dynamic stable scale":                {strategy: rollout.RoutedCanary, dynamic: true},
		"dynamic stable scale, abort delay 0": {strategy: rollout.RoutedCanary, dynamic: true, noAbortDelay: true},
		"dynamic stable scale, ping-pong":     {strategy: rollout.RoutedCanary, dynamic: true, pingPong: true},
		"rolling update":                      {strategy: rollout.RollingUpdate},
		"recreate":                            {strategy: rollout.Recreate},
	} {
		t.Run(name, func(t *testing.T) {
			var failed []string
			for seed := range uint64(historiesPerSetting) {
				c := editedAtRandom(t, randobj.New(seed), setting)
				c.finish()
				if len(c.faults) > 0 {
					failed = append(failed, fmt.Sprintf("seed %d: %s", seed, c.faults[0]))
				}
			}
			require.Zero(t, len(failed), "histories fail, such as %q", failed[:min(3, len(failed))])
		})
	}
}

// editedAtRandom returns a rollout that was healthy, and whose user and pods have since been busy.
func editedAtRandom(t *testing.T, s *randobj.Source, setting setting) *controller {
	strategy := rollout.Strategy{
		Type:                        setting.strategy,
		DynamicStableScale:          setting.dynamic,
		MaxSurge:                    ptr.To(intstr.FromInt32(s.Int32N(3))),
		MaxUnavailable:              ptr.To(intstr.FromInt32(s.Int32N(2))),
		ScaleDownDelay:              randobj.Pick(s, nil, ptr.To(3*time.Minute)),
		ScaleDownDelayRevisionLimit: randobj.Pick(s, nil, ptr.To(s.Int32N(2))),
	}
	if setting.noAbortDelay {
		strategy.AbortScaleDownDelay = new(time.Duration)
	}
	c := newController(t, strategy, 1+s.Int32N(8))
	c.pingPong = setting.pingPong
	c.RevisionHistoryLimit = ptr.To(s.Int32N(3))
	for range 2 + s.IntN(6) {
		c.editAtRandom(s)
		for range s.IntN(12) {
			c.reconcile()
			c.readyAllPods()
			set := randobj.Pick(s, c.sets...)
			if s.IntN(3) == 0 {
				set.Status.AvailableReplicas = s.Int32N(set.Status.Replicas + 1)
			}
			// An autoscaler does not wait for an abort or a delay to end.
			if s.IntN(8) == 0 {
				c.Replicas = ptr.To(1 + s.Int32N(8))
			}
		}
	}
	return c
}

func (c *controller) editAtRandom(s *randobj.Source) {
	switch s.IntN(8) {
	case 0:
		c.Paused = !c.Paused
	case 1, 2:
		c.abort()
	case 3: // back to a version that still has a set
		c.deploy(randobj.Pick(s, c.sets...).Labels[keys.HashLabel], randobj.Pick(s, steps...))
	default: // a new version or an earlier one, which pauses at some step or goes all the way
		c.deploy(fmt.Sprint("v", s.IntN(4)), randobj.Pick(s, randobj.Pick(s, steps...), allTheWay))
	}
}

// finish ends the edits and the pauses, and lets every pod turn ready.
func (c *controller) finish() {
	c.Paused, c.pauseAt = false, allTheWay
	for range mostSteps {
		c.readyAllPods()
		c.reconcile()
		if c.finished() {
			return
		}
	}
	c.fault("it never finishes")
}

// finished reports whether the wanted version has all its pods, and no other has any.
// An abort delay of 0 keeps a blue-green preview as well.
func (c *controller) finished() bool {
	wanted, pods := c.version, *c.Replicas
	if c.Status.Aborted {
		wanted = c.Status.StableRS
		if c.Strategy.Type == rollout.BlueGreen && c.Strategy.AbortScaleDownDelay != nil {
			pods += *c.Replicas
		}
	}
	return c.isWhole(wanted) && c.total() == pods && c.Status.StableRS == wanted
}

// The manual names these two. In both the aborted set may not shrink, and so its weight never falls.
func TestTheDynamicAbortsThatStallInArgoStallInTheModel(t *testing.T) {
	for settings, stalls := range map[string]bool{
		"":                               false,
		"abortScaleDownDelaySeconds: 30": true,
		"minPodsPerReplicaSet: 2":        true,
	} {
		const spec = "spec: {%s, strategy: {canary: {trafficRouting: {}, dynamicStableScale: true, %s}}}"
		r, err := fromArgo(t, fmt.Sprintf(spec, template, settings))
		require.NoError(t, err)
		c := newController(t, r.Strategy, 4)
		r.UID, r.Replicas, r.Status = c.UID, c.Replicas, c.Status
		c.Rollout = r
		c.deploy("v1", 75)
		for range mostSteps {
			c.reconcile()
			c.readyAllPods()
		}
		require.EqualValues(t, 75, c.weight)
		c.abort()
		c.finish()
		require.Equal(t, stalls, c.weight > 0, "%s: %s", settings, c)
	}
}
