package podtemplate

import (
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// ArgoGroup is the API group of Argo Rollouts.
const ArgoGroup = "argoproj.io"

// Workload says how a kind uses its pod template.
type Workload struct {
	group, kind string
	template    []string
	// replacesPods is true where a change to the template replaces the running pods.
	replacesPods bool
	// CarriesDeploymentHash is true where the pods may be labelled by the Deployment controller's algorithm.
	CarriesDeploymentHash bool
}

var inSpec = []string{"spec", "template"}

var workloads = []Workload{
	{group: "", kind: "PodTemplate", template: []string{"template"}},
	{group: "", kind: "ReplicationController", template: inSpec},
	{group: "apps", kind: "ReplicaSet", template: inSpec, CarriesDeploymentHash: true},
	{group: "apps", kind: "Deployment", template: inSpec, replacesPods: true, CarriesDeploymentHash: true},
	{group: "apps", kind: "DaemonSet", template: inSpec, replacesPods: true},
	{group: "apps", kind: "StatefulSet", template: inSpec, replacesPods: true},
	{group: "batch", kind: "Job", template: inSpec},
	{group: "batch", kind: "CronJob", template: []string{"spec", "jobTemplate", "spec", "template"}},
	{group: ArgoGroup, kind: "Rollout", template: inSpec, replacesPods: true, CarriesDeploymentHash: true},
}

// WorkloadOf looks up an object's kind. One without an apiVersion goes by its kind alone.
func WorkloadOf(object jsondoc.Node) (_ Workload, found bool) {
	return workloadNamed(schema.TypeMeta{APIVersion: object.Get("apiVersion").Text(), Kind: object.Get("kind").Text()})
}

func workloadNamed(meta schema.TypeMeta) (_ Workload, found bool) {
	for _, w := range workloads {
		groupFits := w.group == meta.Group() || meta.APIVersion == ""
		if w.kind == meta.Kind && groupFits {
			return w, true
		}
	}
	return Workload{template: inSpec}, false
}

// In returns an object's pod template, or the zero Node. For an unknown kind it looks in spec.template.
func In(object jsondoc.Node) jsondoc.Node {
	w, _ := WorkloadOf(object)
	return object.At(w.template...)
}
