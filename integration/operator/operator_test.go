package operator_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func TestTheServersWaitForTheMigration(t *testing.T) {
	ctx, scheme := t.Context(), runtime.NewScheme()
	require.NoError(t, clientgoscheme.AddToScheme(scheme))
	operator.AddToScheme(scheme)
	site := &operator.Site{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "1"}} // a fake gives no UID
	c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(site).WithStatusSubresource(site).
		WithRESTMapper(testrestmapper.TestOnlyStaticRESTMapper(scheme)).Build()
	applier, err := apply.New(c)
	require.NoError(t, err)
	reconcile := func() string {
		_, err := operator.New(c, applier).Reconcile(ctx, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(site)})
		require.NoError(t, err)
		require.NoError(t, c.Get(ctx, client.ObjectKeyFromObject(site), site))
		return site.Status.Conditions[0].Message
	}
	require.Contains(t, reconcile(), "Job shop/web-migrate (not complete)")

	job := site.Migration() // nothing runs it here, so the test sets its status
	require.NoError(t, c.Get(ctx, client.ObjectKeyFromObject(job), job))
	job.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobComplete, Status: corev1.ConditionTrue}}
	require.NoError(t, c.Status().Update(ctx, job))
	require.Contains(t, reconcile(), "StatefulSet shop/web (waiting for its pods)")
	require.NoError(t, c.Get(ctx, client.ObjectKeyFromObject(site), new(appsv1.StatefulSet)))
}
