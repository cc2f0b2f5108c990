package rollout_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

// Each rollout has 4 replicas and a floor of 3. Its aborted set has 3 available pods, and its stable one has 4.
func TestAnAbortUnderDynamicStableScale(t *testing.T) {
	weights := func(aborted, stable int) string {
		return fmt.Sprintf("canary: {podTemplateHash: new, weight: %d}, stable: {podTemplateHash: old, weight: %d}", aborted, stable)
	}
	const toStable = "stable: {podTemplateHash: old, weight: 50}"
	for reason, test := range map[string]struct {
		weights, settings, status string
		stableDown, abortedDown   int32 // unavailable pods
		abandoned                 bool  // whether an earlier canary still runs 2 pods
		want                      string
	}{
		"it shrinks to its share":                {weights: weights(50, 50), want: "scale web-new 2"},
		"the share is rounded up":                {weights: weights(26, 74), want: "scale web-new 2"},
		"any traffic keeps a pod":                {weights: weights(1, 999), want: "scale web-new 1"},
		"the weights may add up to more":         {weights: weights(250, 750), want: "scale web-new 1"},
		"or to less":                             {weights: weights(1, 1), want: "scale web-new 2"},
		"or to more than an int32 holds":         {weights: weights(2e9, 2e9), want: "scale web-new 2"},
		"an experiment's traffic counts":         {weights: weights(25, 25) + ", additional: [{podTemplateHash: old, weight: 50}]", want: "scale web-new 1"},
		"it is never scaled up":                  {weights: weights(100, 0)},
		"it stops at once without traffic":       {weights: weights(0, 100), stableDown: 1, want: "scale web-new 0"},
		"or if only the stable set has a weight": {weights: toStable, want: "scale web-new 0"},
		"without weights it has its delay":       {want: "set-deadline web-new 0"},
		"and waits for the stable set":           {stableDown: 1},
		"weights of 0 tell nothing":              {weights: weights(0, 0), stableDown: 1},
		"nor does an earlier canary's":           {weights: toStable + ", canary: {podTemplateHash: earlier, weight: 50}", stableDown: 1},
		"nor one without a hash":                 {weights: toStable + ", canary: {weight: 50}", stableDown: 1},
		"a delay that is set is kept":            {weights: weights(0, 100), settings: "abortScaleDownDelaySeconds: 30", want: "set-deadline web-new 0"},
		"and keeps it whole until then":          {weights: weights(25, 75), settings: "abortScaleDownDelaySeconds: 30"},
		"a delay of 0 leaves it alone":           {weights: weights(0, 100), settings: "abortScaleDownDelaySeconds: 0"},
		"minPodsPerReplicaSet holds":             {weights: weights(10, 90), settings: "minPodsPerReplicaSet: 2", want: "scale web-new 2"},
		"but only while there is traffic":        {weights: weights(0, 100), settings: "minPodsPerReplicaSet: 2", want: "scale web-new 0"},
		"an inconclusive analysis holds":         {weights: weights(0, 100), status: "pauseConditions: [{reason: InconclusiveAnalysisRun}]"},
		"the only pods that work stay":           {weights: weights(0, 100), stableDown: 4},
		"pods go as far as the floor allows":     {weights: weights(0, 100), stableDown: 2, want: "scale web-new 1"},
		"unavailable pods go below the floor":    {weights: weights(25, 75), stableDown: 3, abortedDown: 3, want: "scale web-new 1"},
		"one floor serves the old sets as well":  {weights: weights(25, 75), stableDown: 3, abandoned: true, want: "scale web-new 1; scale web-abandoned 1"},
	} {
		r, err := fromArgo(t, fmt.Sprintf(`spec: {replicas: 4, %s, strategy: {canary: {trafficRouting: {}, dynamicStableScale: true, %s}}}
status: {abort: true, currentPodHash: new, stableRS: old, canary: {weights: {%s}}, %s}`, template, test.settings, test.weights, test.status))
		require.NoError(t, err, reason)
		r.UID, r.Template = "uid", newRollout("web:2").Template
		sets := []*appsv1.ReplicaSet{
			withPods(oldSet("old", "web:0", 1), 4, 4-test.stableDown), withPods(oldSet("new", "web:2", 3), 3, 3-test.abortedDown),
		}
		if test.abandoned {
			sets = append(sets, oldSet("abandoned", "web:1", 2))
		}
		require.Equal(t, test.want, actions(t, r, sets...), reason)
	}
}

