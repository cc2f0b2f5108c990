package applytest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPlayedStatusIsReadyAndStays(t *testing.T) {
	const available = "observedGeneration: 2, replicas: 3, readyReplicas: 3, availableReplicas: 3"
	for kind, want := range map[string]string{
		"Deployment":            available + ", updatedReplicas: 3",
		"StatefulSet":           available + ", updatedReplicas: 3, currentReplicas: 3",
		"ReplicaSet":            available,
		"ReplicationController": available,
		"DaemonSet":             "observedGeneration: 2, desiredNumberScheduled: 1, numberAvailable: 1",
		"Job":                   "succeeded: 1",
		"Pod":                   "phase: Running",
	} {
		obj := stored(t, kind, "generation: 2", "spec: {replicas: 3}, status: {observedGeneration: 1, phase: Pending}")
		statuses := nextStatuses(obj)
		require.NotEmpty(t, statuses, kind)
		for _, status := range statuses {
			obj.Object["status"] = status
			for field := range document(stored(t, kind, "", "status: {"+want+"}")).Get("status").Children {
				require.Equal(t, field.Value(), status[field.Name()], "%s: %s", kind, field.Name())
			}
			require.Empty(t, nextStatuses(obj), kind)
		}
	}
}

func TestWhichStatusStays(t *testing.T) {
	const byTheTest = "managedFields: [{manager: test, subresource: status}]"
	for name, obj := range map[string]object{
		"one for this generation": stored(t, "Deployment", "generation: 2", "status: {observedGeneration: 2}"),
		"the test's Job":          stored(t, "Job", byTheTest, "status: {active: 1}"),
		"the test's Pod":          stored(t, "Pod", byTheTest, "status: {phase: Pending}"),
		"the test's claim":        stored(t, "PersistentVolumeClaim", byTheTest, "status: {capacity: {a: 1}}"),
		"one that is deleted":     stored(t, "Deployment", deleting+"generation: 2", ""),
		"that of another kind":    stored(t, "Site", "generation: 2", ""),
	} {
		require.Empty(t, nextStatuses(obj), name)
		require.Nil(t, withVolume(obj), name)
	}
}

func TestASuspendedJobCompletesOnceItIsResumed(t *testing.T) {
	job := stored(t, "Job", "", "spec: {suspend: true}")
	job.Object["status"] = nextStatuses(job)[0]
	require.False(t, isFinished(document(job)))
	require.Empty(t, nextStatuses(job))

	delete(job.Object, "spec")
	job.Object["status"] = nextStatuses(job)[0]
	require.True(t, isFinished(document(job)))
}

func TestASetGetsClaimsThatFollowTheirRequest(t *testing.T) {
	claims := claimsOf(stored(t, "StatefulSet", "", `spec: {replicas: 2, ordinals: {start: 5},
		selector: {matchLabels: {app: web}},
		volumeClaimTemplates: [{metadata: {name: data, labels: {a: b}},
			spec: {resources: {requests: {storage: 2Gi}}}}]}`))
	require.Len(t, claims, 2)
	claim := claims[1]
	require.Equal(t, "data-web-6", claim.GetName())
	require.Equal(t, map[string]string{"app": "web", "a": "b"}, claim.GetLabels())
	require.Nil(t, withVolume(withVolume(claim)), "it is bound once")

	claim.Object["status"] = status{"phase": "Bound", "capacity": status{"storage": "1Gi"}}
	claim.Object["status"] = nextStatuses(claim)[0]
	require.Equal(t, "2Gi", document(claim).At("status", "capacity", "storage").Text())
	require.Empty(t, nextStatuses(claim))
}
