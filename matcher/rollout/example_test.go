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
