package server

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch/apply/applytest"
)

// This file has a reconciler for each of the classic bugs.

const appContainer = "spec.template.spec.containers[name=app]"

// overwriteContainer is the usual CreateOrUpdate, which drops the container's defaults each time.
func overwriteContainer(own client.Client, owner client.Object, container corev1.Container) error {
	web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: owner.GetNamespace(), Name: "web"}}
	_, err := controllerutil.CreateOrUpdate(ctx, own, web, func() error {
		web.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
		web.Spec.Template.Labels = web.Spec.Selector.MatchLabels
		container.Name = "app"
		web.Spec.Template.Spec.Containers = []corev1.Container{container}
		return controllerutil.SetControllerReference(owner, web, own.Scheme())
	})
	return err
}

func (c *cluster) testSettleCreateOrUpdate(t *testing.T) {
	owner := c.newOwner(t, c.namespace(t), "owner")
	settle := func(image string) applytest.Outcome {
		return c.settle(t, owner, func(own client.Client) error {
			return overwriteContainer(own, owner, corev1.Container{Image: image})
		})
	}
	web := "Deployment " + owner.Namespace + "/web: "
	first := settle("web:1")
	require.Equal(t, []string{web + "created"}, first.Changes)
	require.Empty(t, first.Restarts)

	needless := fmt.Sprintf("needlessly written (%[1]s.imagePullPolicy, %[1]s.terminationMessagePath, "+
		"%[1]s.terminationMessagePolicy)", appContainer)
	require.Equal(t, applytest.Outcome{Writes: []string{web + needless}}, settle("web:1"))
	require.Equal(t, []string{web + "changed (" + appContainer + ".image)"}, settle("web:2").Restarts)
}

func (c *cluster) testSettleServerSideApply(t *testing.T) {
	owner := c.newOwner(t, c.namespace(t), "owner")
	settle := func(manager, password string) applytest.Outcome {
		secret := object(t, `{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: %s},
			data: {password: %s}}`, owner.Namespace, password)
		return c.settle(t, owner, func(own client.Client) error {
			desired := client.ApplyConfigurationFromUnstructured(secret.DeepCopy())
			return own.Apply(ctx, desired, client.FieldOwner(manager), client.ForceOwnership)
		})
	}
	login := "Secret " + owner.Namespace + "/login: "
	require.Equal(t, []string{login + "created; needlessly written"}, settle("operator", "b25l").Writes)
	require.Equal(t, []string{login + "changed (data.password)"}, settle("operator", "dHdv").Changes)
	require.Equal(t, []string{login + "changed (metadata.managedFields)"}, settle("renamed", "dHdv").Changes)
}

func (c *cluster) testSettleClientset(t *testing.T) {
	owner := c.newOwner(t, c.namespace(t), "owner")
	c.newOwner(t, owner.Namespace, "old")
	nameless, generated := metav1.ObjectMeta{GenerateName: "new-"}, ""
	create, dryRun := metav1.CreateOptions{}, []string{metav1.DryRunAll}
	start := func(config *rest.Config) reconcile.Reconciler {
		core := kubernetes.NewForConfigOrDie(config).CoreV1()
		settings := core.ConfigMaps(owner.Namespace)
		return reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			if generated != "" {
				_, err := settings.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "owner"}}, create)
				return reconcile.Result{}, client.IgnoreAlreadyExists(err)
			}
			created, err := settings.Create(ctx, &corev1.ConfigMap{ObjectMeta: nameless}, create)
			require.NoError(t, err)
			generated = created.Name
			old := metav1.ListOptions{FieldSelector: "metadata.name=old"}
			require.NoError(t, settings.DeleteCollection(ctx, metav1.DeleteOptions{}, old))

			// None of these is a write.
			require.NoError(t, settings.Delete(ctx, "owner", metav1.DeleteOptions{DryRun: dryRun}))
			_, err = settings.Create(ctx, &corev1.ConfigMap{ObjectMeta: nameless}, metav1.CreateOptions{DryRun: dryRun})
			require.NoError(t, err)
			about := corev1.ObjectReference{Namespace: owner.Namespace}
			event := &corev1.Event{ObjectMeta: nameless, InvolvedObject: about}
			_, err = core.Events(owner.Namespace).Create(ctx, event, create)
			return reconcile.Result{}, err
		})
	}
	outcome := applytest.Settle(t, c.config, client.ObjectKeyFromObject(owner), start)
	in := "ConfigMap " + owner.Namespace + "/"
	changes := []string{in + generated + ": created", in + "old: deleted"}
	require.Equal(t, changes, outcome.Changes)
	require.Equal(t, append(changes, in+"owner: refused as AlreadyExists"), outcome.Writes)
}

