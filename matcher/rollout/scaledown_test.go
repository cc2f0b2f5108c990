package rollout_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

func plan(t *testing.T, r *rollout.Rollout, sets []*appsv1.ReplicaSet, now time.Time, referenced ...string) rollout.Plan {
	t.Helper()
	p, err := rollout.PlanScaleDown(r, sets, now, referenced...)
	require.NoError(t, err)
	return p
}

// actions gives the plan at noon as text.
func actions(t *testing.T, r *rollout.Rollout, sets ...*appsv1.ReplicaSet) string {
	t.Helper()
	var lines []string
	for _, a := range plan(t, r, sets, noon).Actions {
		lines = append(lines, fmt.Sprintf("%s %s %d", a.Verb, a.ReplicaSet.Name, a.Replicas))
	}
	return strings.Join(lines, "; ")
}

func TestPlanScaleDown(t *testing.T) {
	type sets = []*appsv1.ReplicaSet
	passed := noon.Format(time.RFC3339)
	abort := func(r *rollout.Rollout) { r.Status.Aborted, r.Status.StableRS = true, "old" }
	for reason, test := range map[string]struct {
		change func(r *rollout.Rollout, old, current *appsv1.ReplicaSet)
		want   string
	}{
		"an old set waits":                     {func(*rollout.Rollout, *appsv1.ReplicaSet, *appsv1.ReplicaSet) {}, "set-deadline web-old 0"},
		"a deadline of now has passed":         {func(_ *rollout.Rollout, old, _ *appsv1.ReplicaSet) { old.Annotations[keys.ScaleDownDeadline] = passed }, "scale web-old 0"},
		"nil replicas count as one":            {func(r *rollout.Rollout, old, _ *appsv1.ReplicaSet) { r.Replicas, old.Spec.Replicas = nil, nil }, "set-deadline web-old 0"},
		"an inconclusive analysis holds":       {func(r *rollout.Rollout, _, _ *appsv1.ReplicaSet) { r.Status.AnalysisInconclusive = true }, ""},
		"post-promotion analysis holds":        {func(r *rollout.Rollout, _, _ *appsv1.ReplicaSet) { r.Status.PostPromotionAnalysisUnfinished = true }, ""},
		"a pause holds a canary":               {func(r *rollout.Rollout, _, _ *appsv1.ReplicaSet) { r.Strategy.Type, r.Paused = rollout.Canary, true }, ""},
		"a weight of 0 protects":               {func(r *rollout.Rollout, _, _ *appsv1.ReplicaSet) { r.Status.Weights = map[string]int32{"old": 0} }, ""},
		"a set being deleted is left":          {func(_ *rollout.Rollout, old, _ *appsv1.ReplicaSet) { old.DeletionTimestamp = &old.CreationTimestamp }, ""},
		"an abort starts its delay":            {func(r *rollout.Rollout, _, _ *appsv1.ReplicaSet) { abort(r) }, "set-deadline web-new 0"},
		"an abort waits for stable":            {func(r *rollout.Rollout, old, _ *appsv1.ReplicaSet) { abort(r); old.Status.AvailableReplicas = 1 }, ""},
		"an abort waits for the active switch": {func(r *rollout.Rollout, _, _ *appsv1.ReplicaSet) { abort(r); r.Status.ActiveSelector = "new" }, ""},
		"an aborted plain canary shrinks":      {func(r *rollout.Rollout, _, _ *appsv1.ReplicaSet) { abort(r); r.Strategy.Type = rollout.Canary }, "scale web-new 0"},
		"a hold holds":                         {func(r *rollout.Rollout, _, _ *appsv1.ReplicaSet) { r.Status.Hold = true }, ""},
		"a number in a string is a percentage": {func(r *rollout.Rollout, _, current *appsv1.ReplicaSet) {
			r.Strategy.Type, r.Strategy.MaxUnavailable, current.Status.AvailableReplicas = rollout.Canary, ptr.To(intstr.FromString("50")), 0
		}, "scale web-old 1"},
		"a set delay outranks post-promotion analysis": {func(r *rollout.Rollout, _, _ *appsv1.ReplicaSet) {
			r.Status.PostPromotionAnalysisUnfinished, r.Strategy.ScaleDownDelay = true, ptr.To(time.Minute)
		}, "set-deadline web-old 0"},
		"dynamic stable scale has no delay": {func(r *rollout.Rollout, _, _ *appsv1.ReplicaSet) {
			r.Strategy.Type, r.Strategy.DynamicStableScale = rollout.RoutedCanary, true
		}, "scale web-old 0"},
		"an aborted set stops at its deadline": {func(r *rollout.Rollout, _, current *appsv1.ReplicaSet) {
			abort(r)
			current.Annotations[keys.ScaleDownDeadline] = passed
		}, "scale web-new 0"},
		"an abort delay of 0 leaves it alone": {func(r *rollout.Rollout, _, _ *appsv1.ReplicaSet) {
			abort(r)
			r.Strategy.AbortScaleDownDelay = ptr.To(time.Duration(0))
		}, ""},
		"no surge and no unavailability allow one": {func(r *rollout.Rollout, _, current *appsv1.ReplicaSet) {
			r.Strategy.Type, r.Strategy.MaxSurge, current.Status.AvailableReplicas = rollout.Canary, ptr.To(intstr.FromInt32(0)), 0
		}, "scale web-old 1"},
		"a revision that is no number is never deleted": {func(r *rollout.Rollout, old, _ *appsv1.ReplicaSet) {
			r.RevisionHistoryLimit, old.Spec.Replicas, old.Status.Replicas, old.Annotations[keys.Revision] = ptr.To[int32](0), ptr.To[int32](0), 0, "x"
		}, ""},
		"nor cut short": {func(r *rollout.Rollout, old, _ *appsv1.ReplicaSet) {
			r.Strategy.ScaleDownDelayRevisionLimit, old.Annotations[keys.Revision] = ptr.To[int32](0), "x"
		}, "set-deadline web-old 0"},
	} {
		t.Run(reason, func(t *testing.T) {
			r, all := newRollout("web:2"), sets{oldSet("old", "web:1", 1), oldSet("new", "web:2", 2)}
			r.Status.CurrentPodHash, r.Status.StableRS = "new", "new"
			test.change(r, all[0], all[1])
			require.Equal(t, test.want, actions(t, r, all...))
		})
	}
}

