package rollout_test

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

// steps are the percentages that a canary goes through.
var steps = []int32{20, 50, 75}

// router is the model controller's traffic in a routed canary. It sends weight percent
// to the preview Service, and the rest to the production Service.
type router struct {
	weight int32
	// canary is the version that the status records for that weight.
	canary string
	// pingPong makes the two Services swap roles on promotion. The idle one moves only for the next update.
	pingPong bool
}

// advanceRoutedCanary sends a set traffic only once it has the pods for it.
func (c *controller) advanceRoutedCanary() {
	stable := c.Status.StableRS
	if c.production != stable {
		c.finishPromotion()
	}
	c.shiftTraffic()
	if c.weight == 0 {
		c.moveCanary()
	}
	c.Status.Weights = map[string]int32{c.canary: c.weight}
	c.Status.Weights[stable] += allTheWay - c.weight

	if !c.Status.Aborted {
		c.scale(c.version, max(c.canaryPods(), c.share(c.weightOf(c.version))))
	}
	if c.Strategy.DynamicStableScale {
		c.scale(stable, c.share(allTheWay-min(c.weight, c.wantedWeight())))
	} else {
		c.scale(stable, *c.Replicas)
	}
}

func (c *controller) finishPromotion() {
	if c.pingPong {
		c.production, c.preview = c.preview, c.production
	} else {
		c.production = c.Status.StableRS
	}
	c.weight = 0
}

func (c *controller) shiftTraffic() {
	wanted := c.wantedWeight()
	stableIsReady := c.ready(c.Status.StableRS) >= c.share(allTheWay-wanted)
	canaryIsReady := c.ready(c.canary) >= c.share(wanted)
	switch {
	case !stableIsReady:
	case c.Status.Aborted:
		c.weight = min(c.weight, wanted)
	case canaryIsReady:
		c.weight = wanted
	}
}

// moveCanary points the weight and the preview Service at the template's set. They must carry no traffic.
func (c *controller) moveCanary() {
	c.canary = c.version
	updating := c.version != c.Status.StableRS
	switch {
	case c.pingPong && !updating:
	case c.pingPong || !c.Status.Aborted:
		c.preview = c.version
	default:
		c.preview = c.Status.StableRS
	}
}

func (c *controller) wantedWeight() int32 {
	switch {
	case c.version == c.Status.StableRS || c.version != c.canary:
		return 0
	case !c.Status.Aborted:
		return c.pauseAt
	case c.Strategy.DynamicStableScale:
		return c.stepBack()
	default:
		return 0
	}
}

// stepBack walks a dynamic abort down the steps, so that the cluster never holds both sets whole. It picks the
// highest step that needs fewer pods than the aborted set has. So the weight falls only as that set shrinks.
func (c *controller) stepBack() int32 {
	pods := max(c.ready(c.version), *c.Replicas-c.ready(c.Status.StableRS))
	for _, step := range slices.Backward(steps) {
		if c.share(step) < pods {
			return step
		}
	}
	return 0
}

// weightOf returns the weight that the status records for a canary.
func (c *controller) weightOf(version string) int32 {
	if version != c.canary {
		return 0
	}
	return c.weight
}

// getsRoutedTraffic goes by what the Services select, whatever the status says.
func (c *controller) getsRoutedTraffic(version string) bool {
	if c.Strategy.Type != rollout.RoutedCanary {
		return false
	}
	return (version == c.preview && c.weight > 0) || (version == c.production && c.weight < allTheWay)
}
