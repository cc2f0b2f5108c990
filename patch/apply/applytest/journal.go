package applytest

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// journal judges each write by the object as it was stored before and after it.
type journal struct {
	writes, changes, restarts []note
	// refusals has the refused writes that were not routine, until a later write changes their object.
	refusals map[objectPart][]note
	// answers has every error with which the server has answered a write or a dry run.
	answers []error
	// first has each object as it was first seen, so that a workload can be compared with the one that it replaces.
	first map[string]object
}

// objectPart keeps subresources apart, because a new status does not make up for a refused spec.
type objectPart struct{ object, subresource string }

func newJournal() journal {
	return journal{refusals: map[objectPart][]note{}, first: map[string]object{}}
}

// accepted adds a write that the server has not refused.
func (j *journal) accepted(name string, w write, before, after object) {
	if resourceVersion(before) == resourceVersion(after) {
		j.writes = append(j.writes, note{name, "needlessly written", requestedFields(w, before)})
		return
	}
	change := note{object: name}
	switch {
	case before == nil:
		change.verb = "created"
	case after == nil || (isAlive(before) && !isAlive(after)):
		change.verb = "deleted"
	default:
		change.verb, change.fields = "changed", changedFields(before, after)
	}
	j.writes = append(j.writes, change)
	j.changes = append(j.changes, change)
	delete(j.refusals, objectPart{name, w.subresource})
	j.checkPods(name, before, after)
}

// checkPods adds a restart if a change to an object replaces or stops running pods.
func (j *journal) checkPods(name string, before, after object) {
	if j.first[name] == nil {
		j.first[name] = before
	}
	hadPods := isAlive(before) && runsPods(before)
	if !isAlive(after) {
		keepsPods := after != nil && slices.Contains(after.GetFinalizers(), metav1.FinalizerOrphanDependents)
		if hadPods && !keepsPods {
			j.restarts = append(j.restarts, note{object: name, verb: "deleted with its pods"})
		}
		return
	}
	if hadPods && document(after).At("spec", "replicas").Is("0") {
		j.restarts = append(j.restarts, note{object: name, verb: "scaled to 0"})
	}
	// The first state counts too. The pods still have its template if the workload was replaced or was paused.
	kind := schema.TypeMeta{APIVersion: after.GetAPIVersion(), Kind: after.GetKind()}
	for _, earlier := range []object{before, j.first[name]} {
		if earlier != nil && podtemplate.Restarts(kind, document(earlier), document(after)) {
			fields := slices.DeleteFunc(changedFields(earlier, after), func(field string) bool {
				return !strings.HasPrefix(field, "spec.template.")
			})
			j.restarts = append(j.restarts, note{name, "changed", fields})
		}
	}
}

// runsPods reports whether an object is a running Pod, or would have some in a real cluster.
func runsPods(obj object) bool {
	doc := document(obj)
	switch kindOf(obj) {
	case "Pod":
		phase := doc.At("status", "phase").Text()
		return phase != "Succeeded" && phase != "Failed"
	case "Job.batch":
		return !isFinished(doc) && !doc.At("spec", "suspend").Is("true")
	case "DaemonSet.apps":
		return true
	case "Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps", "ReplicationController", "Rollout.argoproj.io":
		return !doc.At("spec", "replicas").Is("0")
	default:
		return false
	}
}

// isAlive reports whether an object exists and is not being deleted.
func isAlive(obj object) bool { return obj != nil && obj.GetDeletionTimestamp() == nil }

func resourceVersion(obj object) string {
	if obj == nil {
		return ""
	}
	return obj.GetResourceVersion()
}
