package rollout_test

import (
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

func Example() {
	// An upgrade of the hash left two sets with one template, and both run.
	r := newRollout("web:1.0")
	r.Status = rollout.Status{CurrentPodHash: "97c5b565", StableRS: "97c5b565"}
	sets := []*appsv1.ReplicaSet{oldSet("5f7d6dc49", "web:1.0", 1), oldSet("97c5b565", "web:1.0", 2)}

	match := rollout.FindNewReplicaSet(r, sets)
	fmt.Println(match.ReplicaSet.Name, match.By)

	plan, err := rollout.PlanScaleDown(r, sets, noon)
	if err != nil {
		log.Fatal(err)
	}
	for _, action := range plan.Actions {
		fmt.Printf("%s %s: %s\n", action.Verb, action.ReplicaSet.Name, action.Reason)
	}
	// Output:
	// web-97c5b565 legacy-hash
	// set-deadline web-5f7d6dc49: it is old, and runs for 30s more
}

func ExampleFromDeployment() {
	deployment := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: *newRollout("web:1.0").Template}}
	deployment.Name, deployment.UID = "web", "1234"
	var sets []*appsv1.ReplicaSet // those in the Deployment's namespace

	r := rollout.FromDeployment(deployment, sets)
	fmt.Println("needs a new set:", rollout.FindNewReplicaSet(r, sets).ReplicaSet == nil)
	// Output: needs a new set: true
}

func ExampleOrphans() {
	r, left := newRollout("web:1.0"), oldSet("97c5b565", "web:1.0", 1)
	left.OwnerReferences = nil // as after kubectl delete --cascade=orphan
	sets := []*appsv1.ReplicaSet{left}
	fmt.Println(rollout.FindNewReplicaSet(r, sets).By)

	adopted := rollout.Orphans(r, sets) // write their owner references
	fmt.Println(rollout.FindNewReplicaSet(r, append(sets, adopted...)).By)
	// Output:
	// none
	// legacy-hash
}

func ExampleAction_Patch() {
	set := oldSet("97c5b565", "web:1.0", 1)
	set.UID, set.ResourceVersion = "5678", "42"
	action := rollout.Action{ReplicaSet: set, Verb: rollout.Scale, Replicas: 0} // from PlanScaleDown
	fmt.Println(string(action.Patch()))
	// Output: {"metadata":{"resourceVersion":"42","uid":"5678"},"spec":{"replicas":0}}
}
