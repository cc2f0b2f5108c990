package children

import (
	"time"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// firstStatus is how long a controller may take to give a new object its first status.
const firstStatus = 30 * time.Second

// conventionalHealth judges any kind without a rule of its own, by the conditions that controllers commonly use.
func conventionalHealth(child Stored, object jsondoc.Node) Health {
	if child.Schema != nil && !hasStatus(child.Object, object) {
		return healthWithoutStatus(child)
	}
	deciding := condition(object, "Ready").Or(condition(object, "Available")).Or(condition(object, "Programmed"))
	stalled, reconciling := condition(object, "Stalled"), condition(object, "Reconciling")
	switch {
	case isKnownStale(object, object.Get("status")) || isKnownStale(object, deciding):
		return unobserved
	case isTrue(stalled):
		return Health{Reason: reasonOf(stalled, "stalled"), Failed: true}
	case deciding.Exists():
		return unless(isTrue(deciding), reasonOf(deciding, "not ready"))
	default:
		return unless(!isTrue(reconciling), reasonOf(reconciling, "reconciling"))
	}
}

// isKnownStale reports whether a status or a condition is about an older spec. An observedGeneration
// of 0 says nothing, since that is what a controller which does not set one leaves there.
func isKnownStale(object, part jsondoc.Node) bool {
	observed := part.Get("observedGeneration")
	return number(observed, 0) != 0 && isStale(object, observed)
}

// healthWithoutStatus cannot know whether the kind has a controller that is slow, or none. So the owner
// does not wait long, but what worked before the child came stays until the child has said anything.
func healthWithoutStatus(child Stored) Health {
	if child.Schema.LacksConditions {
		return Health{}
	}
	health := Health{Spares: OlderServing}
	if child.Now.Sub(child.Object.GetCreationTimestamp().Time) < firstStatus {
		health.Reason = "it has no status yet"
	}
	return health
}
