package applytest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type blockedReconciler struct{ started chan struct{} }

func (r blockedReconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	close(r.started)
	<-ctx.Done()
	return reconcile.Result{}, nil
}

func TestTheStackOfABlockedReconcileIsFound(t *testing.T) {
	owner := client.ObjectKey{Namespace: "shop", Name: "web"}
	reconciler := blockedReconciler{started: make(chan struct{})}
	idle := &cluster{idle: map[controller]bool{collectGarbage: true, runWorkloads: true}}
	go func() { _, _ = reconcileOnce(t.Context(), idle, reconciler, owner) }()
	<-reconciler.started
	require.Contains(t, stacksOf(owner), "blockedReconciler.Reconcile")
	require.Empty(t, stacksOf(client.ObjectKey{Namespace: "shop", Name: "we"}), "another test's stacks are left out")
}
