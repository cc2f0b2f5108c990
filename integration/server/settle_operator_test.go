package server

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch/apply/applytest"
)

// The operator reads from a manager's cache, and each step restarts it.
func (c *cluster) testSettleExampleOperator(t *testing.T) {
	named := metav1.ObjectMeta{Namespace: c.namespace(t), Name: "shop"}
	site := &operator.Site{ObjectMeta: named, Spec: operator.SiteSpec{Image: "shop:1", Host: "shop.example.com"}}
	require.NoError(t, c.Create(ctx, site))
	start := func(config *rest.Config) reconcile.Reconciler {
		manager := newManager(t, c, config)
		reconciler, err := operator.ForManager(ctx, manager)
		require.NoError(t, err)
		runManager(t, manager)
		return reconciler
	}
	settle := func() applytest.Outcome {
		return applytest.Settle(t, c.config, client.ObjectKeyFromObject(site), start)
	}
	ready := func() *metav1.Condition {
		return meta.FindStatusCondition(c.read(t, site).(*operator.Site).Status.Conditions, "Ready")
	}
	settleAfter := func(field, value string) applytest.Outcome {
		c.edit(t, site, "add", "/spec/"+field, value)
		outcome := settle()
		require.Equal(t, metav1.ConditionTrue, ready().Status, "%s: %s", field, ready().Message)
		return outcome
	}

	// Settle completes every Job that is not suspended, so the operator is handed one that is.
	set, migration := &appsv1.StatefulSet{ObjectMeta: named}, site.Migration()
	migration.Labels, migration.Spec.Suspend = map[string]string{"example.com/adopt": site.Name}, new(true)
	require.NoError(t, c.Create(ctx, migration))
	settle()
	require.Contains(t, ready().Message, "Job "+site.Namespace+"/shop-migrate (not complete)")
	require.False(t, c.exists(t, set), "the servers wait for the migration")

	c.edit(t, migration, "replace", "/spec/suspend", "false")
	require.Empty(t, settle().Restarts, "a new Site")
	require.Equal(t, metav1.ConditionTrue, ready().Status)
	require.Empty(t, settle().Writes, "a restart of the operator")

	require.Empty(t, settleAfter("host", `""`).Restarts)
	require.False(t, c.exists(t, &networkingv1.Ingress{ObjectMeta: named}))

	require.Empty(t, settleAfter("parallel", "true").Restarts, "the set is replaced, and its pods stay")
	require.Equal(t, "Parallel", at(c.read(t, set), "/spec/podManagementPolicy"))

	require.Empty(t, settleAfter("gibibytes", "2").Restarts)
	claim := new(corev1.PersistentVolumeClaim)
	claim.Namespace, claim.Name = site.Namespace, "data-shop-0"
	require.Equal(t, "2Gi", at(c.read(t, claim), "/status/capacity/storage"))

	servers := "StatefulSet " + site.Namespace + "/shop: "
	require.Equal(t, []string{servers + `changed (spec.template.metadata.annotations["example.com/config"])`},
		settleAfter("greeting", `"welcome"`).Restarts)

	outcome := settleAfter("image", `"shop:2"`)
	require.Contains(t, strings.Join(outcome.Changes, "\n"), "Job "+site.Namespace+"/"+migration.Name+": deleted; created")
	require.Equal(t, []string{servers + "changed (spec.template.spec.containers[name=main].image)"}, outcome.Restarts)

	require.NoError(t, c.Delete(ctx, site))
	settle()
	for _, obj := range []client.Object{site, set, migration, site.ClusterRole()} {
		require.False(t, c.exists(t, obj), "%T", obj)
	}
	require.True(t, c.exists(t, claim), "the data outlives the Site")
}
