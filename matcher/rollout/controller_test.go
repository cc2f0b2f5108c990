package rollout_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

// allTheWay is the share, in percent, of an update that does not pause.
const allTheWay int32 = 100

// controller models what a rollout controller does beside the plan: it scales up, moves traffic and
// promotes. It follows docs/rollouts.md, and where the plan's rules depend on how a controller behaves,
// it behaves as Argo Rollouts 1.9 does. A set's hash is the name of its version.
type controller struct {
	*rollout.Rollout
	router // in a routed canary
	t      *testing.T
	sets   []*appsv1.ReplicaSet
	now    time.Time

	version string // the one in the template
	pauseAt int32  // the percentage at which the update waits for a person
	// production and preview are the versions that the two Services select.
	// A canary's are its stable and canary Service.
	production, preview string
	// rollbackUntil is the deadline that a blue-green set had when the template went back to it.
	rollbackUntil time.Time
	// faults lists the harm that users would have seen.
	faults []string
}

// newController returns a rollout with v0 running and stable.
func newController(t *testing.T, strategy rollout.Strategy, replicas int32) *controller {
	c := &controller{Rollout: newRollout(""), t: t, now: noon, production: "v0", preview: "v0"}
	c.Strategy, c.Replicas, c.Status = strategy, &replicas, rollout.Status{CurrentPodHash: "v0", StableRS: "v0"}
	c.canary = "v0"
	c.deploy("v0", allTheWay)
	c.sets = append(c.sets, oldSet("v0", "v0", 1))
	c.scale("v0", replicas)
	c.readyAllPods()
	return c
}

func (c *controller) deploy(version string, pauseAt int32) {
	if version != c.version {
		c.Status.Aborted = false
		c.rollbackUntil = c.deadline(version)
	}
	c.Template, c.version, c.pauseAt = newRollout(version).Template, version, pauseAt
}

func (c *controller) abort() { c.Status.Aborted = !c.isDeployment() && c.version != c.Status.StableRS }

func (c *controller) isDeployment() bool {
	return c.Strategy.Type == rollout.RollingUpdate || c.Strategy.Type == rollout.Recreate
}

func (c *controller) readyAllPods() {
	for _, set := range c.sets {
		set.Status.Replicas, set.Status.AvailableReplicas = *set.Spec.Replicas, *set.Spec.Replicas
	}
}

// reconcile takes one step, after which ten seconds pass.
func (c *controller) reconcile() {
	if c.set(c.version) == nil {
		c.sets = append(c.sets, oldSet(c.version, c.version, 0))
		c.scale(c.version, 0)
		c.set(c.version).Status = appsv1.ReplicaSetStatus{}
	}
	synced, _ := rollout.SyncRevision(c.Rollout, c.set(c.version), c.sets)
	*c.set(c.version), c.Status.CurrentPodHash = *synced, c.version
	if !c.Paused {
		c.advance()
	}
	c.checkRollback()
	p := plan(c.t, c.Rollout, c.sets, c.now, c.referenced()...)
	for _, action := range p.Actions {
		c.carryOut(action)
	}
	if c.Status.Aborted && !c.Paused {
		c.sizeAbortedSet(p)
		c.checkAbortedSet()
	}
	c.now = c.now.Add(10 * time.Second)
}

// referenced returns the hashes to pass to the plan.
func (c *controller) referenced() []string {
	if c.isDeployment() || c.pingPong {
		return nil
	}
	return []string{c.production, c.preview}
}

func (c *controller) carryOut(action rollout.Action) {
	version := action.ReplicaSet.Labels[keys.HashLabel]
	if action.Verb == rollout.Scale && action.Replicas == 0 && c.getsRoutedTraffic(version) {
		c.fault("the plan stops a set that gets traffic")
	}
	at := slices.Index(c.sets, action.ReplicaSet)
	c.sets[at] = action.Updated()
	if action.Verb == rollout.Delete {
		c.sets = slices.Delete(c.sets, at, at+1)
	}
}

func (c *controller) sizeAbortedSet(p rollout.Plan) {
	pods := c.pods(c.version)
	if !p.DecidesAbortedSize {
		pods = c.abortedPodsByOwnRules()
	}
	c.scale(c.version, max(pods, p.AbortedPodsNeeded))
}

// abortedPodsByOwnRules keeps a preview whole, and shrinks a canary with its traffic.
func (c *controller) abortedPodsByOwnRules() int32 {
	if c.Strategy.Type == rollout.BlueGreen {
		return *c.Replicas
	}
	return c.share(max(c.weightOf(c.version), c.wantedWeight()))
}

func (c *controller) checkAbortedSet() {
	if c.pods(c.version) < c.share(c.weightOf(c.version)) {
		c.fault("the aborted set has too few pods for its traffic")
	}
}

// checkRollback looks at a blue-green rollback at the first moment when its set is whole.
func (c *controller) checkRollback() {
	if c.Strategy.Type != rollout.BlueGreen || !c.isWhole(c.version) {
		return
	}
	due := c.now.Before(c.rollbackUntil) && !c.Paused && !c.Status.Aborted
	if due && c.Status.StableRS != c.version {
		c.fault("a rollback within the delay waits for a person")
	}
	c.rollbackUntil = time.Time{}
}

func (c *controller) fault(what string) { c.faults = append(c.faults, fmt.Sprintf("%s: %s", what, c)) }

