package apply_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kuberuntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/objectmatcher/objectmatcher/patch"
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

func TestTheJSONOfAResultHoldsNoObject(t *testing.T) {
	text, err := json.Marshal([]apply.Result{{Action: apply.Patched, Object: configMap("a", "data"), RestartsPods: true}})
	require.NoError(t, err)
	require.JSONEq(t, `[{"action":"patched","object":"ConfigMap shop/a","restartsPods":true}]`, string(text))
}

func TestAnOverrideOfAMaskedValueEndsWhenDesiredChanges(t *testing.T) {
	applier, err := apply.New(fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			obj.GetAnnotations()["settings"] = `{"a":1,"injected":true}`
			return c.Create(ctx, obj, opts...)
		},
	}).Build())
	require.NoError(t, err)
	for i, want := range []apply.Action{apply.Created, apply.Unchanged, apply.Patched} {
		secret := login("a")
		secret.Annotations = map[string]string{"settings": fmt.Sprintf(`{"a":%d}`, max(1, i))}
		result, err := applier.Apply(t.Context(), secret)
		require.NoError(t, err)
		require.Equal(t, want, result.Action)
	}
}

// stubborn is a server that holds one object, and answers every patch with that.
type stubborn struct {
	client.Client
	stored *unstructured.Unstructured
}

func (s stubborn) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	into.(*unstructured.Unstructured).Object = s.stored.Object
	return nil
}

func (s stubborn) Patch(ctx context.Context, obj client.Object, _ client.Patch, _ ...client.PatchOption) error {
	return s.Get(ctx, client.ObjectKey{}, obj)
}

// growing gives, for each way in which an object can be large, an object of some size whose values are all value.
var growing = map[string]func(size int, value string) map[string]any{
	"keys of a Secret": func(size int, value string) map[string]any {
		data := map[string]any{}
		for i := range size {
			data[fmt.Sprint("key-", i)] = value
		}
		return map[string]any{"apiVersion": "v1", "kind": "Secret", "data": data}
	},
	"variables": func(size int, value string) map[string]any {
		var env []any
		for i := range size {
			env = append(env, map[string]any{"name": fmt.Sprint("V", i), "value": value})
		}
		return map[string]any{"apiVersion": "v1", "kind": "Pod", "spec": map[string]any{"containers": []any{map[string]any{"name": "a", "env": env}}}}
	},
	"depth": func(size int, value string) map[string]any {
		spec := any(value)
		for range size {
			spec = map[string]any{"inner": spec}
		}
		return map[string]any{"apiVersion": "a.b/v1", "kind": "K", "spec": spec}
	},
}

// overrideAll changes every value, has the server override them all, and then writes something else.
func overrideAll(t testing.TB, build func(int, string) map[string]any, size int) func() {
	stored, desired := &unstructured.Unstructured{Object: build(size, "b2xk")}, &unstructured.Unstructured{Object: build(size, "bmV3")}
	stored.SetName("a")
	desired.SetName("a")
	require.NoError(t, patch.SetLastAppliedAnnotation(stored))
	return func() {
		applier, err := apply.New(stubborn{fake.NewClientBuilder().Build(), stored})
		require.NoError(t, err)
		for _, label := range []string{"one", "two"} {
			desired.SetLabels(map[string]string{label: ""})
			result, err := applier.Apply(context.Background(), desired)
			require.NoError(t, err)
			require.Equal(t, apply.Patched, result.Action)
		}
	}
}

func TestTenTimesTheSizeTakesAtMostTwentyTimesTheMemory(t *testing.T) {
	allocated := func(f func()) float64 {
		var before, after runtime.MemStats
		runtime.GC() // twice, to empty the pools
		runtime.GC()
		runtime.ReadMemStats(&before)
		f()
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	for name, build := range growing {
		small, large := allocated(overrideAll(t, build, 500)), allocated(overrideAll(t, build, 5000))
		t.Logf("%s: %.1f times", name, large/small)
		require.Less(t, large/small, 20.0, name)
	}
}

func BenchmarkGrowth(b *testing.B) {
	for name, build := range growing {
		for _, size := range []int{500, 5000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.ReportAllocs()
				for run := overrideAll(b, build, size); b.Loop(); {
					run()
				}
			})
		}
	}
}

func TestAResultSaysWhetherPodsRestart(t *testing.T) {
	applier := applierFor(t, nil)
	for _, step := range []struct {
		reason, label, image string
		want                 bool
	}{
		{"a create starts pods", "a", "a", false},
		{"a label is not in the template", "b", "a", false},
		{"an image is", "b", "b", true},
		{"nothing is written", "b", "b", false},
	} {
		desired := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"a": step.label}}}
		desired.Spec.Template.Spec.Containers = []corev1.Container{{Name: "a", Image: step.image}}
		result, err := applier.Apply(t.Context(), desired)
		require.NoError(t, err)
		require.Equal(t, step.want, result.RestartsPods, step.reason)
	}
}

func TestAContestSaysWhoIsToBlame(t *testing.T) {
	require.Equal(t, "a: repaired 3 times against hpa", apply.Contest{Path: "a", Manager: "hpa", Writes: 3}.String())
	require.Equal(t, "a: written by 5 calls in a row, since desired itself keeps changing", apply.Contest{Path: "a", Writes: 5, Unsettled: true}.String())
}