func (c *cluster) testSettleMapOrder(t *testing.T) {
	owner := c.newOwner(t, c.namespace(t), "owner")
	failure := failureOfSettle(c.config, owner, c.reconciling(t, func(own client.Client) error {
		container := corev1.Container{Image: "web:1"}
		for name := range sets.New("A", "B", "C", "D", "E") {
			container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: "hidden"})
		}
		return overwriteContainer(own, owner, container)
	}))
	require.Contains(t, failure, "it keeps changing Deployment "+owner.Namespace+"/web: changed ("+appContainer+".env)")
	require.NotContains(t, failure, "hidden")
}

func (c *cluster) testSettleTimestamp(t *testing.T) {
	site := &operator.Site{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace(t), Name: "web"}}
	require.NoError(t, c.Create(ctx, site))
	failure := failureOfSettle(c.config, site, c.reconciling(t, func(own client.Client) error {
		site.Status.Conditions = []metav1.Condition{{Type: "Ready", LastTransitionTime: metav1.Now()}}
		return own.Status().Update(ctx, site)
	}))
	require.Contains(t, failure, "Site "+site.Namespace+"/web: changed (status.conditions[*].lastTransitionTime)")
}

// A fake client would accept this upgrade.
func (c *cluster) testSettleLastingError(t *testing.T) {
	owner := c.newOwner(t, c.namespace(t), "owner")
	require.NoError(t, overwriteContainer(c, owner, corev1.Container{Image: "web:1"}))
	failure := failureOfSettle(c.config, owner, c.reconciling(t, func(own client.Client) error {
		web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: owner.Namespace, Name: "web"}}
		_, err := controllerutil.CreateOrUpdate(ctx, own, web, func() error {
			web.Spec.Selector.MatchLabels["new"], web.Spec.Template.Labels["new"] = "label", "label"
			return nil
		})
		return err
	}))
	require.Contains(t, failure, "the server answered Invalid spec.selector")
}

func (c *cluster) testSettleTerminalError(t *testing.T) {
	owner := c.newOwner(t, c.namespace(t), "owner")
	outcome := c.settle(t, owner, func(own client.Client) error {
		return errors.Join(readsOnly(owner)(own), reconcile.TerminalError(errors.New("the spec is wrong")))
	})
	require.Equal(t, applytest.Outcome{Errors: []string{"terminal error: the spec is wrong"}}, outcome)
}

func (c *cluster) testSettleLateChange(t *testing.T) {
	owner := c.newOwner(t, c.namespace(t), "owner")
	start := func(config *rest.Config) reconcile.Reconciler {
		own, err := client.New(config, client.Options{})
		require.NoError(t, err)
		due := time.Now().Add(4 * time.Second)
		return reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			if left := time.Until(due); left > 0 {
				return reconcile.Result{RequeueAfter: left}, nil
			}
			return reconcile.Result{}, client.IgnoreNotFound(own.Delete(ctx, owner))
		})
	}
	outcome := applytest.Settle(t, c.config, client.ObjectKeyFromObject(owner), start)
	require.Equal(t, []string{"ConfigMap " + owner.Namespace + "/owner: deleted"}, outcome.Changes)
}

func (c *cluster) testSettleMistakes(t *testing.T) {
	owner := c.newOwner(t, c.namespace(t), "owner")
	for want, start := range map[string]starter{
		"are all required":           nil,
		"start returned no":          func(*rest.Config) reconcile.Reconciler { return nil },
		"crashed: the release broke": c.reconciling(t, func(client.Client) error { panic("the release broke") }),
		"no request was sent":        c.reconciling(t, func(client.Client) error { return readsOnly(owner)(c) }),
	} {
		require.Contains(t, failureOfSettle(c.config, owner, start), want)
	}

	stranger := rest.CopyConfig(c.config)
	stranger.Impersonate.UserName = "stranger"
	failure := failureOfSettle(stranger, owner, c.reconciling(t, readsOnly(owner)))
	require.Regexp(t, "listing .* is forbidden", failure)
}
