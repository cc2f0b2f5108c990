package apply_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// summary gives the action and the name of each result, and whether it is waited for or has failed.
func summary(results []apply.Result) (lines []string) {
	for _, r := range results {
		line := strings.TrimSpace(string(r.Action) + " " + r.Ref.Kind + " " + r.Ref.Name)
		if errors.Is(r.NotReady, apply.ErrPending) {
			line += " waits"
		} else if r.NotReady != nil {
			line += " failed"
		}
		lines = append(lines, line)
	}
	return lines
}

func job(name string) *batchv1.Job {
	return &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
}

func TestAReportShowsWhatThePassDid(t *testing.T) {
	h := newHousehold(t)
	h.must("Ready", h.all(clusterRole("old"), plainSecret("old"), configMap("a", "one")))
	standby := job("standby")
	standby.Spec.Suspend = ptr.To(true)
	report, err := h.reconcile(h.all(configMap("a", "two"), standby))
	require.NoError(t, err)
	require.Equal(t, "All children are ready or on hold. On hold: Job shop/standby (suspended).", report.Ready.Message)
	require.Equal(t, []string{"patched ConfigMap a", "created Job standby waits", "pruned Secret old", "pruned ClusterRole old"}, summary(report.Results))
	patched := report.Results[0]
	require.Equal(t, corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "a", UID: patched.Object.GetUID()}, patched.Ref)
	require.Equal(t, "one", patched.Before.(*corev1.ConfigMap).Data["key"])
	require.Nil(t, report.Results[1].Before)
	require.NotNil(t, report.Results[2].Object)

	h.refuse = map[string]error{"create refused": errForbidden}
	report, _ = h.reconcile(h.all(configMap("a", "two"), configMap("refused", ""), configMap("a", "")))
	require.Equal(t, []string{"unchanged ConfigMap a", "ConfigMap refused failed", "ConfigMap a failed"}, summary(report.Results))
	require.True(t, apierrors.IsForbidden(report.Results[1].NotReady))
	require.True(t, report.Results[0].Before == nil && report.Results[1].Object == nil)
}

func TestAReportShowsNoSecret(t *testing.T) {
	h := newHousehold(t)
	secret := func(name, password string) client.Object {
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: map[string]string{"password": password}}
	}
	h.must("Ready", h.all(secret("patched", "hunter1"), secret("pruned", "hunter2")))
	report, err := h.reconcile(h.all(secret("patched", "hunter3")))
	require.NoError(t, err)
	var shown strings.Builder
	fmt.Fprintf(&shown, "%v %+[1]v %#[1]v", report)
	slog.New(slog.NewJSONHandler(&shown, nil)).Info("", "report", report)
	slog.New(slog.NewTextHandler(&shown, nil)).Info("", "report", &report)
	funcr.New(func(_, line string) { shown.WriteString(line) }, funcr.Options{}).Info("", "report", report)
	require.Contains(t, shown.String(), "pruned Secret shop/pruned")
	require.NotRegexp(t, "hunter|aHVudGVy", shown.String())
}

func TestWaitingIsNoErrorAndPrunesNothing(t *testing.T) {
	h := newHousehold(t)
	h.must("Ready", h.all(configMap("old", ""), clusterRole("old")))
	h.events = nil
	returning := func(err error) naming { return func(*apply.Pass) (bool, error) { return true, err } }
	message := h.must("Progressing", returning(fmt.Errorf("wrapped: %w", apply.Waiting("the licence is missing"))))
	require.Contains(t, message, "Waiting: the licence is missing.")
	require.Empty(t, h.events)
	h.has(true, configMap("old", ""), clusterRole("old"))

	_, err := h.pass("Failed", returning(errors.Join(apply.Waiting("a"), io.EOF)))
	require.ErrorIs(t, err, io.EOF)
}

func TestHealthHasTheLastWord(t *testing.T) {
	standby := job("a")
	standby.Spec.Suspend = ptr.To(true)
	for _, test := range []struct {
		reason          string
		child           client.Object
		answer          func(verdict error) error
		status, message string
		result          string
	}{
		{"our verdict", job("a"), func(v error) error { return v }, "Progressing", "(not complete)", "created Job a waits"},
		{"also that of a child on hold", standby, func(v error) error { return fmt.Errorf("a: %w", v) }, "Ready", "On hold", "created Job a waits"},
		{"it is ready", job("a"), func(error) error { return nil }, "Ready", "All children are ready.", "created Job a"},
		{"it is not", configMap("a", ""), func(error) error { return apply.Waiting("no leader") }, "Progressing", "(no leader)", "created ConfigMap a waits"},
		{"it has failed", configMap("a", ""), func(error) error { return errors.New("split brain") }, "Failed", "(split brain)", "created ConfigMap a failed"},
	} {
		h := newHousehold(t)
		h.must("Ready", h.all(plainSecret("old")))
		h.children.Health = func(_ client.Object, verdict error) error { return test.answer(verdict) }
		report, err := h.reconcile(h.all(test.child))
		require.NoError(t, err, test.reason)
		require.Equal(t, test.status, report.Ready.Reason, test.reason)
		require.Contains(t, report.Ready.Message, test.message, test.reason)
		require.Equal(t, test.result, summary(report.Results)[0], test.reason)
		h.has(test.status != "Ready", plainSecret("old"))
	}
}

func TestHealthCannotPruneWhatOldPodsMount(t *testing.T) {
	h := newHousehold(t)
	h.children.Kinds = append(h.children.Kinds, &appsv1.StatefulSet{})
	h.children.Health = func(client.Object, error) error { return nil }
	h.must("Ready", h.all(configMap("old", "")))
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "db"}}
	set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	require.Contains(t, h.must("Ready", h.all(set)), "ConfigMap shop/old (for the sake of StatefulSet shop/db)")
}

func TestEventsComeAtTheEndOfAPass(t *testing.T) {
	h := newHousehold(t)
	h.children.Adopt = func(_, _ client.Object) bool { return true }
	h.must("Ready", h.all(configMap("patched", "one"), configMap("kept", "")))
	require.NoError(t, h.Create(t.Context(), configMap("adopted", "")))
	h.annotate(configMap("kept", ""), keep, "true")
	h.events, h.refuse = nil, map[string]error{"create refused": errForbidden}
	_, err := h.pass("Failed", func(pass *apply.Pass) (bool, error) {
		defer func() { require.Empty(t, h.events) }()
		return h.all(configMap("refused", ""), configMap("a", ""), configMap("patched", "two"), configMap("b", ""),
			configMap("adopted", ""), configMap("kept", ""))(pass)
	})
	require.Error(t, err)
	require.Equal(t, []string{
		"Created ConfigMap shop/a; Created ConfigMap shop/b",
		"Patched ConfigMap shop/patched: data.key",
		"apply ConfigMap shop/refused: the server answered Forbidden",
	}, h.events)
}
