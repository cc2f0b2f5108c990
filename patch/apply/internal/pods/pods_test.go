package pods

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// rolling returns a set of three whose rollout from "current" to "new" has stalled, after an edit.
func rolling(t *testing.T, edit string) *appsv1.StatefulSet {
	const base = `{metadata: {name: db, uid: set, generation: 2}, spec: {replicas: 3}, status: {observedGeneration: 2,
		replicas: 3, readyReplicas: 2, updatedReplicas: 1, currentRevision: current, updateRevision: new}}`
	set := new(appsv1.StatefulSet)
	require.NoError(t, yaml.UnmarshalStrict([]byte(base), set))
	require.NoError(t, yaml.UnmarshalStrict([]byte(edit), set))
	return set
}

var states = map[string]string{
	"ready":        "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}",
	"warming":      "status: {phase: Running, containerStatuses: [{state: {running: {}}}]}",
	"pending":      "status: {phase: Pending}",
	"initializing": "status: {phase: Pending, initContainerStatuses: [{state: {running: {}}}]}",
	"crashing":     "status: {phase: Running, containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}",
	"terminating":  "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}",
	"kept":         "metadata: {annotations: {objectmatcher/keep: 'true'}}",
	"orphaned":     "metadata: {ownerReferences: []}",
}

// podsOf reads a word for each ordinal: a revision and its states, joined by slashes, or a dash for no pod.
func podsOf(t *testing.T, set *appsv1.StatefulSet, words string) (all []corev1.Pod) {
	for ordinal, word := range strings.Fields(words) {
		if word == "-" {
			continue
		}
		parts := strings.Split(word, "/")
		pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Name:            fmt.Sprint("db-", ordinal),
			Labels:          map[string]string{appsv1.ControllerRevisionHashLabelKey: parts[0]},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, set.GroupVersionKind())},
		}}
		for _, state := range parts[1:] {
			require.Contains(t, states, state)
			require.NoError(t, yaml.UnmarshalStrict([]byte(states[state]), &pod))
		}
		all = append(all, pod)
	}
	return all
}

func TestWhenPodsAreWorthListing(t *testing.T) {
	require.True(t, MayBeStuck(rolling(t, "")))
	for reason, edit := range map[string]string{
		"the status is about an older spec":    "metadata: {generation: 3}",
		"no pod is old":                        "status: {updatedReplicas: 3}",
		"a canary is healthy":                  "status: {readyReplicas: 3}",
		"the pods are the author's to replace": "spec: {updateStrategy: {type: OnDelete}}",
		"no pod would come back":               "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}",
	} {
		set := rolling(t, edit)
		require.False(t, MayBeStuck(set), reason)
		require.Nil(t, Stuck(set, podsOf(t, set, "bad/pending")), reason)
	}
}

func TestWhichPodIsStuck(t *testing.T) {
	const partition = "updateStrategy: {rollingUpdate: {partition: 2}}"
	for _, test := range []struct{ reason, spec, pods, want string }{
		{"a template that was taken back", "", "new/ready new/ready bad/warming", "db-2"},
		{"the lowest goes first", "", "current/ready bad/pending bad/pending", "db-1"},
		{"a ready pod never goes", "", "bad/ready bad/ready bad/ready", ""},
		{"a lower pod is missing", "", "current/ready - bad/pending", ""},
		{"or is not adopted yet", "", "current/ready/orphaned current/ready bad/pending", ""},
		{"a higher one need not exist", "", "bad/pending", "db-0"},
		{"nor one below the first ordinal", "ordinals: {start: 2}", "- - bad/pending", "db-2"},
		{"it blocks a scale-down", "replicas: 1", "new/ready - bad/pending bad/pending", "db-2"},
		{"it would come back the same", "", "current/ready current/ready new/crashing", ""},
		{"a broken template gets no second pod", "", "current/ready bad/pending new/pending", ""},
		{"one pod goes at a time", "", "current/ready bad/pending current/ready/terminating", ""},
		{"someone wants to debug it", "", "current/ready bad/pending/kept bad/pending", ""},
		{"it is below the partition", partition, "current/ready current/pending new/ready", ""},
		{"it is at the partition", partition, "current/ready current/ready bad/pending", "db-2"},
		{"which counts from the first ordinal", "ordinals: {start: 1}, " + partition, "- new/ready bad/pending", ""},
		{"one of the current revision is warming up", "", "current/warming current/ready bad/pending", ""},
		{"or runs an init container", "", "current/initializing", ""},
		{"it has never started", "", "current/ready current/pending", "db-1"},
		{"it crashes", "", "current/ready current/crashing new/ready", "db-1"},
		{"perhaps for want of a missing pod", "", "current/ready current/crashing", ""},
		{"but where none is ready nothing is at stake", "", "current/crashing", "db-0"},
	} {
		set := rolling(t, "spec: {"+test.spec+"}")
		var got string
		if pod := Stuck(set, podsOf(t, set, test.pods)); pod != nil {
			got = pod.Name
		}
		require.Equal(t, test.want, got, test.reason)
	}
}

func TestWhichClaimsGoWithAPod(t *testing.T) {
	pod := new(corev1.Pod)
	const text = "{metadata: {uid: pod}, spec: {volumes: [{persistentVolumeClaim: {claimName: data}}, {ephemeral: {}}]}}"
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), pod))
	require.Equal(t, []string{"data"}, ClaimNames(pod))
	require.False(t, GoesWithPod(&metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{UID: "set"}}}, pod))
	require.True(t, GoesWithPod(&metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{UID: "pod"}}}, pod))
	require.True(t, GoesWithPod(&metav1.ObjectMeta{DeletionTimestamp: new(metav1.Time)}, pod))
}
