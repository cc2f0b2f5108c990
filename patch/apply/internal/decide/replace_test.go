package decide

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// replacing checks why the object stays, or else how it is deleted.
func replacing(want string, options ...*compare.Option) step {
	return func(w *world) {
		plan, s := w.successor()
		if err := plan.CheckReplaceable(w.stored, s, options); err != nil {
			require.ErrorContains(w, err, want)
		} else {
			require.Equal(w, want, fmt.Sprint(s.Propagation(), " restarts=", s.RestartsPods(jsondoc.Node{})))
		}
	}
}

func status(members string) step {
	return func(w *world) { w.stored = w.edited(w.stored, "{metadata: {generation: 2}, status: {"+members+"}}") }
}

var (
	orphans  = replacing("Orphan restarts=false")
	newImage = desire("{spec: {template: {spec: {containers: [{name: app, image: 'app:2'}]}}}}")
	narrowed = desire("{spec: {selector: {matchLabels: {b: b}}}}")
)

func TestWhatMayBeReplaced(t *testing.T) {
	unselected := replacing("may not select its pods")
	updated := status("observedGeneration: 2, replicas: 1, updatedReplicas: 1")
	play(t, aSet,
		story("a set keeps its pods", created, grown, orphans),
		story("and then updates them", created, grown, newImage, replacing("Orphan restarts=true")),
		story("anyone may keep it", created, writes("admin", "{metadata: {annotations: {objectmatcher/keep: 'true'}}}"), replacing("objectmatcher/keep")),
		story("it is someone else's too", created, writes("other", "{metadata: {ownerReferences: [{kind: A, name: a, uid: a}]}}"), replacing("another owner")),
		story("pods cannot change their subdomain", created, desire("{spec: {serviceName: b}}"), replacing("another serviceName")),
		story("nor their volumes", created, claimTemplate("disk", ""), replacing("other claim templates")),
		story("they have the template's labels", created, updated, narrowed, orphans),
		story("equal revisions do not show that", created, updated, status("updatedReplicas: 0"), narrowed, unselected),
		story("nor does a count that lacks a pod", created, updated, writes("hpa", "{spec: {replicas: 2}}"), narrowed, unselected),
		story("nor a set that has yet to adopt its pods", created, narrowed, unselected),
		story("they lack a label that is new", created, updated, desire("{spec: {selector: {matchLabels: {c: c}}}}"), unselected),
		story("in an update they may have an older template's", created, status("currentRevision: a, updateRevision: b"), narrowed, unselected),
		story("which may be about to start", created, updated, status("observedGeneration: 1"), narrowed, unselected),
		story("the old selector still fits then", created, status("currentRevision: a, updateRevision: b"), grown, orphans),
	)
	play(t, aService,
		story("its own address is free once it is gone", desire("{spec: {clusterIP: 10.0.0.1}}"), created, replacing("Background restarts=false")),
		story("another may not be", created, desire("{spec: {clusterIP: 10.0.0.1}}"), replacing("10.0.0.1 is free")),
	)
	play(t, "{apiVersion: v1, kind: PersistentVolumeClaim}", story("data is never deleted", created, replacing("data would go")))
	fromLive := &compare.Option{Name: compare.FromLive}
	play(t, "{apiVersion: v1, kind: Secret}",
		story("a Secret may be replaced", created, replacing("Background restarts=false")),
		story("but not one that is made from itself", created, replacing("a FromLive value", fromLive)),
	)
	play(t, aService, story("another kind may", created, replacing("Background restarts=false", fromLive)))
	play(t, "{apiVersion: v1, kind: Pod}", story("a Pod starts again", created, replacing("Background restarts=true")))
}

func TestATrialCreateAsksForNoPortThatTheOldServiceHolds(t *testing.T) {
	old := jsondoc.MustParse([]byte(`{"spec":{"healthCheckNodePort":3,"ports":[{"nodePort":1}]}}`))
	next := jsondoc.MustParse([]byte(`{"spec":{"healthCheckNodePort":3,"ports":[{"nodePort":1},{"nodePort":2}]}}`))
	require.JSONEq(t, `{"spec":{"ports":[{},{"nodePort":2}]}}`, string(WithoutNodePortsOf(old, next).Raw()))
}

