package apply_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kuberuntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

var owner = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "owner", UID: "uid"}}

func login(password string) *corev1.Secret {
	ref := metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	labels := map[string]string{"example.com/child-of": "uid"}
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "login", Labels: labels, OwnerReferences: []metav1.OwnerReference{*ref}},
		StringData: map[string]string{"password": password},
	}
}

// pruneSecrets runs a pass in which the owner wants no Secret.
func pruneSecrets(t *testing.T, applier *apply.Applier) {
	children := apply.Children{Applier: applier, Domain: "example.com", Kinds: []client.Object{new(corev1.Secret)}}
	_, err := children.Reconcile(t.Context(), owner.DeepCopy(), func(*apply.Pass) (bool, error) { return true, nil })
	require.NoError(t, err)
}

func TestASecretsLifeIsReportedWithoutItsValues(t *testing.T) {
	events, registry := record.NewFakeRecorder(10), prometheus.NewPedanticRegistry()
	events.IncludeObject = true
	c, config := fake.NewClientBuilder().WithObjects(owner.DeepCopy()).Build(), apply.Config{Recorder: events, Metrics: registry}
	_, err := apply.NewWithConfig(c, config)
	require.NoError(t, err)
	applier, err := apply.NewWithConfig(c, config)
	require.NoError(t, err, "two share one registry")
	var shown strings.Builder
	for _, password := range []string{"hunter1", "hunter1", "hunter2", "hunter2"} {
		result, err := applier.Apply(t.Context(), login(password))
		require.NoError(t, err)
		require.Empty(t, result.Overridden, "a fake client stores stringData")
		slog.New(slog.NewJSONHandler(&shown, nil)).Info("", "result", result)
		funcr.New(func(_, line string) { shown.WriteString(line) }, funcr.Options{}).Info("", "result", &result)
		fmt.Fprintf(&shown, "%v %+[1]v %#[1]v", result)
		untyped, err := kuberuntime.DefaultUnstructuredConverter.ToUnstructured(result.Object)
		require.NoError(t, err)
		untyped["apiVersion"], untyped["kind"] = "v1", "Secret"
		all := map[string][]apply.Result{"results": {result, {Object: &unstructured.Unstructured{Object: untyped}}, {}}}
		slog.New(slog.NewJSONHandler(&shown, nil)).Info("", "all", all)
		slog.New(slog.NewTextHandler(&shown, nil)).Info("", "all", all)
	}
	require.Contains(t, shown.String(), "patched Secret shop/login")
	require.Contains(t, shown.String(), `"redacted"`)
	require.NotRegexp(t, "hunter|aHVudGVy", shown.String())

	taken := login("")
	taken.OwnerReferences[0].Name = "another"
	_, err = applier.Apply(t.Context(), taken)
	require.ErrorIs(t, err, apply.ErrOwned)
	pruneSecrets(t, applier)
	for _, want := range []string{
		"Normal Created Created Secret shop/login", "Normal Patched Patched Secret shop/login: data.password",
		"Warning Refused apply Secret shop/login: the object belongs to another owner: ConfigMap owner", "Normal Pruned Pruned Secret shop/login: it is no longer wanted",
	} {
		require.Equal(t, want+" involvedObject{kind=ConfigMap,apiVersion=v1}", <-events.Events)
	}

	families, err := registry.Gather()
	require.NoError(t, err)
	require.Equal(t, "objectmatcher_calls_total", families[0].GetName())
	calls := map[string]float64{}
	for _, series := range families[0].GetMetric() {
		calls[series.GetLabel()[0].GetValue()+" "+series.GetLabel()[1].GetValue()] = series.GetCounter().GetValue()
	}
	require.Equal(t, map[string]float64{"created Secret": 1, "patched Secret": 1, "unchanged Secret": 2, "error Secret": 1, "pruned Secret": 1}, calls)
}

func TestAFightRepeatsOneTextWithoutValues(t *testing.T) {
	c, events := fake.NewClientBuilder().Build(), record.NewFakeRecorder(20)
	applier, err := apply.NewWithConfig(c, apply.Config{Recorder: events})
	require.NoError(t, err)
	for i := range 6 {
		_, err = applier.Apply(t.Context(), configMap("a", "ldap-password"))
		require.NoError(t, err)
		require.NoError(t, c.Patch(t.Context(), configMap("a", ""), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"data":{"key":"%d"}}`, i))))
	}
	close(events.Events)
	texts := map[string]int{}
	for event := range events.Events {
		texts[event]++
	}
	require.Equal(t, map[string]int{
		"Normal Created Created ConfigMap shop/a":                                                    1,
		"Normal Patched Patched ConfigMap shop/a: data.key":                                          5,
		"Warning Contested ConfigMap shop/a: data.key keeps being changed back by an unknown writer": 3,
	}, texts)
}

func TestANameStaysTextInAnEvent(t *testing.T) {
	events := record.NewFakeRecorder(1)
	applier, err := apply.NewWithConfig(fake.NewClientBuilder().Build(), apply.Config{Recorder: events})
	require.NoError(t, err)
	_, err = applier.Apply(t.Context(), configMap("a\n\x1b"+strings.Repeat("\u202e", 300), ""))
	require.NoError(t, err)
	event := strings.TrimPrefix(<-events.Events, "Normal Created ")
	require.NotRegexp(t, "[\n\x1b\u202e]", event)
	require.LessOrEqual(t, len(event), 1024)
}
