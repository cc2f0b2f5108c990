package server

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// The code that the docs show is run here.

const webDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: %s},
  spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}}}`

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
		c.edit(t, object(t, webDeployment, namespace), "replace", "/spec/replicas", "1")
		eventually(t, "the budget is pruned", func() bool { return !c.exists(t, budget) })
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

	t.Run("children from YAML", func(t *testing.T) {
		owner := c.newOwner(t, c.namespace(t), "owner")
		children := apply.Children{Applier: applier, Domain: "example.com", Kinds: []client.Object{&corev1.Secret{}, &corev1.Service{}}}
		const login = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: login\n  labels:\n"
		const service = "---\n# nothing\n---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}\n"
		const list = "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}]}"
		for _, manifest := range []string{login + service, login + "---\n[", "", login, "---\n" + list} {
			_, err := children.Reconcile(ctx, owner, func(pass *apply.Pass) (bool, error) { return applyAll(ctx, pass, manifest) })
			require.Equal(t, strings.HasSuffix(manifest, "["), err != nil, "%v", err)
			require.Equal(t, manifest != login, c.exists(t, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: owner.Namespace, Name: "web"}}))
		}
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
	program := filepath.Join(t.TempDir(), "program")
	output, err := exec.Command("go", "build", "-o", program, folder).CombinedOutput()
	require.NoError(t, err, "%s", output)
	command := exec.CommandContext(t.Context(), program)
	command.Env = append(os.Environ(), "KUBECONFIG="+c.writeKubeconfig(t))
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

func applyAll(ctx context.Context, pass *apply.Pass, manifest string) (complete bool, err error) {
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifest), 4096) // k8s.io/apimachinery/pkg/util/yaml
	for {
		var desired *unstructured.Unstructured
		switch err := decoder.Decode(&desired); {
		case errors.Is(err, io.EOF):
			return complete, nil // an empty manifest prunes nothing
		case err != nil:
			return false, err // nor does half of one
		case desired == nil: // an empty document
		case desired.IsList():
			list, err := desired.ToList()
			if err != nil {
				return false, err
			}
			for _, item := range list.Items {
				pass.Apply(ctx, &item)
				complete = true
			}
		default:
			pass.Apply(ctx, desired)
			complete = true
		}
	}
}
