package server

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

const lastRelease = "29348d1"

// buildLastRelease returns the path of testdata/released, built with that release's library and example operator.
// Frozen objects would not do here: a server gives them new UIDs, and the digest in the pod template depends on one.
func buildLastRelease(t *testing.T) string {
	folder := t.TempDir()
	script := `git -C ../.. archive "$1" | tar -x -C "$2" && cp -r testdata/released "$2/integration" &&
		go build -C "$2/integration" -o ../program ./released`
	output, err := exec.Command("sh", "-c", script, "sh", lastRelease, folder).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return filepath.Join(folder, "program")
}

// upgradedSite is a Site that the last release has set up, with a second password in another namespace.
type upgradedSite struct {
	*site
	resource    *operator.Site
	farPassword *corev1.Secret
	applier     *apply.Applier
}

func (c *cluster) newUpgradedSite(t *testing.T, program string) *upgradedSite {
	s, resource := c.newSite(t)
	far := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace(t), Name: s.meta.Namespace}}
	runLastRelease := func() {
		command := exec.Command(program, s.meta.Namespace, far.Namespace)
		command.Env = append(os.Environ(), "KUBECONFIG="+c.writeKubeconfig(t))
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	runLastRelease()
	s.finishMigration()
	runLastRelease()
	s.scaleTo3()
	require.True(t, metav1.IsControlledBy(c.read(t, resource.Password()), resource))
	require.Contains(t, c.read(t, resource).GetAnnotations()["vault.example.com/children"], far.Namespace)

	applier, err := apply.NewWithConfig(c.Client, apply.Config{FieldManager: "operator"})
	require.NoError(t, err)
	return &upgradedSite{s, resource, c.read(t, far).(*corev1.Secret), applier}
}

// reconcile does with this release what testdata/released does with the last. Its second pass names farPasswords.
func (u *upgradedSite) reconcile(farPasswords ...client.Object) {
	request := ctrl.Request{NamespacedName: client.ObjectKeyFromObject(u.resource)}
	_, err := operator.New(u.Client, u.applier).Reconcile(ctx, request)
	require.NoError(u.t, err)
	stored := new(operator.Site)
	if !u.has(stored) {
		return
	}
	vault := apply.Children{Applier: u.applier, Domain: "vault.example.com", Kinds: []client.Object{&corev1.Secret{}}}
	_, err = vault.Reconcile(ctx, stored, func(pass *apply.Pass) (bool, error) {
		for _, password := range farPasswords {
			pass.Apply(ctx, password, patch.SetOnce("stringData.PASSWORD"))
		}
		return true, nil
	})
	require.NoError(u.t, err)
}

func (u *upgradedSite) requirePasswordsOutliveTheSite() {
	require.NoError(u.t, u.Delete(ctx, u.resource))
	u.reconcile()
	require.False(u.t, u.exists(u.t, u.resource) || u.exists(u.t, u.resource.ClusterRole()))
	eventually(u.t, "the collector", func() bool { return !u.has(new(appsv1.StatefulSet)) })
	u.awaitCollector(u.t)
	password := u.read(u.t, u.resource.Password()).(*corev1.Secret)
	require.Equal(u.t, u.precious["password"], string(password.Data["PASSWORD"]))
	require.Equal(u.t, u.farPassword.Data, u.read(u.t, u.farPassword).(*corev1.Secret).Data)
}

func TestAnUpgradeFromTheLastRelease(t *testing.T) {
	program := buildLastRelease(t)
	c := start(t)
	c.setUp(t, object(t, operator.CRD))
	operator.AddToScheme(c.Scheme())
	c.runStatefulCluster(t)

	t.Run("nothing restarts, and nothing is lost", func(t *testing.T) {
		u := c.newUpgradedSite(t, program)
		set, migration := &appsv1.StatefulSet{ObjectMeta: u.meta}, u.resource.Migration()
		setBefore, migrationBefore := c.read(t, set), c.read(t, migration)
		farPassword := u.resource.Password()
		farPassword.Namespace, farPassword.Name = u.farPassword.Namespace, u.farPassword.Name
		u.reconcile(farPassword)

		require.Equal(t, setBefore.GetUID(), c.read(t, set).GetUID())
		require.Equal(t, setBefore.GetGeneration(), c.read(t, set).GetGeneration())
		require.Equal(t, migrationBefore.GetUID(), c.read(t, migration).GetUID(), "the migration does not run again")
		require.Equal(t, u.precious, u.inventory())
		require.Empty(t, c.read(t, u.resource.Password()).GetOwnerReferences())
		stored := c.read(t, u.resource).(*operator.Site)
		require.True(t, isReady(stored))
		require.Equal(t, string(stored.UID), stored.Annotations["sites.example.com/witness"])
		require.Zero(t, u.live(-1), "one pass is the whole upgrade")
		u.requirePasswordsOutliveTheSite()
	})
	t.Run("a far password that is no longer named", func(t *testing.T) {
		u := c.newUpgradedSite(t, program)
		u.reconcile()
		u.requirePasswordsOutliveTheSite()
	})
}