func TestWhatProtectsAnOldSet(t *testing.T) {
	for reason, test := range map[string]struct {
		status         rollout.Status
		referenced     []string
		withoutRouting bool // whether it also protects in a plain canary
	}{
		"a Service selects it":              {referenced: []string{"old"}},
		"it is the active set":              {status: rollout.Status{ActiveSelector: "old"}},
		"it is the preview":                 {status: rollout.Status{PreviewSelector: "old"}},
		"a router sends it traffic":         {status: rollout.Status{Weights: map[string]int32{"old": 20}}},
		"the status has yet to leave it":    {status: rollout.Status{CurrentPodHash: "old"}, withoutRouting: true},
		"it is the one that an abort needs": {status: rollout.Status{StableRS: "old"}, withoutRouting: true},
	} {
		for _, strategy := range []rollout.StrategyType{rollout.BlueGreen, rollout.RoutedCanary, rollout.Canary} {
			r, sets := newRollout("web:2"), []*appsv1.ReplicaSet{oldSet("old", "web:1", 1), oldSet("new", "web:2", 2)}
			r.Strategy.Type, r.Status = strategy, test.status
			protected := len(plan(t, r, sets, noon, test.referenced...).Actions) == 0
			require.Equal(t, strategy != rollout.Canary || test.withoutRouting, protected, "%s: %s", strategy, reason)
		}
	}
}

func TestAProtectedSetCountsTowardsTheHistoryLimit(t *testing.T) {
	for reason, test := range map[string]struct{ preview, want string }{
		"it takes the place of an earlier revision": {"b", "delete web-a 0"},
		"it is never deleted itself":                {"a", ""},
	} {
		r := newRollout("web:3")
		r.RevisionHistoryLimit, r.Status = ptr.To[int32](1), rollout.Status{CurrentPodHash: "c", StableRS: "c", PreviewSelector: test.preview}
		a, b := withPods(oldSet("a", "web:1", 1), 0, 0), withPods(oldSet("b", "web:2", 2), 0, 0)
		require.Equal(t, test.want, actions(t, r, a, b, oldSet("c", "web:3", 3)), reason)
	}
}

