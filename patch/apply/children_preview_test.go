package apply_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func TestAPreviewGetsPastTheGatesAndToThePrunes(t *testing.T) {
	h, size := withClaim(t)
	h.must("Ready", h.all(configMap("old", ""), clusterRole("old")))
	h.children.Applier, h.events = h.newApplier(h.dryRun()), nil
	report, err := h.reconcile(func(pass *apply.Pass) (bool, error) {
		if _, migrated := pass.Apply(t.Context(), job("migrate")); !migrated {
			return false, nil
		}
		return h.all(statefulSet("2Gi"))(pass)
	})
	require.NoError(t, err)
	require.Equal(t, "Preview", report.Ready.Reason)
	require.Equal(t, metav1.ConditionFalse, report.Ready.Status)
	require.Equal(t, []string{
		"created Job migrate", "created StatefulSet db", "patched PersistentVolumeClaim data-db-0", "pruned ConfigMap old", "pruned ClusterRole old",
	}, summary(report.Results))
	require.Equal(t, "1Gi", size())
	require.Empty(t, h.events)
	h.has(true, configMap("old", ""), clusterRole("old"))
	h.must("Ready", h.all(configMap("old", ""), clusterRole("old")))
}

func TestAPreviewThatWouldWriteNothingIsReady(t *testing.T) {
	h := newHousehold(t)
	h.must("Progressing", h.all(job("running")))
	applier, err := apply.NewWithConfig(client.NewDryRunClient(h.server), apply.Config{Recorder: h})
	require.NoError(t, err)
	h.children.Applier, h.events = applier, nil
	require.Equal(t, "A real pass would write nothing. Not ready: Job shop/running (not complete).", h.must("Ready", h.all(job("running"))))
	_, err = h.pass("Failed", func(*apply.Pass) (bool, error) { return false, io.EOF })
	require.ErrorIs(t, err, io.EOF)
	require.Empty(t, h.events)
}

func TestAPreviewGetsPastAChildThatNeedsAnEarlierOne(t *testing.T) {
	h := newHousehold(t)
	h.refuse = map[string]error{"create binding": apierrors.NewNotFound(corev1.Resource("clusterroles"), "role")}
	h.children.Applier = h.newApplier(h.dryRun())
	h.must("Preview", h.all(clusterRole("role"), configMap("binding", "")))
	_, err := h.pass("Failed", h.all(configMap("binding", "")))
	require.True(t, apierrors.IsNotFound(err), "a real pass would lack the role too")
}
