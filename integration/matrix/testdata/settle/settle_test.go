// Package settle runs Settle with each version's own clients.
// TestSettle in integration/server runs it, and gives it a server's config on its standard input.
package settle

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/objectmatcher/objectmatcher/patch/apply/applytest"
)

func TestSettle(t *testing.T) {
	config := new(rest.Config)
	require.NoError(t, json.NewDecoder(os.Stdin).Decode(config))
	c, err := client.New(config, client.Options{})
	require.NoError(t, err)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "settle-"}}
	require.NoError(t, c.Create(t.Context(), namespace))
	named := metav1.ObjectMeta{Namespace: namespace.Name, Name: "web"}
	owner := &corev1.ConfigMap{ObjectMeta: named}
	require.NoError(t, c.Create(t.Context(), owner))

	settle := func(image string) applytest.Outcome {
		start := func(config *rest.Config) reconcile.Reconciler {
			c, err := client.New(config, client.Options{})
			require.NoError(t, err)
			return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
				if err := c.Get(ctx, request.NamespacedName, owner); err != nil {
					return reconcile.Result{}, reconcile.TerminalError(err)
				}
				web := &appsv1.Deployment{ObjectMeta: named}
				_, err := controllerutil.CreateOrUpdate(ctx, c, web, func() error {
					web.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
					web.Spec.Template.Labels = web.Spec.Selector.MatchLabels
					web.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: image}}
					return controllerutil.SetControllerReference(owner, web, c.Scheme())
				})
				if err == nil && web.Status.AvailableReplicas == 0 {
					err = errors.New("the Deployment is not available")
				}
				return reconcile.Result{}, err
			})
		}
		return applytest.Settle(t, config, client.ObjectKeyFromObject(owner), start)
	}
	entry := "Deployment " + namespace.Name + "/web: "
	first := settle("web:1")
	require.Equal(t, []string{entry + "created"}, first.Changes)
	require.Len(t, first.Writes, 1)
	const container = "spec.template.spec.containers[name=app]"
	require.Contains(t, first.Writes[0], "needlessly written ("+container+".imagePullPolicy")
	require.Equal(t, []string{entry + "changed (" + container + ".image)"}, settle("web:2").Restarts)

	require.NoError(t, c.Delete(t.Context(), owner, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	require.Equal(t, applytest.Outcome{
		Restarts: []string{entry + "deleted with its pods"},
		Errors:   []string{`terminal error: configmaps "web" not found`},
	}, settle("web:2"))
}