func TestBadSettingsAreErrors(t *testing.T) {
	for want, spoil := range map[string]func(*rollout.Rollout){
		"no pod template":           func(r *rollout.Rollout) { r.Template.Spec.Containers = nil },
		"no known strategy":         func(r *rollout.Rollout) { r.Strategy.Type = "" },
		"maxUnavailable":            func(r *rollout.Rollout) { r.Strategy.MaxUnavailable = ptr.To(intstr.FromString("half")) },
		"history limit is negative": func(r *rollout.Rollout) { r.RevisionHistoryLimit = ptr.To[int32](-1) },
	} {
		r := newRollout("web:1")
		spoil(r)
		p, err := rollout.PlanScaleDown(r, []*appsv1.ReplicaSet{oldSet("a", "web:0", 1)}, noon)
		require.ErrorContains(t, err, "rollout shop/web")
		require.ErrorContains(t, err, want)
		require.Empty(t, p.Actions)
	}
}

// history is a random rollout with its sets. Any set that its status names may be missing.
type history struct {
	*rollout.Rollout
	sets       []*appsv1.ReplicaSet
	referenced []string
	wanted     string // the label of the set with its template
}

func randomHistory(s *randobj.Source) *history {
	label := func() string { return fmt.Sprint("h", s.IntN(9)) }
	h := &history{Rollout: newRollout("web:" + label()), referenced: []string{label()}}
	h.Replicas, h.RevisionHistoryLimit = ptr.To(s.Int32N(8)), ptr.To(s.Int32N(4))
	h.Strategy = rollout.Strategy{
		Type:                        randobj.Pick(s, rollout.BlueGreen, rollout.Canary, rollout.RoutedCanary),
		ScaleDownDelay:              randobj.Pick(s, nil, ptr.To(time.Duration(0)), ptr.To(time.Minute)),
		ScaleDownDelayRevisionLimit: randobj.Pick(s, nil, ptr.To(s.Int32N(3))),
		MaxUnavailable:              ptr.To(intstr.FromInt32(1 + s.Int32N(3))),
		DynamicStableScale:          s.IntN(2) == 0,
	}
	h.Status = rollout.Status{CurrentPodHash: label(), StableRS: label(), Aborted: s.IntN(3) == 0, Weights: map[string]int32{}}
	found := h.Template.Spec.Containers[0].Image[len("web:"):]
	h.Status.CurrentPodHash = randobj.Pick(s, h.Status.CurrentPodHash, h.Status.StableRS, found)
	if s.IntN(2) == 0 {
		h.Status.Weights[h.Status.CurrentPodHash], h.Status.Weights[h.Status.StableRS] = s.Int32N(3), s.Int32N(5)
	}
	h.Deleting = s.IntN(20) == 0
	h.Status.ActiveSelector, h.Status.PreviewSelector = randobj.Pick(s, "", "", label()), randobj.Pick(s, "", label())
	for i, revision := range s.Perm(s.IntN(9)) {
		set := oldSet(fmt.Sprint("h", i), fmt.Sprint("web:h", i), revision)
		set.Spec.Replicas = ptr.To(randobj.Pick(s, 0, s.Int32N(6)))
		set.Status.Replicas = randobj.Pick(s, *set.Spec.Replicas, s.Int32N(6))
		set.Status.AvailableReplicas = s.Int32N(set.Status.Replicas + 1)
		if s.IntN(3) == 0 {
			set.Annotations[keys.ScaleDownDeadline] = randobj.Pick(s, "soon", noon.Add(time.Duration(s.IntN(60)-30)*time.Second).Format(time.RFC3339))
		}
		h.sets = append(h.sets, set)
	}
	h.wanted = found
	return h
}

// protects reports whether a set must never be scaled. The wanted one may be, by its own abort, if there is a stable set to go back to.
func (h *history) protects(set *appsv1.ReplicaSet) bool {
	label, s := set.Labels[keys.HashLabel], h.Status
	hasStable := slices.ContainsFunc(h.sets, func(set *appsv1.ReplicaSet) bool { return set.Labels[keys.HashLabel] == s.StableRS })
	if s.Aborted && hasStable && label == h.wanted && label == s.CurrentPodHash && label != s.StableRS {
		return h.Deleting
	}
	protected := []string{s.CurrentPodHash, s.StableRS, h.wanted}
	if h.Strategy.Type != rollout.Canary {
		protected = slices.Concat(protected, h.referenced, []string{s.ActiveSelector, s.PreviewSelector})
	}
	return h.Deleting || slices.Contains(protected, label)
}

