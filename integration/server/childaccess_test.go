package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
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

// grant gives the operator rights in a namespace, or with none in the whole cluster. It returns the operator's access.
func (f *family) grant(namespace string, rules ...string) *rest.Config {
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1"
	user, name, kind := f.owner.Namespace, fmt.Sprint("grant-", names.Add(1)), "Role"
	if namespace == "" {
		kind = "ClusterRole"
	}
	rules = append(rules, "{apiGroups: [''], resources: [nodes, pods], resourceNames: ["+name+"], verbs: [get]}")
	f.setUp(f.t, object(f.t, "{%s, kind: %s, metadata: {name: %s, namespace: %s}, rules: [%s]}",
		rbac, kind, name, namespace, strings.Join(rules, ",")))
	f.setUp(f.t, object(f.t, `{%s, kind: %sBinding, metadata: {name: %s, namespace: %s},
		roleRef: {kind: %[2]s, name: %[3]s}, subjects: [{kind: User, name: %[5]s}]}`,
		rbac, kind, name, namespace, user))
	access := rest.CopyConfig(f.config)
	access.Impersonate.UserName = user
	limited := f.clientFor(access)
	eventually(f.t, "the rights", func() bool {
		key := client.ObjectKey{Namespace: cmp.Or(namespace, user), Name: name}
		return apierrors.IsNotFound(limited.Get(ctx, key, new(corev1.Pod)))
	})
	return access
}

func (f *family) clientFor(access *rest.Config) client.Client {
	c, err := client.New(access, client.Options{Scheme: f.Scheme(), Mapper: f.RESTMapper()})
	require.NoError(f.t, err)
	return c
}

const (
	basicRights = `{apiGroups: ["", apps, example.com], resources: [configmaps, events, statefulsets, sites],
		verbs: ["*"]}`
	roleRights = `{apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: ["*"]}`
	// revisionRights are for a witness and a record. They allow no informer.
	revisionRights = `{apiGroups: [apps], resources: [controllerrevisions], verbs: [get, create, delete]}`
)

func (f *family) testWithoutWitness() {
	f.children.Kinds = []client.Object{&corev1.ConfigMap{}, &rbacv1.ClusterRole{}}
	f.restart(f.clientFor(f.grant("", basicRights, roleRights)))
	for _, name := range []string{"old", "new"} {
		_, err := f.run(naming(f.clusterRole(name), f.settings(name)))
		require.ErrorContains(f.t, err, "get, create and delete on controllerrevisions")
	}
	f.requireExist(false, f.clusterRole("old"), f.settings("old"))
	require.NoError(f.t, f.Delete(ctx, f.owner))
	_, err := f.run(naming())
	require.ErrorContains(f.t, err, f.clusterRole("new").GetName())
	require.False(f.t, f.exists(f.t, f.owner))
	f.requireExist(true, f.clusterRole("new"))
}

func (f *family) testReadYourWrites() {
	f.children.Kinds = []client.Object{&appsv1.StatefulSet{}, &rbacv1.ClusterRole{}}
	consistent := &client.CacheOptions{EnableReadYourWritesConsistency: new(true)}
	access := f.grant("", basicRights, roleRights, revisionRights)
	f.underManager(access, ctrl.Options{Client: client.Options{Cache: consistent}})
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, size := range []string{"1Gi", "2Gi"} {
		f.until("Ready", func(pass *apply.Pass) (bool, error) {
			pass.Apply(bounded, f.clusterRole("far"))
			pass.Recreate(bounded, inForm(f.t, "typed", f.child(setKind, setWith("data", size, ""))))
			return true, nil
		})
	}
	require.NoError(f.t, f.Delete(ctx, f.owner))
	f.finalize()
	f.requireExist(false, f.clusterRole("far"))
}

func (f *family) testConfined() {
	home, allowed, forbidden := f.owner.Namespace, f.namespace(f.t), f.namespace(f.t)
	f.grant(home, basicRights, revisionRights)
	f.grant(allowed, `{apiGroups: [""], resources: [configmaps], verbs: [get, create, patch, delete]}`)
	access := f.grant("", `{apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles],
		verbs: [get, create, patch, delete]}`)
	f.children.Kinds = []client.Object{&corev1.ConfigMap{}, &rbacv1.ClusterRole{}}
	f.underManager(access, ctrl.Options{
		Cache:  cache.Options{DefaultNamespaces: map[string]cache.Config{home: {}}},
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&rbacv1.ClusterRole{}}}},
	}, &corev1.ConfigMap{})

	in := func(namespace string) client.Object {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "a"}}
	}
	wanted := []client.Object{in(home), in(allowed), f.clusterRole("a")}
	f.until("Ready", naming(wanted...))
	report, err := f.run(naming(in(forbidden)))
	require.True(f.t, apierrors.IsForbidden(err), "%v", err)
	require.Contains(f.t, report.Ready.Message, "Not ready: ConfigMap "+forbidden+"/a (Forbidden).")
	f.requireExist(true, wanted...)
	eventually(f.t, "the prunes", func() bool {
		f.must(naming(wanted[2]))
		return !f.exists(f.t, wanted[0]) && !f.exists(f.t, wanted[1])
	})

	eventually(f.t, "all events on the owner", func() bool {
		var events corev1.EventList
		onOwner := client.MatchingFields{"involvedObject.uid": string(f.owner.UID)}
		require.NoError(f.t, f.List(ctx, &events, client.InNamespace(home), onOwner))
		all := fmt.Sprint(events.Items)
		return strings.Contains(all, "Created ClusterRole") && strings.Contains(all, "Pruned ConfigMap "+allowed) &&
			strings.Contains(all, "is forbidden")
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
		flaky := f.clientFor(access)
		f.restart(flaky)

		old := []client.Object{f.settings("a"), f.clusterRole("a")}
		next := []client.Object{f.settings("b"), f.clusterRole("b")}
		_, firstErr := f.run(naming(old...))
		_, _ = f.run(naming(next...))
		for i := range old {
			require.True(f.t, firstErr != nil || f.exists(f.t, old[i]) || f.exists(f.t, next[i]),
				"round %d: pruned before its successor", round)
		}
		require.NoError(f.t, f.Delete(ctx, f.owner))
		for owner := new(operator.Site); f.Get(ctx, client.ObjectKeyFromObject(f.owner), owner) == nil; {
			f.restart(flaky) // or the owner would wait a minute for a write that got no answer
			_, err := f.children.Reconcile(ctx, owner, naming())
			require.True(f.t, err == nil || errors.Is(err, errLost), "round %d: %v", round, err)
		}
		f.requireExist(false, old[1], next[1])
		eventually(f.t, "the witness to go", func() bool { return len(f.witnesses()) == 0 })
		failed = requests.Load() > int64(round/2)
	}
}