func (c *controller) advance() {
	switch c.Strategy.Type {
	case rollout.BlueGreen:
		c.advanceBlueGreen()
	case rollout.Canary:
		c.advanceCanary()
	case rollout.RoutedCanary:
		c.advanceRoutedCanary()
	case rollout.RollingUpdate:
		c.scale(c.version, min(*c.Replicas, c.pods(c.version)+c.room()))
	case rollout.Recreate:
		if c.total() == c.pods(c.version) {
			c.scale(c.version, *c.Replicas)
		}
	}
	if !c.Status.Aborted && c.mayPromote() {
		c.Status.StableRS = c.version
	}
}

func (c *controller) mayPromote() bool {
	switch c.Strategy.Type {
	case rollout.BlueGreen:
		skipsPause := !c.deadline(c.version).IsZero()
		return c.isWhole(c.version) && (c.pauseAt == allTheWay || skipsPause)
	case rollout.RoutedCanary:
		return c.weightOf(c.version) == allTheWay && c.ready(c.version) >= *c.Replicas
	default:
		return c.pauseAt == allTheWay && c.ready(c.version) >= *c.Replicas
	}
}

// advanceBlueGreen moves the preview Service at once, and the active one on promotion.
func (c *controller) advanceBlueGreen() {
	c.scale(c.Status.StableRS, *c.Replicas)
	if !c.Status.Aborted {
		c.scale(c.version, *c.Replicas)
	}
	c.production, c.preview = c.Status.StableRS, c.version
	c.Status.ActiveSelector, c.Status.PreviewSelector = c.production, c.preview
}

// advanceCanary grows sets within the surge. It shrinks its own two only once the old ones are gone.
func (c *controller) advanceCanary() {
	stable, canary := c.Status.StableRS, c.canaryPods()
	c.moveServices()
	oldAreGone := c.total() == c.podsOfBoth()
	approach := func(version string, target int32) {
		if c.pods(version) < target {
			c.scale(version, min(target, c.pods(version)+c.room()))
		} else if oldAreGone {
			c.scale(version, max(target, c.pods(version)-c.spare()))
		}
	}
	if c.version != stable {
		approach(stable, *c.Replicas-canary)
	}
	if !c.Status.Aborted {
		approach(c.version, canary)
	}
}

// moveServices points each of a canary's Services at its set, once that has an available pod.
func (c *controller) moveServices() {
	canary := c.version
	if c.Status.Aborted {
		canary = c.Status.StableRS
	}
	if c.ready(canary) > 0 {
		c.preview = canary
	}
	if c.ready(c.Status.StableRS) > 0 {
		c.production = c.Status.StableRS
	}
}

// canaryPods is the size that the current step asks of the template's set.
func (c *controller) canaryPods() int32 {
	switch {
	case c.Status.Aborted:
		return 0
	case c.version == c.Status.StableRS:
		return *c.Replicas
	default:
		return c.share(c.pauseAt)
	}
}

// share is a percentage of the replicas, rounded up.
func (c *controller) share(percent int32) int32 {
	return (*c.Replicas*percent + allTheWay - 1) / allTheWay
}

// room is how many more pods the surge allows.
func (c *controller) room() int32 { return max(0, *c.Replicas+c.Strategy.MaxSurge.IntVal-c.total()) }

// spare is how many available pods may go.
func (c *controller) spare() int32 {
	spare := c.Strategy.MaxUnavailable.IntVal - *c.Replicas
	if c.Strategy.MaxSurge.IntVal == 0 {
		spare = max(spare, 1-*c.Replicas)
	}
	for _, set := range c.sets {
		spare += c.ready(set.Labels[keys.HashLabel])
	}
	return max(0, spare)
}

func (c *controller) set(version string) *appsv1.ReplicaSet {
	if at := slices.IndexFunc(c.sets, func(set *appsv1.ReplicaSet) bool { return set.Labels[keys.HashLabel] == version }); at >= 0 {
		return c.sets[at]
	}
	return nil
}

func (c *controller) scale(version string, pods int32) { c.set(version).Spec.Replicas = &pods }

func (c *controller) pods(version string) int32 {
	return ptr.Deref(ptr.Deref(c.set(version), appsv1.ReplicaSet{}).Spec.Replicas, 0)
}

func (c *controller) ready(version string) int32 {
	return min(c.pods(version), ptr.Deref(c.set(version), appsv1.ReplicaSet{}).Status.AvailableReplicas)
}

func (c *controller) isWhole(version string) bool {
	return c.pods(version) == *c.Replicas && c.set(version).Status.AvailableReplicas == *c.Replicas
}

// deadline returns the zero time for a version that has no set or no deadline.
func (c *controller) deadline(version string) time.Time {
	set := ptr.Deref(c.set(version), appsv1.ReplicaSet{})
	deadline, _ := time.Parse(time.RFC3339, set.Annotations[keys.ScaleDownDeadline])
	return deadline
}

// podsOfBoth counts the stable set and the template's, which may be the same.
func (c *controller) podsOfBoth() int32 {
	if c.version == c.Status.StableRS {
		return c.pods(c.version)
	}
	return c.pods(c.version) + c.pods(c.Status.StableRS)
}

func (c *controller) total() (pods int32) {
	for _, set := range c.sets {
		pods += *set.Spec.Replicas
	}
	return pods
}

func (c *controller) String() string {
	text := fmt.Sprintf("%d replicas of %s, stable %s, aborted %t, Services at %s and %s, %d%% to %s, pods",
		*c.Replicas, c.version, c.Status.StableRS, c.Status.Aborted, c.production, c.preview, c.weight, c.canary)
	for _, set := range c.sets {
		text += fmt.Sprintf(" %s=%d", set.Name, *set.Spec.Replicas)
	}
	return text
}
