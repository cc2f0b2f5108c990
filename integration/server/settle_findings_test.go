package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/objectmatcher/objectmatcher/patch/apply/applytest"
)

// This file tests that Settle's findings mislead nobody: no false pass, no false blame and no value.

const addsPassword = `{"spec":{"template":{"spec":{"containers":[
	{"name":"app","env":[{"name":"PW","value":"hunter2"}]}]}}}}`

func (c *cluster) testSettleRefusedUpgrade(t *testing.T) {
	set := podRunner(t, "StatefulSet", c.namespace(t))
	require.NoError(t, c.Create(ctx, set))
	ignoresRefusal := func(config *rest.Config) reconcile.Reconciler {
		own, err := client.New(config, client.Options{})
		require.NoError(t, err)
		return reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			_ = own.Patch(ctx, set, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"serviceName":"other"}}`)))
			return reconcile.Result{RequeueAfter: 30 * time.Second}, nil
		})
	}
	outcome, test := observeSettle(c.config, client.ObjectKeyFromObject(set), ignoresRefusal)
	require.Empty(t, test.failure)
	require.Len(t, outcome.Errors, 1)
	require.Regexp(t, `^StatefulSet .*/web: refused as immutable \(.*spec.serviceName\)$`, outcome.Errors[0])
	require.Contains(t, test.log, outcome.Errors[0])
	require.Contains(t, test.log, "it still asks to run again after 30s")
}

func (c *cluster) testSettleRefusedValue(t *testing.T) {
	job := podRunner(t, "Job", c.namespace(t))
	require.NoError(t, c.Create(ctx, job))
	patch := client.RawPatch(types.StrategicMergePatchType, []byte(addsPassword))
	require.ErrorContains(t, c.Patch(ctx, job, patch), "hunter2")
	for name, pass := range map[string]func(client.Client) error{
		"a panic": func(own client.Client) error { panic(own.Patch(ctx, job, patch)) },
		"a dry run, not wrapped": func(own client.Client) error {
			return reconcile.TerminalError(errors.New(own.Patch(ctx, job, patch, client.DryRunAll).Error()))
		},
	} {
		outcome, test := observeSettle(c.config, client.ObjectKeyFromObject(job), c.reconciling(t, pass))
		shown := fmt.Sprint(outcome, test.log, test.failure)
		require.Contains(t, shown, "the server answered Invalid spec.template", name)
		require.NotContains(t, shown, "hunter2", name)
	}
}

func (c *cluster) testSettleMistypedKey(t *testing.T) {
	owner := c.newOwner(t, c.namespace(t), "owner")
	mistyped := owner.DeepCopy()
	mistyped.Name = "onwer"
	want := []string{"the server has no object named " + owner.Namespace + "/onwer"}
	require.Equal(t, want, c.settle(t, mistyped, readsOnly(mistyped)).Errors)

	require.NoError(t, c.Create(ctx, controlledBy(owner, podRunner(t, "Deployment", owner.Namespace))))
	require.NoError(t, c.Delete(ctx, owner))
	require.Empty(t, c.settle(t, owner, readsOnly(owner)).Errors, "a deleted owner has left its child")
}

// withOtherWriter returns a config under which a workload's template is edited just before each chosen request.
func (c *cluster) withOtherWriter(
	t *testing.T, workload *unstructured.Unstructured, isChosen func(*http.Request) bool,
) *rest.Config {
	config, edits := rest.CopyConfig(c.config), 0
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if isChosen(request) {
				edits++
				edit := fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{"other":"%d"}}}}}`, edits)
				require.NoError(t, c.Patch(ctx, workload.DeepCopy(), client.RawPatch(types.MergePatchType, edit)))
			}
			return next.RoundTrip(request)
		})
	})
	return config
}

func (c *cluster) testSettleOtherWriter(t *testing.T) {
	web := podRunner(t, "Deployment", c.namespace(t))
	pass := func(own client.Client) error {
		desired := client.ApplyConfigurationFromUnstructured(web.DeepCopy())
		same := client.RawPatch(types.JSONPatchType, []byte(`[{"op":"replace","path":"/spec/replicas","value":2}]`))
		return errors.Join(own.Apply(ctx, desired, client.FieldOwner("operator")), own.Patch(ctx, web.DeepCopy(), same))
	}
	require.NoError(t, pass(c))
	patches := 0
	config := c.withOtherWriter(t, web, func(request *http.Request) bool {
		if request.Method != http.MethodPatch {
			return false
		}
		patches++
		return patches < 10 && patches%2 == 1
	})
	outcome := applytest.Settle(t, config, client.ObjectKeyFromObject(web), c.reconciling(t, pass))
	want := []string{"Deployment " + web.GetNamespace() + "/web: needlessly written"}
	require.Equal(t, applytest.Outcome{Writes: want}, outcome)
}

func (c *cluster) testSettleEndlessWriter(t *testing.T) {
	web := podRunner(t, "Deployment", c.namespace(t))
	require.NoError(t, c.Create(ctx, web))
	config := c.withOtherWriter(t, web, func(request *http.Request) bool { return request.Method == http.MethodPut })
	failure := failureOfSettle(config, web, c.reconciling(t, readsOnly(web)))
	require.Contains(t, failure, web.GetNamespace()+"/web: changed (spec.template.metadata.annotations.other)")
}
