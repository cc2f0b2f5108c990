package applytest_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/objectmatcher/objectmatcher/patch/apply/applytest"
)

// These stand for what a test has: its server's config, and a function for each release that builds its reconciler.
var (
	t                       *testing.T
	config                  *rest.Config
	startLastRelease, start func(*rest.Config) reconcile.Reconciler
)

// The test has started an API server, as with envtest, and has created the owner shop/web.
func ExampleSettle() {
	owner := client.ObjectKey{Namespace: "shop", Name: "web"}
	applytest.Settle(t, config, owner, startLastRelease)

	upgrade := applytest.Settle(t, config, owner, start)
	require.Empty(t, upgrade.Errors, "the upgrade did not go through")
	require.Empty(t, upgrade.Restarts, "the upgrade restarts pods")

	restart := applytest.Settle(t, config, owner, start)
	require.Empty(t, restart.Writes, "the operator writes although nothing has changed")
}
