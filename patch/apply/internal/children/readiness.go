package children

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// Health says whether a child does its job. The zero Health is that of a ready one.
type Health struct {
	// Reason says why it is not ready. It holds nothing that varies while the cause stays the same.
	Reason string
	// Failed is true if waiting will not help.
	Failed bool
}

// healthRules has the kinds that have no Ready condition, or need more than that.
var healthRules = map[kinds.Kind]func(object jsondoc.Node) Health{
	kinds.Deployment:  deploymentHealth,
	kinds.StatefulSet: replicasHealth,
	kinds.DaemonSet:   daemonSetHealth,
	kinds.Job:         jobHealth,
	kinds.Pod:         podHealth,
	kinds.CRD: func(crd jsondoc.Node) Health {
		return unless(isTrue(condition(crd, "Established")), "not established")
	},
}

// HealthOf judges a stored object, typed or unstructured.
func HealthOf(kind kinds.Kind, obj metav1.Object) Health {
	if obj.GetDeletionTimestamp() != nil {
		return Health{Reason: "being deleted"}
	}
	judged := essentials(obj)
	if judged == nil {
		return Health{}
	}
	arena := jsondoc.NewArena()
	defer arena.Release()
	object, err := encode.Parse(arena, judged, encode.Object)
	if err != nil {
		return Health{Reason: "its status cannot be read"}
	}
	if rule := healthRules[kind]; rule != nil {
		return rule(object)
	}
	return conditionHealth(object)
}

func conditionHealth(object jsondoc.Node) Health {
	ready := condition(object, "Ready")
	if !ready.Exists() {
		return Health{}
	}
	observed := ready.Get("observedGeneration").Or(object.At("status", "observedGeneration"))
	if number(observed, 0) > 0 && isBehind(object, observed) {
		return unobserved
	}
	return unless(isTrue(ready), reasonOf(ready, "not ready"))
}

var unobserved = Health{Reason: "its latest change is not observed yet"}

func deploymentHealth(deployment jsondoc.Node) Health {
	health, progress := replicasHealth(deployment), condition(deployment, "Progressing")
	switch {
	case health == unobserved: // so its conditions are about an older spec
		return health
	case progress.Get("reason").Is(`"ProgressDeadlineExceeded"`):
		return Health{Reason: "ProgressDeadlineExceeded", Failed: true}
	default:
		return unless(health == Health{}, reasonOf(condition(deployment, "ReplicaFailure"), health.Reason))
	}
}

func replicasHealth(workload jsondoc.Node) Health {
	return podsHealth(workload, number(workload.At("spec", "replicas"), 1), "replicas", "updatedReplicas", "availableReplicas")
}

// daemonSetHealth leaves out misscheduled pods, since one on a node that was tainted later stays there for good.
func daemonSetHealth(set jsondoc.Node) Health {
	wanted := number(set.At("status", "desiredNumberScheduled"), 0)
	return podsHealth(set, wanted, "currentNumberScheduled", "updatedNumberScheduled", "numberAvailable")
}

// podsHealth requires that each of these counts in a workload's status be the wanted one.
func podsHealth(workload jsondoc.Node, wanted int64, counts ...string) Health {
	if isBehind(workload, workload.At("status", "observedGeneration")) {
		return unobserved
	}
	for _, count := range counts {
		if number(workload.At("status", count), 0) != wanted {
			return Health{Reason: "waiting for its pods"}
		}
	}
	return Health{}
}

func jobHealth(job jsondoc.Node) Health {
	if failed := condition(job, "Failed"); isTrue(failed) {
		return Health{Reason: reasonOf(failed, "failed"), Failed: true}
	}
	return unless(isTrue(condition(job, "Complete")), "not complete")
}

func podHealth(pod jsondoc.Node) Health {
	phase, ready := pod.At("status", "phase"), condition(pod, "Ready")
	if phase.Is(`"Failed"`) {
		return Health{Reason: reasonOf(pod.Get("status"), "failed"), Failed: true}
	}
	return unless(phase.Is(`"Succeeded"`) || isTrue(ready), reasonOf(ready, "not ready"))
}

func unless(ready bool, reason string) Health {
	if ready {
		return Health{}
	}
	return Health{Reason: reason}
}