func TestWhichOtherWorkloadsKeepTheirPods(t *testing.T) {
	of := func(kind string) string {
		return "{apiVersion: apps/v1, kind: " + kind + ", spec: {selector: {matchLabels: {a: a}}, " + podTemplate + "}}"
	}
	running, restarts := status("replicas: 2, updatedReplicas: 2, observedGeneration: 2"), replacing("Background restarts=true")
	play(t, of("Deployment"),
		story("the new selector selects them all", created, running, narrowed, orphans),
		story("it would leave them behind", created, running, desire("{spec: {selector: {matchLabels: {c: c}}}}"), restarts),
		story("some run an older template", created, status("replicas: 2, updatedReplicas: 1"), narrowed, restarts),
		story("a paused one would start no others", created, running, writes("admin", "{spec: {paused: true}}"), narrowed, orphans,
			desire("{spec: {selector: {matchLabels: {c: c}}}}"), replacing("it is paused")),
		story("there are none, and perhaps no collector", created, narrowed, replacing("Background restarts=false")),
	)
	play(t, of("DaemonSet"), story("a DaemonSet would not update them", created, status("currentNumberScheduled: 2"), narrowed, restarts))
	play(t, of("ReplicaSet"), story("nor would a ReplicaSet", created, running, narrowed, restarts))
}

func TestWhenACanaryIsHeld(t *testing.T) {
	heldAt := func(want int32) step {
		return func(w *world) {
			_, s := w.successor()
			require.Equal(w, want, s.HeldPartition())
		}
	}
	partition := writes("admin", "{spec: {replicas: 3, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 2}}}}")
	underWay := status("observedGeneration: 2, currentRevision: a, updateRevision: b, replicas: 3, updatedReplicas: 1")
	play(t, aSet,
		story("a partition alone holds nothing", created, partition, status("observedGeneration: 2"), grown, heldAt(0)),
		story("this call starts a rollout", created, partition, grown, newImage, heldAt(2)),
		story("a default that is spelled out starts none", created, partition, desire("{spec: {template: {spec: {dnsPolicy: ClusterFirst}}}}"), heldAt(0)),
		story("one may be about to start", created, partition, status("observedGeneration: 1"), grown, heldAt(2)),
		story("no controller has ever looked", created, partition, status(""), grown, heldAt(0)),
		story("one is under way", created, partition, underWay, grown, heldAt(2)),
		story("every replica is updated", created, partition, underWay, status("updatedReplicas: 3"), grown, heldAt(0)),
		story("desired ends the hold", created, partition, underWay, desire("{spec: {updateStrategy: {rollingUpdate: {partition: 0}}}}"), heldAt(0)),
		story("OnDelete goes ahead", created, partition, underWay, desire("{spec: {updateStrategy: {type: OnDelete}}}"), heldAt(0)),
		story("so does a rollout that is merely stuck", created, underWay, grown, heldAt(0)),
	)
}

func TestAnObjectWhoseOwnerIsGoneIsNotReplaced(t *testing.T) {
	w := newWorld(t, aSet)
	for _, step := range []step{desire("{metadata: {ownerReferences: [{kind: A, name: a, uid: a}]}}"), created, writes("collector", "{metadata: {ownerReferences: null}}")} {
		step(w)
	}
	plan, s := w.successor()
	require.NoError(t, plan.OwnerIs(&metav1.ObjectMeta{UID: "another"}, nil))
	require.ErrorContains(t, plan.CheckReplaceable(w.stored, s, nil), "its owner is gone")
}

func TestWhichPodsMustBeGoneFirst(t *testing.T) {
	waits, doesNotWait := replacing("Foreground restarts=true"), replacing("Background restarts=false")
	play(t, "{apiVersion: batch/v1, kind: Job, spec: {"+podTemplate+"}}",
		story("two migrations must not run at once", created, status("active: 1"), newImage, waits),
		story("a pod that is stopping still runs", created, status("terminating: 1"), newImage,
			replacing("Foreground restarts=false")),
		story("one that has finished does not", created, status("succeeded: 1, terminating: 0"), newImage, doesNotWait),
	)
	running := status("replicas: 2, updatedReplicas: 2, observedGeneration: 2")
	unselected := desire("{spec: {selector: {matchLabels: {c: c}}}}")
	play(t, "{apiVersion: apps/v1, kind: Deployment, spec: {strategy: {type: Recreate}, "+podTemplate+"}}",
		story("the strategy forbids two versions at once", created, running, unselected, waits),
		story("pods that are adopted are the successor's to replace", created, running, narrowed, orphans),
		story("there are none, and perhaps no collector", created, unselected, doesNotWait),
	)
}
