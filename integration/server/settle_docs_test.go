package server

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch/apply/applytest"
)

// SiteReconciler is an operator that does not use this library.
type SiteReconciler struct{ client.Client }

func (r *SiteReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	site := new(operator.Site)
	if err := r.Get(ctx, request.NamespacedName, site); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, r, web, func() error {
		web.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"site": site.Name}}
		web.Spec.Template.Labels = web.Spec.Selector.MatchLabels
		if len(web.Spec.Template.Spec.Containers) == 0 {
			web.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app"}}
		}
		web.Spec.Template.Spec.Containers[0].Image = site.Spec.Image
		return controllerutil.SetControllerReference(site, web, r.Scheme())
	})
	return reconcile.Result{}, err
}

// testSettleAsDocumented is the test in docs/testing.md. Envtest uses our server, unless it is given its own binaries.
func (c *cluster) testSettleAsDocumented(t *testing.T) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		t.Setenv("USE_EXISTING_CLUSTER", "true")
		t.Setenv("KUBECONFIG", c.writeKubeconfig(t))
	}
	scheme, crdFolder := c.Scheme(), "../operator"

	env := &envtest.Environment{CRDDirectoryPaths: []string{crdFolder}}
	config, err := env.Start()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, env.Stop()) })

	admin, err := client.New(config, client.Options{Scheme: scheme})
	require.NoError(t, err)
	site := &operator.Site{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"},
		Spec:       operator.SiteSpec{Image: "web:1"},
	}
	require.NoError(t, admin.Create(t.Context(), site))
	key := client.ObjectKeyFromObject(site)

	start := func(config *rest.Config) reconcile.Reconciler {
		c, err := client.New(config, client.Options{Scheme: scheme})
		require.NoError(t, err)
		return &SiteReconciler{Client: c}
	}
	applytest.Settle(t, config, key, start)
	require.Zero(t, applytest.Settle(t, config, key, start))

	startLastRelease := start
	applytest.Settle(t, config, key, startLastRelease)
	upgrade := applytest.Settle(t, config, key, start)
	require.Empty(t, upgrade.Errors)
	require.Empty(t, upgrade.Restarts)
}

func (c *cluster) writeKubeconfig(t *testing.T) string {
	file := filepath.Join(t.TempDir(), "config")
	require.NoError(t, clientcmd.WriteToFile(kubeconfig.Config{
		Clusters: map[string]*kubeconfig.Cluster{"test": {
			Server: c.config.Host, CertificateAuthorityData: c.config.CAData, TLSServerName: c.config.ServerName,
		}},
		AuthInfos:      map[string]*kubeconfig.AuthInfo{"test": {Token: c.config.BearerToken}},
		Contexts:       map[string]*kubeconfig.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, file))
	return file
}
