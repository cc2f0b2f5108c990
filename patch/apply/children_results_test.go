package apply_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/require"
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
