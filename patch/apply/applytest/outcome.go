package applytest

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Outcome is what a reconciler did until it settled. Each list has one entry for each object, such as
// "Deployment shop/web: changed (spec.replicas)". An entry names fields, and never shows their values.
type Outcome struct {
	// Writes has the requests that write, except for events and dry runs. For a write that changed nothing,
	// it names the fields in which the request differs from what is stored.
	Writes []string
	// Changes has the writes that changed something.
	Changes []string
	// Restarts has the workloads whose pod template changed, by the rule of patch.PatchResult.RestartsPods, and those
	// whose running pods went because they were deleted or scaled to 0. A Pod counts as a workload. By that rule, a
	// new template restarts nothing under OnDelete, while paused, or behind a partition that covers all pods.
	Restarts []string
	// Errors says why the other lists may be empty although the reconciler has not done its work. It has the refused
	// writes that no later write made up for, a reconcile.TerminalError, and an owner that the server has no trace of.
	Errors []string
}

// outcome sums up a call of Settle, from its last reconcile or the failure that ended it. It shows no refused value.
func (c *cluster) outcome(owner client.ObjectKey, last attempt, failure error) (Outcome, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	j := &c.journal
	outcome := Outcome{entries(j.writes), entries(j.changes), entries(j.restarts), j.standingRefusals()}
	if err := cmp.Or(failure, c.err); err != nil {
		return outcome, errors.New(j.withoutValues(err.Error()))
	}
	if last.err != nil {
		outcome.Errors = append(outcome.Errors, j.withoutValues(last.err.Error()))
	}
	if !c.hasOwner && len(j.changes) == 0 {
		outcome.Errors = append(outcome.Errors, "the server has no object named "+displayName(owner))
	}
	return outcome, nil
}

// note is one thing that happened to an object.
type note struct {
	// object is a kind and a name, and verb says what happened, as in "created".
	object, verb string
	fields       []string
}

// entries merges the notes on each object into one line.
func entries(notes []note) []string {
	type topic struct{ object, verb string }
	verbs, fields := map[string][]string{}, map[topic][]string{}
	for _, n := range notes {
		if !slices.Contains(verbs[n.object], n.verb) {
			verbs[n.object] = append(verbs[n.object], n.verb)
		}
		fields[topic{n.object, n.verb}] = append(fields[topic{n.object, n.verb}], n.fields...)
	}
	var lines []string
	for object := range verbs {
		var parts []string
		for _, verb := range verbs[object] {
			names := sets.List(sets.New(fields[topic{object, verb}]...))
			if len(names) > 0 {
				verb += " (" + strings.Join(names, ", ") + ")"
			}
			parts = append(parts, verb)
		}
		lines = append(lines, object+": "+strings.Join(parts, "; "))
	}
	slices.Sort(lines)
	return lines
}

// displayName writes a key as kubectl does, without a slash if it has no namespace.
func displayName(key client.ObjectKey) string { return strings.Trim(key.String(), "/") }
