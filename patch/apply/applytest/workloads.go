package applytest

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// This file says what the workload controllers, the kubelet and a storage driver would write if all went well.

// fieldManager is the name under which the played controllers write.
const fieldManager = "applytest"

// status is the content of an object's status.
type status = map[string]any

func kindOf(obj object) string { return obj.GroupVersionKind().GroupKind().String() }

// nextStatuses returns nothing if an object's status is to stay. Otherwise the first that the server accepts is right.
func nextStatuses(obj object) []status {
	if !isAlive(obj) {
		return nil
	}
	doc := document(obj)
	if next := workloadStatus(obj, doc); next != nil {
		if number(doc.At("status", "observedGeneration")) == obj.GetGeneration() {
			return nil
		}
		next["observedGeneration"] = obj.GetGeneration()
		return []status{next}
	}
	// The other kinds do not say which generation their status is for, so it stays if someone else has written it.
	if isStatusSetByOthers(obj) {
		return nil
	}
	current, _ := doc.Get("status").Value().(status)
	switch kindOf(obj) {
	case "Job.batch":
		return jobStatuses(obj, doc)
	case "Pod":
		if current["phase"] == "Pending" {
			return []status{merged(current, podStatus(obj, doc))}
		}
	case "PersistentVolumeClaim":
		requests := doc.At("spec", "resources", "requests")
		if !requests.Equal(doc.At("status", "capacity")) {
			modes := doc.At("spec", "accessModes")
			return []status{{"phase": "Bound", "capacity": requests.Value(), "accessModes": modes.Value()}}
		}
	}
	return nil
}

func isStatusSetByOthers(obj object) bool {
	return slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "status" && entry.Manager != fieldManager
	})
}

// workloadStatus returns the status of a workload whose pods are all updated and available, or nil for another kind.
func workloadStatus(obj object, doc jsondoc.Node) status {
	n := number(doc.At("spec", "replicas"))
	pods := status{"replicas": n, "readyReplicas": n, "availableReplicas": n}
	switch kindOf(obj) {
	case "ReplicaSet.apps", "ReplicationController":
		return merged(pods, status{"fullyLabeledReplicas": n})
	case "Deployment.apps":
		return merged(pods, status{"updatedReplicas": n, "conditions": []any{
			condition(obj, "Available", "MinimumReplicasAvailable"),
			condition(obj, "Progressing", "NewReplicaSetAvailable"),
		}})
	case "StatefulSet.apps":
		revision := fmt.Sprintf("%s-%08x", obj.GetName(), crc32.ChecksumIEEE(doc.At("spec", "template").Raw()))
		return merged(pods, status{
			"currentReplicas": n, "updatedReplicas": n, "currentRevision": revision, "updateRevision": revision,
		})
	case "DaemonSet.apps":
		const nodes = int64(1)
		return status{
			"desiredNumberScheduled": nodes, "currentNumberScheduled": nodes, "updatedNumberScheduled": nodes,
			"numberReady": nodes, "numberAvailable": nodes,
		}
	default:
		return nil
	}
}

func jobStatuses(job object, doc jsondoc.Node) []status {
	isSuspended := doc.At("spec", "suspend").Is("true")
	switch {
	case isFinished(doc) || (isSuspended && hasCondition(doc, "Suspended")):
		return nil
	case isSuspended:
		return []status{{"conditions": []any{condition(job, "Suspended", "JobSuspended")}}}
	}
	succeeded := max(1, number(doc.At("spec", "completions")))
	done := status{"startTime": created(job), "completionTime": created(job), "succeeded": succeeded}
	complete := condition(job, "Complete", "CompletionsReached")
	// Newer servers require the first of these conditions, and Kubernetes 1.30 refuses it.
	return []status{
		merged(done, status{"conditions": []any{condition(job, "SuccessCriteriaMet", "CompletionsReached"), complete}}),
		merged(done, status{"conditions": []any{complete}}),
	}
}

func isFinished(job jsondoc.Node) bool {
	return hasCondition(job, "Complete") || hasCondition(job, "Failed")
}

func podStatus(pod object, doc jsondoc.Node) status {
	var conditions, containers []any
	for _, name := range []string{"PodScheduled", "Initialized", "ContainersReady", "Ready"} {
		conditions = append(conditions, condition(pod, name, ""))
	}
	for container := range doc.At("spec", "containers").Children {
		containers = append(containers, status{
			"name": container.Get("name").Text(), "image": container.Get("image").Text(),
			"ready": true, "started": true, "state": status{"running": status{"startedAt": created(pod)}},
		})
	}
	return status{"phase": "Running", "conditions": conditions, "containerStatuses": containers}
}

// withVolume returns a copy of a claim that names a volume, as a bound one does. It returns nil if none is needed.
func withVolume(obj object) object {
	if kindOf(obj) != "PersistentVolumeClaim" || !isAlive(obj) || isStatusSetByOthers(obj) {
		return nil
	}
	if document(obj).At("spec", "volumeName").Exists() {
		return nil
	}
	bound := obj.DeepCopy()
	_ = unstructured.SetNestedField(bound.Object, "pvc-"+string(obj.GetUID()), "spec", "volumeName") // it has a spec
	return bound
}

// claimsOf returns the claims that a StatefulSet's pods would use.
func claimsOf(set object) []object {
	if kindOf(set) != "StatefulSet.apps" {
		return nil
	}
	spec := document(set).Get("spec")
	selector, _, _ := unstructured.NestedStringMap(set.Object, "spec", "selector", "matchLabels")
	var claims []object
	for template := range spec.Get("volumeClaimTemplates").Children {
		for i := range number(spec.Get("replicas")) {
			claim := &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "v1", "kind": "PersistentVolumeClaim", "spec": template.Get("spec").Value(),
				"metadata": template.Get("metadata").Or(jsondoc.EmptyObject).Value(),
			}}
			ordinal := number(spec.At("ordinals", "start")) + i
			claim.SetName(fmt.Sprintf("%s-%s-%d", claim.GetName(), set.GetName(), ordinal))
			claim.SetNamespace(set.GetNamespace())
			claim.SetLabels(labels.Merge(claim.GetLabels(), selector))
			claims = append(claims, claim)
		}
	}
	return claims
}

func condition(obj object, name, reason string) status {
	return status{"type": name, "status": "True", "reason": reason, "lastTransitionTime": created(obj)}
}

func hasCondition(doc jsondoc.Node, name string) bool {
	return doc.At("status", "conditions").Any(func(c jsondoc.Node) bool {
		return c.Get("type").Text() == name && c.Get("status").Text() == "True"
	})
}

// created is the time of everything that happens to an object, so that these rules need no clock.
func created(obj object) string { return obj.GetCreationTimestamp().UTC().Format(time.RFC3339) }

// number returns 0 for a value that is missing.
func number(value jsondoc.Node) int64 {
	n, _ := value.Value().(int64)
	return n
}

func merged(base, more status) status {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}