// Each rollout has grown to 8 replicas, and its aborted set still has 3 pods.
func TestWhoSizesTheAbortedSet(t *testing.T) {
	const (
		blueGreen = "blueGreen: {%s}"
		canary    = "canary: {%s}"
		routed    = "canary: {trafficRouting: {}, %s}"
		dynamic   = "canary: {trafficRouting: {}, dynamicStableScale: true, %s}"
		noDelay   = "abortScaleDownDelaySeconds: 0"
	)
	weight := func(aborted int32) func(*rollout.Rollout) {
		return func(r *rollout.Rollout) { r.Status.Weights = map[string]int32{"new": aborted, "old": 100 - aborted} }
	}
	active := func(r *rollout.Rollout) { r.Status.ActiveSelector = "new" }
	for reason, test := range map[string]struct {
		strategy, settings string
		change             func(*rollout.Rollout)
		planDecides        bool
		needed             int32
	}{
		"the plan stops a preview":              {strategy: blueGreen, planDecides: true},
		"but not with a delay of 0":             {strategy: blueGreen, settings: noDelay},
		"nor while it serves production":        {strategy: blueGreen, change: active, needed: 8},
		"a plain canary has no abort delay":     {strategy: canary, settings: noDelay, planDecides: true},
		"and no weights":                        {strategy: canary, change: weight(75), planDecides: true},
		"a routed set needs its share":          {strategy: routed, change: weight(75), planDecides: true, needed: 6},
		"under dynamic stable scale too":        {strategy: dynamic, change: weight(75), planDecides: true, needed: 6},
		"and with a delay of 0":                 {strategy: dynamic, settings: noDelay, change: weight(75), needed: 6},
		"the share is rounded up":               {strategy: dynamic, change: weight(1), planDecides: true, needed: 1},
		"a set without traffic needs no pod":    {strategy: dynamic, change: weight(0), planDecides: true},
		"nor does one without recorded weights": {strategy: dynamic, planDecides: true},
		"a weight that stands alone is all the traffic": {
			strategy: routed, planDecides: true, needed: 8,
			change: func(r *rollout.Rollout) { r.Status.Weights = map[string]int32{"new": 10} },
		},
		"minPodsPerReplicaSet raises the share": {
			strategy: dynamic, settings: "minPodsPerReplicaSet: 4", change: weight(1), planDecides: true, needed: 4,
		},
		"a hold does not hand the set over": {
			strategy: routed, change: func(r *rollout.Rollout) { r.Status.Hold = true }, planDecides: true,
		},
		"there is no abort":      {strategy: routed, change: func(r *rollout.Rollout) { r.Status.Aborted = false }},
		"there is no stable set": {strategy: routed, change: func(r *rollout.Rollout) { r.Status.StableRS = "gone" }},
		"the template has moved on": {
			strategy: routed, change: func(r *rollout.Rollout) { r.Template = newRollout("web:3").Template },
		},
	} {
		t.Run(reason, func(t *testing.T) {
			strategy := fmt.Sprintf(test.strategy, test.settings)
			r, err := fromArgo(t, fmt.Sprintf("spec: {replicas: 8, %s, strategy: {%s}}", template, strategy))
			require.NoError(t, err)
			r.UID, r.Template = "uid", newRollout("web:2").Template
			r.Status = rollout.Status{Aborted: true, CurrentPodHash: "new", StableRS: "old"}
			if test.change != nil {
				test.change(r)
			}
			sets := []*appsv1.ReplicaSet{withPods(oldSet("old", "web:1", 1), 8, 8), withPods(oldSet("new", "web:2", 2), 3, 3)}

			p := plan(t, r, sets, noon)
			require.Equal(t, test.planDecides, p.DecidesAbortedSize)
			require.Equal(t, test.needed, p.AbortedPodsNeeded)
		})
	}
}

// Argo Rollouts would take the deadline for a rollback, and skip the pause when the update is tried again.
func TestAnAbortedSetThatIsTheControllersLosesItsDeadline(t *testing.T) {
	r, aborted := newRollout("web:2"), oldSet("new", "web:2", 2)
	r.Status = rollout.Status{Aborted: true, CurrentPodHash: "new", StableRS: "old"}
	r.Strategy.AbortScaleDownDelay = new(time.Duration)
	aborted.Annotations[keys.ScaleDownDeadline] = noon.Add(time.Minute).Format(time.RFC3339)
	require.Equal(t, "clear-deadline web-new 0", actions(t, r, oldSet("old", "web:1", 1), aborted))
}
