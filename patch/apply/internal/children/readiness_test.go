package children

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

func TestWhenAChildIsReady(t *testing.T) {
	const (
		twoPods  = "observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2"
		twoNodes = "observedGeneration: 2, desiredNumberScheduled: 2, currentNumberScheduled: 2, numberAvailable: 2"
		timedOut = "conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]"
	)
	ready, pods := Health{}, Health{Reason: "waiting for its pods"}
	for _, test := range []struct {
		reason, kind, spec, status string
		want                       Health
	}{
		{"all pods are new and available", "Deployment.apps", "replicas: 2", twoPods, ready},
		{"no size means one pod", "Deployment.apps", "", twoPods, pods},
		{"none is wanted", "Deployment.apps", "replicas: 0", "observedGeneration: 2", ready},
		{"an old pod is left", "Deployment.apps", "replicas: 2", "observedGeneration: 2, replicas: 3, updatedReplicas: 2, availableReplicas: 2", pods},
		{"a pod is not available", "Deployment.apps", "replicas: 1", "observedGeneration: 2, replicas: 1, updatedReplicas: 1", pods},
		{"the deadline has passed", "Deployment.apps", "", "observedGeneration: 2, " + timedOut, Health{"ProgressDeadlineExceeded", true}},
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
		{"a Job that runs", "Job.batch", "", "active: 1, ready: 1", Health{Reason: "not complete"}},
		{"a Job that is done", "Job.batch", "", "conditions: [{type: Complete, status: 'True'}]", ready},
		{"a Job that gave up", "Job.batch", "", "conditions: [{type: Failed, status: 'True', reason: Limit}]", Health{"Limit", true}},
		{"a new pod", "Pod", "", "phase: Pending", Health{Reason: "not ready"}},
		{"a pod that serves", "Pod", "", "conditions: [{type: Ready, status: 'True'}]", ready},
		{"a pod that is done", "Pod", "", "phase: Succeeded, conditions: [{type: Ready, status: 'False'}]", ready},
		{"a pod that failed", "Pod", "", "phase: Failed, reason: Evicted", Health{"Evicted", true}},
		{"a new CRD", "CustomResourceDefinition.apiextensions.k8s.io", "", "", Health{Reason: "not established"}},
		{"a served CRD", "CustomResourceDefinition.apiextensions.k8s.io", "", "conditions: [{type: Established, status: 'True'}]", ready},
		{"a kind that says nothing", "Job.example.com", "", "observedGeneration: 1, conditions: odd", ready},
		{"it says no", "A.b", "", "conditions: [{type: Ready, status: Unknown, reason: Issuing}]", Health{Reason: "Issuing"}},
		{"it says yes", "A.b", "", "conditions: [{type: Ready, status: 'True'}]", ready},
		{"of an older spec", "A.b", "", "observedGeneration: 2, conditions: [{type: Ready, status: 'True', observedGeneration: 1}]", unobserved},
		{"as the status tells", "A.b", "", "observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]", unobserved},
		{"a hash is no generation", "A.b", "", "observedGeneration: abc, conditions: [{type: Ready, status: 'True'}]", ready},
	} {
		obj := new(unstructured.Unstructured)
		require.NoError(t, yaml.Unmarshal([]byte("{kind: A, metadata: {generation: 2}, spec: {"+test.spec+"}, status: {"+test.status+"}}"), obj))
		kind := runtimeschema.ParseGroupKind(test.kind)
		require.Equal(t, test.want, HealthOf(kind, obj), test.reason)
		if typed := map[string]metav1.Object{
			"Deployment.apps": new(appsv1.Deployment), "StatefulSet.apps": new(appsv1.StatefulSet), "DaemonSet.apps": new(appsv1.DaemonSet),
			"Job.batch": new(batchv1.Job), "Pod": new(corev1.Pod),
		}[test.kind]; typed != nil {
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed))
			require.Equal(t, test.want, HealthOf(kind, typed), "typed: "+test.reason)
		}
	}
	require.Equal(t, ready, HealthOf(kinds.Kind{Kind: "Secret"}, new(corev1.Secret)), "a kind without a status")
	require.Equal(t, Health{Reason: "being deleted"}, HealthOf(kinds.Kind{Kind: "Secret"}, metadata(t, isGoing)))
}
