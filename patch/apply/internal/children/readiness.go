package children

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// Health answers three questions about a child: whether its call says that it is ready, whether
// its owner is Ready, and what must not be pruned meanwhile.
// The zero Health is that of a child that works.
type Health struct {
	// Reason says why the child is not ready. It holds nothing that varies while the cause stays the same.
	Reason string
	// Failed is true if waiting will not help.
	Failed bool
	// OnHold is true if the child is not ready because the operator wants it so. Its owner is Ready all the same.
	OnHold bool
	// Spares says what must stay even if the owner is Ready.
	Spares Spares
}

// Stored is a named child as the server holds it.
type Stored struct {
	Kind kinds.Kind
	// Object and Desired may be typed or unstructured.
	Object, Desired metav1.Object
	// Schema describes a custom kind, and is nil for a built-in one.
	Schema *schema.Root
	Now    time.Time
}

// healthRules has the kinds that have no Ready condition, or need more than that.
var healthRules = map[kinds.Kind]func(child Stored, object jsondoc.Node) Health{
	kinds.Deployment:            deploymentHealth,
	kinds.StatefulSet:           statefulSetHealth,
	kinds.DaemonSet:             daemonSetHealth,
	kinds.ReplicaSet:            replicaSetHealth,
	kinds.ReplicationController: replicaSetHealth,
	kinds.Job:                   jobHealth,
	kinds.CronJob:               cronJobHealth,
	kinds.Pod:                   podHealth,
	kinds.Claim:                 claimHealth,
	kinds.Service:               balancerHealth,
	kinds.Ingress:               balancerHealth,
	kinds.CRD:                   needing("Established", "not established"),
	kinds.APIService:            needing("Available", "not available"),
}

// HealthOf judges a child.
func HealthOf(child Stored) Health {
	if child.Object.GetDeletionTimestamp() != nil {
		return Health{Reason: "being deleted"}
	}
	rule := healthRules[child.Kind]
	if rule == nil {
		rule = conventionalHealth
	}
	var health Health
	if ok := read(child.Object, func(object jsondoc.Node) { health = rule(child, object) }); !ok {
		return Health{Reason: "its status cannot be read"}
	}
	return health
}

var unobserved = Health{Reason: "its latest change is not observed yet"}

func deploymentHealth(_ Stored, deployment jsondoc.Node) Health {
	health := podsHealth(deployment, wantedReplicas(deployment), "replicas", "updatedReplicas", "availableReplicas")
	switch {
	case health == unobserved: // so its conditions are about an older spec
		return health
	case condition(deployment, "Progressing").Get("reason").Is(`"ProgressDeadlineExceeded"`):
		return Health{Reason: "ProgressDeadlineExceeded", Failed: true}
	default:
		return unless(health == Health{}, reasonOf(condition(deployment, "ReplicaFailure"), health.Reason))
	}
}

func replicaSetHealth(_ Stored, set jsondoc.Node) Health {
	return podsHealth(set, wantedReplicas(set), "replicas", "availableReplicas")
}

func statefulSetHealth(_ Stored, set jsondoc.Node) Health {
	return updateHealth(set, wantedReplicas(set), "updatedReplicas", "replicas", "availableReplicas")
}

// daemonSetHealth leaves out misscheduled pods, since one on a node that was tainted later stays there for good.
func daemonSetHealth(_ Stored, set jsondoc.Node) Health {
	wanted := number(set.At("status", "desiredNumberScheduled"), 0)
	return updateHealth(set, wanted, "updatedNumberScheduled", "currentNumberScheduled", "numberAvailable")
}

// updateHealth is podsHealth for a workload that may have the strategy OnDelete. Its old pods then stay until
// someone deletes them, which must not prevent the owner from being Ready. But they still mount the old configuration.
func updateHealth(workload jsondoc.Node, wanted int64, updated string, counts ...string) Health {
	available, update := podsHealth(workload, wanted, counts...), podsHealth(workload, wanted, updated)
	isOnDelete := workload.At("spec", "updateStrategy", "type").Is(`"OnDelete"`)
	switch {
	case !isOnDelete || update == Health{}:
		return cmp.Or(available, update)
	case available == Health{}:
		return Health{Reason: "its old pods wait to be deleted", OnHold: true, Spares: All}
	default:
		return Health{Reason: available.Reason, Spares: All}
	}
}

func wantedReplicas(workload jsondoc.Node) int64 { return number(workload.At("spec", "replicas"), 1) }

// podsHealth requires that each of these counts in a workload's status be the wanted one.
func podsHealth(workload jsondoc.Node, wanted int64, counts ...string) Health {
	if isStale(workload, workload.At("status", "observedGeneration")) {
		return unobserved
	}
	for _, count := range counts {
		if number(workload.At("status", count), 0) != wanted {
			return Health{Reason: "waiting for its pods"}
		}
	}
	return Health{}
}

func jobHealth(child Stored, job jsondoc.Node) Health {
	switch failed := condition(job, "Failed"); {
	case isTrue(failed):
		return Health{Reason: reasonOf(failed, "failed"), Failed: true}
	case isTrue(condition(job, "Complete")):
		return Health{}
	case isSuspended(job) && asksToSuspend(child.Desired): // a standby Job, unlike one that waits in a queue
		return Health{Reason: "suspended", OnHold: true, Spares: OlderServing}
	default:
		return Health{Reason: "not complete"}
	}
}

func isSuspended(job jsondoc.Node) bool { return job.At("spec", "suspend").Is("true") }

func asksToSuspend(desired metav1.Object) (asks bool) {
	read(desired, func(job jsondoc.Node) { asks = isSuspended(job) })
	return asks
}

// cronJobHealth spares what the pods of a running Job may still mount.
func cronJobHealth(_ Stored, cronJob jsondoc.Node) Health {
	if cronJob.At("status", "active").Len() > 0 {
		return Health{Spares: UsedByPods}
	}
	return Health{}
}

func podHealth(_ Stored, pod jsondoc.Node) Health {
	phase, ready := pod.At("status", "phase"), condition(pod, "Ready")
	if phase.Is(`"Failed"`) {
		return Health{Reason: reasonOf(pod.Get("status"), "failed"), Failed: true}
	}
	return unless(phase.Is(`"Succeeded"`) || isTrue(ready), reasonOf(ready, "not ready"))
}

// claimHealth does not wait for a volume, since many classes bind a claim only once a pod uses it.
func claimHealth(_ Stored, claim jsondoc.Node) Health {
	if claim.At("status", "phase").Is(`"Lost"`) {
		return Health{Reason: "Lost", Failed: true}
	}
	return Health{}
}

// balancerHealth does not wait for an address, since a cluster may have nothing that gives one.
func balancerHealth(child Stored, object jsondoc.Node) Health {
	needsAddress := child.Kind == kinds.Ingress || object.At("spec", "type").Is(`"LoadBalancer"`)
	if needsAddress && !hasAddress(object) {
		return Health{Spares: Addressed}
	}
	return Health{}
}

func needing(conditionType, otherwise string) func(Stored, jsondoc.Node) Health {
	return func(_ Stored, object jsondoc.Node) Health {
		return unless(isTrue(condition(object, conditionType)), otherwise)
	}
}

func unless(ready bool, reason string) Health {
	if ready {
		return Health{}
	}
	return Health{Reason: reason}
}
