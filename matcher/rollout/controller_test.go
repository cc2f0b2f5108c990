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
// promotes. Only the plan shrinks an old or an aborted set. A set's hash is the name of its version.
type controller struct {
	*rollout.Rollout
	t    *testing.T
	sets []*appsv1.ReplicaSet
	now  time.Time

	version string // the one in the template
	pauseAt int32  // the percentage at which the update waits
	// production and preview are the versions that the two Services select. A canary's are its stable and canary Service.
	production, preview string
	// routed is the traffic that the router sends to the preview Service, in pods.
	routed int32
}

// newController returns a rollout with v0 running and stable.
func newController(t *testing.T, strategy rollout.Strategy, replicas int32) *controller {
	c := &controller{Rollout: newRollout(""), t: t, now: noon, production: "v0", preview: "v0"}
	c.Strategy, c.Replicas, c.Status = strategy, &replicas, rollout.Status{CurrentPodHash: "v0", StableRS: "v0"}
	c.deploy("v0", allTheWay)
	c.sets = append(c.sets, oldSet("v0", "v0", 1))
	c.scale("v0", replicas)
	c.readyAllPods()
	return c
}

func (c *controller) deploy(version string, pauseAt int32) {
	c.Status.Aborted = c.Status.Aborted && version == c.version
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
	var referenced []string
	if !c.isDeployment() {
		referenced = []string{c.production, c.preview}
	}
	for _, a := range plan(c.t, c.Rollout, c.sets, c.now, referenced...).Actions {
		at := slices.Index(c.sets, a.ReplicaSet)
		if c.sets[at] = a.Updated(); a.Verb == rollout.Delete {
			c.sets = slices.Delete(c.sets, at, at+1)
		}
	}
	c.now = c.now.Add(10 * time.Second)
}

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
	if !c.Status.Aborted && c.pauseAt == allTheWay && c.ready(c.version) >= *c.Replicas {
		c.Status.StableRS = c.version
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

// advanceRoutedCanary sends a set traffic only once it has the pods for it.
func (c *controller) advanceRoutedCanary() {
	stable, replicas := c.Status.StableRS, *c.Replicas
	c.routed = min(c.routed, replicas)
	goingBack := c.Status.Aborted || c.version == stable
	if goingBack || c.preview != c.version {
		c.routed = min(c.routed, max(0, replicas-c.ready(stable)))
	} else if c.ready(c.version) >= c.canaryPods() && c.ready(stable) >= replicas-c.canaryPods() {
		c.routed = c.canaryPods()
	}
	if c.routed == 0 || c.preview == stable {
		c.moveServices()
	}
	c.Status.Weights = map[string]int32{c.preview: c.routed}
	c.Status.Weights[stable] += replicas - c.routed

	if !c.Status.Aborted {
		c.scale(c.version, max(c.canaryPods(), c.Status.Weights[c.version]))
	}
	switch {
	case c.Strategy.DynamicStableScale && c.Status.Aborted:
		// The setting is for clusters that cannot hold both sets whole, so the stable one has to wait for room.
		room := replicas + max(1, c.Strategy.MaxSurge.IntVal) - c.podsOfBoth()
		c.scale(stable, min(replicas, c.pods(stable)+max(0, room)))
	case c.Strategy.DynamicStableScale && !goingBack && c.preview == c.version:
		c.scale(stable, replicas-min(c.routed, c.canaryPods()))
	default:
		c.scale(stable, replicas)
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
		return (*c.Replicas*c.pauseAt + allTheWay - 1) / allTheWay
	}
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
	text := fmt.Sprintf("%d replicas of %s, stable %s, aborted %t, Services at %s and %s, pods", *c.Replicas, c.version, c.Status.StableRS, c.Status.Aborted, c.production, c.preview)
	for _, set := range c.sets {
		text += fmt.Sprintf(" %s=%d", set.Name, *set.Spec.Replicas)
	}
	return text
}
