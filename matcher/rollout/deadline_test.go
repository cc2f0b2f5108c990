package rollout_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

// Each rollout has 6 replicas, and its template has gone back to a set that was waiting to stop.
func TestTheDeadlineOfASetThatIsWantedAgain(t *testing.T) {
	const withPreview = "blueGreen: {previewReplicaCount: 1}"
	inAMinute := noon.Add(time.Minute)
	for reason, test := range map[string]struct {
		size, available int32
		strategy        string // blue-green if empty
		deadline        string // in a minute if empty
		stable          string // another set if empty
		kept            bool
	}{
		"it stays until the set has grown":          {size: 4, available: 4, kept: true},
		"and until the new pods are available":      {size: 6, available: 4, kept: true},
		"it stays until the set has shrunk":         {size: 8, available: 8, kept: true},
		"and until the extra pods are gone":         {size: 6, available: 8, kept: true},
		"it goes when the set is ready":             {size: 6, available: 6},
		"a preview is ready at its own size":        {size: 1, available: 1, strategy: withPreview},
		"but not without its pod":                   {size: 1, available: 0, strategy: withPreview, kept: true},
		"it goes when it has passed":                {size: 6, available: 4, deadline: noon.Format(time.RFC3339)},
		"it goes if it cannot be read":              {size: 6, available: 4, deadline: "soon"},
		"it goes when the set is stable":            {size: 6, available: 4, stable: "back"},
		"a canary skips no pause, so there it goes": {size: 6, available: 4, strategy: "canary: {trafficRouting: {}}"},
	} {
		t.Run(reason, func(t *testing.T) {
			r, err := fromArgo(t, fmt.Sprintf("spec: {replicas: 6, %s, strategy: {%s}}",
				template, cmp.Or(test.strategy, "blueGreen: {}")))
			require.NoError(t, err)
			r.UID, r.Template = "uid", newRollout("web:1").Template
			r.Status = rollout.Status{CurrentPodHash: "back", StableRS: cmp.Or(test.stable, "other")}
			set := withPods(oldSet("back", "web:1", 3), test.size, test.available)
			set.Annotations[keys.ScaleDownDeadline] = cmp.Or(test.deadline, inAMinute.Format(time.RFC3339))

			if test.kept {
				require.Equal(t, rollout.Plan{RequeueAt: inAMinute}, plan(t, r, []*appsv1.ReplicaSet{set}, noon))
			} else {
				require.Equal(t, "clear-deadline web-back 0", actions(t, r, set))
			}
		})
	}
}