func (h *history) available() (pods int32) {
	for _, set := range h.sets {
		pods += min(*set.Spec.Replicas, set.Status.AvailableReplicas)
	}
	return pods
}

func patched(t *testing.T, a rollout.Action) *appsv1.ReplicaSet {
	text, err := json.Marshal(a.ReplicaSet)
	require.NoError(t, err)
	text, err = jsonpatch.MergePatch(text, a.Patch())
	require.NoError(t, err)
	set := new(appsv1.ReplicaSet)
	require.NoError(t, json.Unmarshal(text, set))
	return set
}

// step carries out one plan, and checks what must hold for every plan.
func (h *history) step(t *testing.T, now time.Time) rollout.Plan {
	input := fmt.Sprint(h.sets)
	p, before := plan(t, h.Rollout, h.sets, now, h.referenced...), h.available()
	require.True(t, !h.Deleting || len(p.Actions) == 0)
	require.Equal(t, input, fmt.Sprint(h.sets))
	for _, a := range p.Actions {
		set := a.ReplicaSet
		require.NotEmpty(t, a.Reason)
		require.True(t, a.Verb == rollout.ClearDeadline || !h.protects(set), "%s %s", a.Verb, set.Name)
		require.True(t, a.Verb != rollout.Scale || a.Replicas < *set.Spec.Replicas)
		require.True(t, a.Verb != rollout.Delete || *set.Spec.Replicas+set.Status.Replicas == 0)
		if a.Verb == rollout.Scale && set.Labels[keys.HashLabel] == h.wanted {
			require.True(t, p.DecidesAbortedSize, "the plan shrinks a set that it leaves to the controller")
			require.GreaterOrEqual(t, a.Replicas, p.AbortedPodsNeeded, "the controller would grow the set again")
		}
		at := slices.Index(h.sets, set)
		h.sets[at] = patched(t, a)
		require.True(t, equality.Semantic.DeepEqual(a.Updated(), h.sets[at]), "%s", a.Patch())
		h.sets[at].Generation++
		if a.Verb == rollout.Delete {
			h.sets = slices.Delete(h.sets, at, at+1)
		}
	}
	if h.Strategy.Type != rollout.BlueGreen {
		require.GreaterOrEqual(t, h.available(), min(before, *h.Replicas-h.Strategy.MaxUnavailable.IntVal), "the availability floor")
	}
	require.Empty(t, plan(t, h.Rollout, h.sets, now, h.referenced...).Actions, "planning again")
	require.True(t, p.RequeueAt.IsZero() || p.RequeueAt.After(now))
	return p
}

func TestRandomHistories(t *testing.T) {
	source, actions := randobj.New(1), 0
	for range 1000 {
		h := randomHistory(source)
		now := noon.Add(300 * time.Millisecond)
		actions += len(h.step(t, now).Actions)

		// The strategy may be switched, with the old one's deadlines still on the sets.
		h.Strategy.Type = randobj.Pick(source, h.Strategy.Type, rollout.BlueGreen, rollout.Canary, rollout.RoutedCanary)
		h.step(t, now)

		// Time passes, and a whole stable set takes the traffic.
		h.Status.ActiveSelector, h.Status.Weights = h.Status.StableRS, map[string]int32{h.Status.StableRS: 1}
		h.sets = slices.DeleteFunc(h.sets, func(set *appsv1.ReplicaSet) bool { return set.Name == "web-"+h.Status.StableRS })
		stable := oldSet(h.Status.StableRS, "web:"+h.Status.StableRS, 20)
		stable.Spec.Replicas, stable.Status.AvailableReplicas = h.Replicas, *h.Replicas
		for h.sets = append(h.sets, stable); !now.IsZero(); {
			now = h.step(t, now).RequeueAt
		}
		for _, set := range h.sets {
			require.True(t, *set.Spec.Replicas == 0 || h.protects(set), "%s still runs", set.Name)
		}
	}
	require.Greater(t, actions, 1000)
}
