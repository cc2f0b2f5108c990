package server

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	serverfeatures "k8s.io/apiserver/pkg/features"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/dynamic"
	clientfeatures "k8s.io/client-go/features"
	clientfeaturestesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/rest"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch/apply/applytest"
)

var settlePrograms = flag.String("settle-programs", "", "a folder of builds of matrix/testdata/settle, to run too")

// No controller runs on this control plane, as in envtest.
func TestSettle(t *testing.T) {
	c := start(t)
	c.setUp(t, object(t, operator.CRD))
	operator.AddToScheme(c.Scheme())
	c.setUp(t, object(t, `{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/disks,
		allowVolumeExpansion: true,
		metadata: {name: growing, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`))
	t.Run("the test in the docs", c.testSettleAsDocumented)

	// These mostly wait, so they all run at once, and not just as many as t.Parallel would allow.
	var running sync.WaitGroup
	for name, test := range map[string]func(*testing.T){
		"CreateOrUpdate":             c.testSettleCreateOrUpdate,
		"server-side apply":          c.testSettleServerSideApply,
		"a Clientset":                c.testSettleClientset,
		"a list from a map":          c.testSettleMapOrder,
		"a timestamp":                c.testSettleTimestamp,
		"an error that stays":        c.testSettleLastingError,
		"a terminal error":           c.testSettleTerminalError,
		"a refused upgrade":          c.testSettleRefusedUpgrade,
		"a refused value":            c.testSettleRefusedValue,
		"a mistyped key":             c.testSettleMistypedKey,
		"another writer":             c.testSettleOtherWriter,
		"an endless writer":          c.testSettleEndlessWriter,
		"a late change":              c.testSettleLateChange,
		"mistakes in the test":       c.testSettleMistakes,
		"workloads":                  c.testSettleWorkloads,
		"statuses that the test set": c.testSettleKeepsStatuses,
		"a reconcile that waits":     c.testSettleWaitingReconcile,
		"deletes":                    c.testSettleDeletes,
		"a cluster-scoped owner":     c.testSettleClusterScopedOwner,
		"an owner in another place":  c.testSettleMisplacedOwner,
		"the example operator":       c.testSettleExampleOperator,
		"other versions":             c.testSettleUnderOtherVersions,
	} {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

// CBOR is behind feature gates, which hold for the whole process.
func TestSettleWithCBOR(t *testing.T) {
	const enabled = true
	serverGates := utilfeature.DefaultFeatureGate
	featuregatetesting.SetFeatureGateDuringTest(t, serverGates, serverfeatures.CBORServingAndStorage, enabled)
	clientfeaturestesting.SetFeatureDuringTest(t, clientfeatures.ClientsAllowCBOR, enabled)
	clientfeaturestesting.SetFeatureDuringTest(t, clientfeatures.ClientsPreferCBOR, enabled)
	c := start(t)
	c.config.ContentType = "application/cbor"
	t.Run("a Clientset", c.testSettleClientset)

	web := podRunner(t, "Deployment", c.namespace(t))
	require.NoError(t, c.Create(ctx, web))
	unstructured.RemoveNestedField(web.Object, "spec", "revisionHistoryLimit")
	web.SetResourceVersion("")
	web.SetManagedFields(nil)
	start := func(config *rest.Config) reconcile.Reconciler {
		deployments := dynamic.NewForConfigOrDie(config).Resource(appsv1.SchemeGroupVersion.WithResource("deployments"))
		return reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			_, err := deployments.Namespace(web.GetNamespace()).Update(ctx, web, metav1.UpdateOptions{})
			return reconcile.Result{}, err
		})
	}
	outcome := applytest.Settle(t, c.config, client.ObjectKeyFromObject(web), start)
	want := "Deployment " + web.GetNamespace() + "/web: needlessly written (spec.revisionHistoryLimit)"
	require.Equal(t, []string{want}, outcome.Writes)
}

// testSettleUnderOtherVersions builds a test in the root module, which has the oldest controller-runtime.
func (c *cluster) testSettleUnderOtherVersions(t *testing.T) {
	folder := *settlePrograms
	if folder == "" {
		folder = t.TempDir()
		const source = "integration/matrix/testdata/settle/settle_test.go"
		build := exec.Command("go", "test", "-vet=off", "-c", "-o", filepath.Join(folder, "oldest"), source)
		build.Dir = "../.."
		output, err := build.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	programs, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.NotEmpty(t, programs)
	access, err := json.Marshal(map[string]any{
		"Host": c.config.Host, "BearerToken": c.config.BearerToken,
		"CAData": c.config.CAData, "ServerName": c.config.ServerName,
	})
	require.NoError(t, err)
	for _, program := range programs {
		command := exec.CommandContext(t.Context(), filepath.Join(folder, program.Name()), "-test.v")
		command.Stdin = bytes.NewReader(access)
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s: %s", program.Name(), output)
		require.Contains(t, string(output), "--- PASS: TestSettle")
	}
}

type starter = func(*rest.Config) reconcile.Reconciler

// reconciling starts a reconciler that has an uncached client.
func (c *cluster) reconciling(t *testing.T, pass func(client.Client) error) starter {
	return func(config *rest.Config) reconcile.Reconciler {
		own, err := client.New(config, client.Options{Scheme: c.Scheme()})
		require.NoError(t, err)
		return reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, pass(own)
		})
	}
}

// settle settles a reconciler that has an uncached client.
func (c *cluster) settle(t *testing.T, owner client.Object, pass func(client.Client) error) applytest.Outcome {
	t.Helper()
	return applytest.Settle(t, c.config, client.ObjectKeyFromObject(owner), c.reconciling(t, pass))
}

// readsOnly is a reconcile that leaves everything to the controllers that Settle plays.
func readsOnly(owner client.Object) func(client.Client) error {
	return func(own client.Client) error {
		return client.IgnoreNotFound(own.Get(ctx, client.ObjectKeyFromObject(owner), blank(owner)))
	}
}

// doomedTest is a test that is meant to fail. It has only the methods that Settle may need.
type doomedTest struct {
	testing.TB
	failure, log string
}

func (*doomedTest) Helper()                  {}
func (*doomedTest) Context() context.Context { return ctx }

func (d *doomedTest) Logf(format string, args ...any) { d.log += fmt.Sprintf(format+"\n", args...) }

func (d *doomedTest) Fatalf(format string, args ...any) {
	d.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

// observeSettle returns what Settle returns, and the test that it has logged to or failed.
func observeSettle(config *rest.Config, owner client.ObjectKey, start starter) (applytest.Outcome, *doomedTest) {
	test := new(doomedTest)
	var outcome applytest.Outcome
	var running sync.WaitGroup
	running.Go(func() { outcome = applytest.Settle(test, config, owner, start) })
	running.Wait()
	return outcome, test
}

// failureOfSettle returns the message with which Settle fails a test, or "".
func failureOfSettle(config *rest.Config, owner client.Object, start starter) string {
	_, test := observeSettle(config, client.ObjectKeyFromObject(owner), start)
	return test.failure
}
