package server

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// These parts of TestChildren limit what the operator can see or do.

// underManager gives the operator a manager's cache, with the index, and returns that manager's client.
func (f *family) underManager(access *rest.Config, options ctrl.Options, indexed ...client.Object) client.Client {
	options.Scheme, options.Metrics = f.Scheme(), metricsserver.Options{BindAddress: "0"}
	manager, err := ctrl.NewManager(access, options)
	require.NoError(f.t, err)
	for range 2 { // two Appliers may share a cache
		f.children.Applier, err = apply.ForManager(manager)
		require.NoError(f.t, err)
		require.NoError(f.t, f.children.Applier.IndexCache(ctx, manager.GetFieldIndexer(), indexed...))
	}
	runManager(f.t, manager)
	return manager.GetClient()
}

func (f *family) testConfined() {
	home, allowed, forbidden := f.owner.Namespace, f.namespace(f.t), f.namespace(f.t)
	account := "system:serviceaccount:" + home + ":default"
	grant := func(kind, namespace, rules string) {
		f.setUp(f.t, object(f.t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s, namespace: %s}, rules: [%s]}`,
			kind, home, namespace, rules))
		f.setUp(f.t, object(f.t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: %[1]sBinding, metadata: {name: %s, namespace: %s},
			roleRef: {kind: %[1]s, name: %[2]s}, subjects: [{kind: ServiceAccount, namespace: %[2]s, name: default}]}`, kind, home, namespace))
	}
	grant("Role", home, `{apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch, delete]},
		{apiGroups: [""], resources: [events], verbs: [create, patch]}, {apiGroups: [example.com], resources: [sites], verbs: [get, patch]}`)
	grant("Role", allowed, `{apiGroups: [""], resources: [configmaps], verbs: [get, create, patch, delete]}`)
	grant("ClusterRole", "", `{apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [get, create, patch, delete]}`)
	access := rest.CopyConfig(f.config)
	access.Impersonate.UserName = account
	f.children.Kinds = []client.Object{&corev1.ConfigMap{}, &rbacv1.ClusterRole{}}
	confined := f.underManager(access, ctrl.Options{
		Cache:  cache.Options{DefaultNamespaces: map[string]cache.Config{home: {}}},
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: f.children.Kinds}},
	}, &corev1.ConfigMap{}) // an index that the client does not read
	eventually(f.t, "the rights", func() bool {
		mayRead := func(namespace string, kind client.Object) bool {
			return apierrors.IsNotFound(confined.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "x"}, kind))
		}
		return mayRead("", new(rbacv1.ClusterRole)) && mayRead(home, new(corev1.ConfigMap)) && mayRead(allowed, new(corev1.ConfigMap))
	})

	in := func(namespace string) client.Object {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "a"}}
	}
	wanted := []client.Object{in(home), in(allowed), f.clusterRole("a")}
	f.until("Ready", naming(wanted...))
	report, err := f.run(naming(in(forbidden)))
	require.True(f.t, apierrors.IsForbidden(err), "%v", err)
	require.Contains(f.t, report.Ready.Message, "Not ready: ConfigMap "+forbidden+"/a (Forbidden).")
	f.requireExist(true, wanted...)
	f.until("Ready", naming(wanted[2]))
	f.requireExist(false, wanted[:2]...)

	eventually(f.t, "all events on the owner", func() bool {
		var events corev1.EventList
		require.NoError(f.t, f.List(ctx, &events, client.InNamespace(home), client.MatchingFields{"involvedObject.uid": string(f.owner.UID)}))
		all := fmt.Sprint(events.Items)
		return strings.Contains(all, "Created ClusterRole") && strings.Contains(all, "Pruned ConfigMap "+allowed) && strings.Contains(all, "is forbidden")
	})
	require.NoError(f.t, f.Delete(ctx, f.owner))
	f.finalize()
	f.requireExist(false, wanted[2])
}

func (f *family) testFilteredCache() {
	counted, seen := f.counted()
	unserved := object(f.t, "{apiVersion: never.example.com/v1, kind: Monitor}")
	f.children.Kinds = []client.Object{&corev1.ConfigMap{}, &rbacv1.ClusterRole{}, unserved}
	cached := f.underManager(counted, ctrl.Options{
		Cache: cache.Options{DefaultLabelSelector: labels.SelectorFromSet(labels.Set{"cached": "yes"})},
	}, f.children.Kinds...)
	shown := []client.Object{f.settings("shown"), f.clusterRole("shown")}
	for _, obj := range shown {
		obj.SetLabels(map[string]string{"cached": "yes"})
	}
	hidden, users := f.clusterRole("hidden"), f.clusterRole("users")
	f.createAnnotatedOrFail(users)
	_, err := f.run(naming(append(shown, hidden, users)...))
	require.ErrorIs(f.t, err, apply.ErrOwned)
	require.NotContains(f.t, f.owner.Annotations[farList], users.GetName())

	_, err = f.run(func(*apply.Pass) (bool, error) { return false, nil })
	require.NoError(f.t, err)
	require.Contains(f.t, f.owner.Annotations[farList], hidden.GetName(), "the cache does not prove that it is gone")
	f.until("Ready", naming(shown...))
	f.requireExist(false, hidden)

	eventually(f.t, "a pass that sends no request", func() bool {
		before := seen.all.Load()
		f.until("Ready", naming(shown...))
		return seen.all.Load() == before
	})
	require.NoError(f.t, cached.Get(ctx, client.ObjectKeyFromObject(shown[0]), new(corev1.ConfigMap)))
	f.until("Ready", naming())
	f.requireExist(false, shown...)
}

// testFailures loses the answer to each request in turn, whether or not that has landed, and then deletes the owner.
func (f *family) testFailures() {
	errLost := errors.New("the connection was lost")
	for round, failed := 0, true; failed; round++ {
		f, lands := f.newFamily(f.t), round%2 == 1
		f.children.Kinds = []client.Object{&corev1.ConfigMap{}, &rbacv1.ClusterRole{}}
		var requests atomic.Int64
		access := rest.CopyConfig(f.config)
		access.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(r *http.Request) (*http.Response, error) {
				if requests.Add(1) != int64(round/2+1) {
					return next.RoundTrip(r)
				}
				if lands {
					reply, err := next.RoundTrip(r)
					require.NoError(f.t, err)
					require.NoError(f.t, reply.Body.Close())
				}
				return nil, errLost
			})
		})
		flaky, err := client.New(access, client.Options{Scheme: f.Scheme(), Mapper: f.RESTMapper()})
		require.NoError(f.t, err)
		f.children.Applier, err = apply.New(flaky)
		require.NoError(f.t, err)

		old, next := []client.Object{f.settings("a"), f.clusterRole("a")}, []client.Object{f.settings("b"), f.clusterRole("b")}
		_, firstErr := f.run(naming(old...))
		_, _ = f.run(naming(next...))
		for i := range old {
			require.True(f.t, firstErr != nil || f.exists(f.t, old[i]) || f.exists(f.t, next[i]), "round %d: pruned before its successor", round)
		}
		require.NoError(f.t, f.Delete(ctx, f.owner))
		for owner := new(operator.Site); f.Get(ctx, client.ObjectKeyFromObject(f.owner), owner) == nil; {
			_, err := f.children.Reconcile(ctx, owner, naming())
			require.True(f.t, err == nil || errors.Is(err, errLost), "%v", err)
		}
		f.requireExist(false, old[1], next[1])
		failed = requests.Load() > int64(round/2)
	}
}
