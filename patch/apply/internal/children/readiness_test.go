package children

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

func TestWhenAChildIsReady(t *testing.T) {
	const (
		twoPods  = "observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2"
		twoNodes = "observedGeneration: 2, desiredNumberScheduled: 2, currentNumberScheduled: 2, numberAvailable: 2"
		onDelete = "updateStrategy: {type: OnDelete}"
		timedOut = "conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]"
	)
	ready, pods := Health{}, Health{Reason: "waiting for its pods"}
	oldPods := Health{Reason: "its old pods wait to be deleted", OnHold: true, Spares: All}
	for _, test := range []struct {
		reason, kind, spec, status string
		want                       Health
	}{
		{"all pods are new and available", "Deployment.apps", "replicas: 2", twoPods, ready},
		{"no size means one pod", "Deployment.apps", "", twoPods, pods},
		{"none is wanted", "Deployment.apps", "replicas: 0", "observedGeneration: 2", ready},
		{"an old pod is left", "Deployment.apps", "replicas: 2", "observedGeneration: 2, replicas: 3, updatedReplicas: 2, availableReplicas: 2", pods},
		{"a pod is not available", "Deployment.apps", "replicas: 1", "observedGeneration: 2, replicas: 1, updatedReplicas: 1", pods},
		{"the deadline has passed", "Deployment.apps", "", "observedGeneration: 2, " + timedOut, Health{Reason: "ProgressDeadlineExceeded", Failed: true}},
		{"that was before the fix", "Deployment.apps", "", "observedGeneration: 1, " + timedOut, unobserved},
		{
			"its pods are refused", "Deployment.apps", "", "observedGeneration: 2, conditions: [{type: ReplicaFailure, reason: FailedCreate}]",
			Health{Reason: "FailedCreate"},
		},
		{"a whole set", "StatefulSet.apps", "replicas: 2", twoPods, ready},
		{
			"a held canary has old pods", "StatefulSet.apps", "replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}",
			"observedGeneration: 2, replicas: 2, updatedReplicas: 1, availableReplicas: 2", pods,
		},
		{"no controller has seen it", "StatefulSet.apps", "replicas: 0", "", unobserved},
		{"each node has a new pod", "DaemonSet.apps", "", twoNodes + ", updatedNumberScheduled: 2, numberMisscheduled: 1", ready},
		{"one has an old pod", "DaemonSet.apps", "", twoNodes + ", updatedNumberScheduled: 1", pods},
		{"old pods of an OnDelete set", "StatefulSet.apps", onDelete, "observedGeneration: 2, replicas: 1, availableReplicas: 1", oldPods},
		{"one of them is down", "StatefulSet.apps", onDelete, "observedGeneration: 2, replicas: 1", Health{Reason: pods.Reason, Spares: All}},
		{"its status is about the old template", "StatefulSet.apps", onDelete, "observedGeneration: 1, updatedReplicas: 1", Health{Reason: unobserved.Reason, Spares: All}},
		{"all have been deleted", "StatefulSet.apps", onDelete + ", replicas: 2", twoPods, ready},
		{"an OnDelete DaemonSet", "DaemonSet.apps", onDelete, twoNodes + ", updatedNumberScheduled: 1", oldPods},
		{"a new ReplicaSet", "ReplicaSet.apps", "replicas: 2", "observedGeneration: 2, replicas: 2, availableReplicas: 1", pods},
		{"its pods are available", "ReplicaSet.apps", "replicas: 2", "observedGeneration: 2, replicas: 2, availableReplicas: 2", ready},
		{"a ReplicationController", "ReplicationController", "replicas: 2", "observedGeneration: 2, replicas: 2, availableReplicas: 2", ready},
		{"a new APIService", "APIService.apiregistration.k8s.io", "", "", Health{Reason: "not available"}},
		{"one that answers", "APIService.apiregistration.k8s.io", "", "conditions: [{type: Available, status: 'True'}]", ready},
		{"a claim may wait for its pod", "PersistentVolumeClaim", "", "phase: Pending", ready},
		{"its volume is gone", "PersistentVolumeClaim", "", "phase: Lost", Health{Reason: "Lost", Failed: true}},
		{"a plain Service", "Service", "type: ClusterIP", "", ready},
		{"a balancer without an address", "Service", "type: LoadBalancer", "", Health{Spares: Addressed}},
		{"one with an address", "Service", "type: LoadBalancer", "loadBalancer: {ingress: [{ip: a}]}", ready},
		{"an Ingress without one", "Ingress.networking.k8s.io", "", "", Health{Spares: Addressed}},
		{"an idle CronJob", "CronJob.batch", "", "", ready},
		{"one whose Job runs", "CronJob.batch", "", "active: [{name: a}]", Health{Spares: UsedByPods}},
		{"a standby Job", "Job.batch", "suspend: true", "", Health{Reason: "suspended", OnHold: true, Spares: OlderServing}},
		{"a Job that runs", "Job.batch", "", "active: 1, ready: 1", Health{Reason: "not complete"}},
		{"a Job that is done", "Job.batch", "", "conditions: [{type: Complete, status: 'True'}]", ready},
		{"a Job that gave up", "Job.batch", "", "conditions: [{type: Failed, status: 'True', reason: Limit}]", Health{Reason: "Limit", Failed: true}},
		{"a new pod", "Pod", "", "phase: Pending", Health{Reason: "not ready"}},
		{"a pod that serves", "Pod", "", "conditions: [{type: Ready, status: 'True'}]", ready},
		{"a pod that is done", "Pod", "", "phase: Succeeded, conditions: [{type: Ready, status: 'False'}]", ready},
		{"a pod that failed", "Pod", "", "phase: Failed, reason: Evicted", Health{Reason: "Evicted", Failed: true}},
		{"a new CRD", "CustomResourceDefinition.apiextensions.k8s.io", "", "", Health{Reason: "not established"}},
		{"a served CRD", "CustomResourceDefinition.apiextensions.k8s.io", "", "conditions: [{type: Established, status: 'True'}]", ready},
		{"a kind that says nothing", "Job.example.com", "", "observedGeneration: 0, conditions: odd", ready},
		{"its CRD's default says that nobody has looked", "A.b", "", "observedGeneration: -1", unobserved},
		{"it has given up", "A.b", "", "conditions: [{type: Stalled, status: 'True', reason: Bad}, {type: Ready, status: 'True'}]", Health{Reason: "Bad", Failed: true}},
		{"Ready outranks Available", "A.b", "", "conditions: [{type: Available, status: 'False'}, {type: Ready, status: 'True'}]", ready},
		{"Available outranks Programmed", "A.b", "", "conditions: [{type: Programmed, status: 'True'}, {type: Available, status: 'False'}]", Health{Reason: "not ready"}},
		{"and that Reconciling", "A.b", "", "conditions: [{type: Programmed, status: 'True'}, {type: Reconciling, status: 'True'}]", ready},
		{"which alone waits", "A.b", "", "conditions: [{type: Reconciling, status: 'True'}]", Health{Reason: "reconciling"}},
		{"it says no", "A.b", "", "conditions: [{type: Ready, status: Unknown, reason: Issuing}]", Health{Reason: "Issuing"}},
		{"it says yes", "A.b", "", "conditions: [{type: Ready, status: 'True'}]", ready},
		{"of an older spec", "A.b", "", "observedGeneration: 2, conditions: [{type: Ready, status: 'True', observedGeneration: 1}]", unobserved},
		{"as the status tells", "A.b", "", "observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]", unobserved},
		{"a hash is no generation", "A.b", "", "observedGeneration: abc, conditions: [{type: Ready, status: 'True'}]", ready},
	} {
		obj := new(unstructured.Unstructured)
		require.NoError(t, yaml.Unmarshal([]byte("{kind: A, metadata: {generation: 2}, spec: {"+test.spec+"}, status: {"+test.status+"}}"), obj))
		kind := runtimeschema.ParseGroupKind(test.kind)
		require.Equal(t, test.want, HealthOf(Stored{Kind: kind, Object: obj, Desired: obj}), test.reason)
		if typed := map[string]metav1.Object{
			"Deployment.apps": new(appsv1.Deployment), "StatefulSet.apps": new(appsv1.StatefulSet), "DaemonSet.apps": new(appsv1.DaemonSet),
			"Job.batch": new(batchv1.Job), "Pod": new(corev1.Pod), "ReplicaSet.apps": new(appsv1.ReplicaSet), "Service": new(corev1.Service),
			"ReplicationController": new(corev1.ReplicationController), "PersistentVolumeClaim": new(corev1.PersistentVolumeClaim),
			"CronJob.batch": new(batchv1.CronJob), "Ingress.networking.k8s.io": new(networkingv1.Ingress),
		}[test.kind]; typed != nil {
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed))
			require.Equal(t, test.want, HealthOf(Stored{Kind: kind, Object: typed, Desired: typed}), "typed: "+test.reason)
		}
	}
	require.Equal(t, ready, HealthOf(Stored{Kind: kinds.Secret, Object: new(corev1.Secret)}), "a kind without a status")
	require.Equal(t, Health{Reason: "being deleted"}, HealthOf(Stored{Kind: kinds.Secret, Object: metadata(t, isGoing)}))
	queued := Stored{Kind: kinds.Job, Object: &batchv1.Job{Spec: batchv1.JobSpec{Suspend: ptr.To(true)}}, Desired: new(batchv1.Job)}
	require.Equal(t, Health{Reason: "not complete"}, HealthOf(queued), "someone else has suspended it")
}
