package server

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// The code that the docs show is run here.

const webDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: %s},
  spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}}}`

func TestTheGuide(t *testing.T) {
	c := start(t)
	applier, err := apply.New(c.Client)
	require.NoError(t, err)

	t.Run("the first operator", func(t *testing.T) {
		c.runProgram(t, "../quickstart")
		namespace := c.namespace(t)
		require.NoError(t, c.Create(ctx, object(t, webDeployment, namespace)))
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "web"}}
		isAsDesired := func() bool {
			return c.Get(ctx, client.ObjectKeyFromObject(budget), budget) == nil && budget.Spec.MaxUnavailable.IntValue() == 1
		}
		eventually(t, "the budget is created", isAsDesired)
		require.NoError(t, c.Patch(ctx, budget, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"maxUnavailable":5}}`))))
		eventually(t, "the budget is repaired", isAsDesired)
	})

	t.Run("without controller-runtime", func(t *testing.T) {
		clients := kubernetes.NewForConfigOrDie(c.config)
		desired := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace(t), Name: "settings"}}
		versions := map[string]bool{}
		for _, data := range []map[string]string{{"a": "1", "b": "2"}, {"a": "3"}, {"a": "3"}} {
			desired.Data = data
			require.NoError(t, ensure(ctx, clients, desired))
			live := c.read(t, desired).(*corev1.ConfigMap)
			require.Equal(t, data, live.Data)
			versions[live.ResourceVersion] = true
		}
		require.Len(t, versions, 2, "the third call writes nothing")
	})

	t.Run("readiness", func(t *testing.T) {
		desired := inForm(t, "typed", object(t, webDeployment, c.namespace(t)))
		ready := func() bool {
			result, err := applier.Apply(ctx, desired)
			require.NoError(t, err)
			ready, err := isReady(result.Object, c.Scheme())
			require.NoError(t, err)
			return ready
		}
		require.False(t, ready())
		live := c.read(t, desired).(*appsv1.Deployment)
		live.Status = appsv1.DeploymentStatus{
			ObservedGeneration: live.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1,
			Conditions: []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
				{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
			},
		}
		require.NoError(t, c.Status().Update(ctx, live))
		require.True(t, ready())
	})

	t.Run("a webhook selector that a platform enforces", func(t *testing.T) {
		// The webhook has no rules, so the server never calls it.
		webhooks := object(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: enforced},
  webhooks: [{name: check.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:1"},
    namespaceSelector: {matchExpressions: [{key: team, operator: Exists}]}}]}`)
		enforce := func() {
			body := `[{"op":"add","path":"/webhooks/0/namespaceSelector/matchExpressions/-","value":{"key":"control-plane","operator":"DoesNotExist"}}]`
			require.NoError(t, c.Patch(ctx, webhooks.DeepCopy(), client.RawPatch(types.JSONPatchType, []byte(body)), client.FieldOwner("admissionsenforcer")))
		}
		var result apply.Result
		for range 4 {
			result, err = applier.Apply(ctx, webhooks)
			require.NoError(t, err)
			enforce()
		}
		require.Len(t, result.Contested, 1)
		require.Equal(t, "webhooks[name=check.example.com].namespaceSelector.matchExpressions: repaired 3 times against admissionsenforcer", result.Contested[0].String())

		result, err := applier.Apply(ctx, webhooks, patch.IgnorePaths("webhooks[*].namespaceSelector"))
		require.NoError(t, err)
		require.Equal(t, apply.Unchanged, result.Action)
	})
}

// runProgram builds a main package, and runs it against the cluster until the test ends.
func (c *cluster) runProgram(t *testing.T, folder string) {
	program, configFile := filepath.Join(t.TempDir(), "program"), filepath.Join(t.TempDir(), "config")
	output, err := exec.Command("go", "build", "-o", program, folder).CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.NoError(t, clientcmd.WriteToFile(kubeconfig.Config{
		Clusters:       map[string]*kubeconfig.Cluster{"test": {Server: c.config.Host, CertificateAuthorityData: c.config.CAData, TLSServerName: c.config.ServerName}},
		AuthInfos:      map[string]*kubeconfig.AuthInfo{"test": {Token: c.config.BearerToken}},
		Contexts:       map[string]*kubeconfig.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, configFile))
	command := exec.CommandContext(t.Context(), program)
	command.Env = append(os.Environ(), "KUBECONFIG="+configFile)
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // which reports the kill
}

func ensure(ctx context.Context, clients kubernetes.Interface, desired *corev1.ConfigMap) error {
	configMaps := clients.CoreV1().ConfigMaps(desired.Namespace)
	live, err := configMaps.Get(ctx, desired.Name, metav1.GetOptions{}) // or from a lister
	if apierrors.IsNotFound(err) {
		annotated := desired.DeepCopy()
		if err := patch.SetLastAppliedAnnotation(annotated); err != nil {
			return err
		}
		_, err = configMaps.Create(ctx, annotated, metav1.CreateOptions{})
		return err
	} else if err != nil {
		return err
	}
	result, err := patch.CalculatePatch(live, desired)
	if err != nil || result.IsEmpty() && !result.AnnotationStale {
		return err
	}
	body, err := result.Request()
	if err != nil {
		return err
	}
	_, err = configMaps.Patch(ctx, desired.Name, result.Type, body, metav1.PatchOptions{})
	return err // after a Conflict, reconcile again
}

func isReady(stored client.Object, scheme *runtime.Scheme) (bool, error) {
	kind, err := apiutil.GVKForObject(stored, scheme) // typed clients clear it, and kstatus needs it
	if err != nil {
		return false, err
	}
	u := new(unstructured.Unstructured)
	if u.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(stored); err != nil {
		return false, err
	}
	u.SetGroupVersionKind(kind)
	result, err := status.Compute(u)
	return err == nil && result.Status == status.CurrentStatus, err
}
