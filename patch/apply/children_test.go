package apply_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func TestAPassPrunesOnlyOnceThatIsSafe(t *testing.T) {
	h := newHousehold(t)
	old, role, early := configMap("old", ""), clusterRole("role"), plainSecret("early")
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "job"}}
	h.must("Ready", h.all(old, role, early))
	h.must("Progressing", func(*apply.Pass) (bool, error) { return false, nil })
	h.has(true, old, role, early)

	h.refuse = map[string]error{"create new": errForbidden}
	message, err := h.pass("Failed", func(pass *apply.Pass) (bool, error) {
		pass.PruneEarly(&corev1.Secret{})
		result, ready := pass.Apply(t.Context(), configMap("new", ""))
		require.True(t, result.Object == nil && !ready)
		pass.Recreate(t.Context(), job)
		return true, context.Canceled
	})
	require.True(t, apierrors.IsForbidden(err) && errors.Is(err, context.Canceled), err)
	require.Contains(t, message, "ConfigMap shop/new (Forbidden), Job shop/job (not complete). Waiting to be pruned: ClusterRole role, ConfigMap shop/old.")
	require.NotContains(t, message, "17")
	require.Subset(t, h.events, []string{"apply ConfigMap shop/new: the server answered Forbidden", "context canceled"})
	h.has(true, old, role, job)
	h.has(false, early)

	h.must("Progressing", h.all(job))
	h.has(true, old)
	h.has(false, role)
	require.Empty(t, h.stored(h.parent).GetFinalizers())

	h.edit(old, func(obj client.Object) { obj.SetFinalizers([]string{"example.com/slow"}) })
	h.refuse = map[string]error{"delete old": errForbidden}
	message, _ = h.pass("Failed", h.all())
	require.Contains(t, message, "ConfigMap shop/old (not deleted: Forbidden)")
	h.has(false, job)
	h.refuse = nil
	for range 2 {
		require.Equal(t, "All children are ready. Being deleted: ConfigMap shop/old.", h.must("Ready", h.all()))
	}
	require.Contains(t, h.events, "Pruned ClusterRole role: it is no longer wanted")
}

func TestAnOutdatedOwnerPrunesNothing(t *testing.T) {
	h := newHousehold(t)
	newer := []client.Object{configMap("newer", ""), clusterRole("newer")}
	h.must("Ready", h.all(newer...))
	none := func(pass *apply.Pass) (bool, error) {
		pass.PruneEarly(&corev1.ConfigMap{})
		return true, nil
	}
	h.refuse = map[string]error{"get web": errForbidden}
	_, err := h.pass("Failed", none)
	require.True(t, apierrors.IsForbidden(err), err)
	h.refuse = nil
	h.lagging = true
	h.edit(h.parent, func(obj client.Object) { obj.SetLabels(map[string]string{"wants": "more"}) })
	h.must("Progressing", none)
	h.has(true, newer...)
	h.lagging = false
	h.parent = h.stored(h.parent).(*appsv1.Deployment)
	h.must("Ready", none)
	h.has(false, newer...)
}

func TestAStaleOwnerBringsNoFarChildBackAndWritesNothingMore(t *testing.T) {
	h := newHousehold(t)
	h.must("Ready", h.all(clusterRole("revoked")))
	h.edit(h.parent, func(obj client.Object) { obj.SetLabels(map[string]string{"wants": "less"}) })
	require.NoError(t, h.Delete(t.Context(), clusterRole("revoked")))
	h.restart()
	h.must("Progressing", h.all(clusterRole("revoked"), configMap("later", "")))
	require.Equal(t, []string{"get web"}, h.requests)
}

func TestTheOwnerIsReadBeforeEachDelete(t *testing.T) {
	h := newHousehold(t)
	h.must("Ready", h.all(configMap("a", ""), configMap("b", "")))
	h.must("Ready", h.all())
	require.Equal(t, []string{"get web", "delete a", "get web", "delete b"}, h.requests)
}

func TestAnOrphanIsNotTakenBackForAnOwnerThatOnlyTheCacheHas(t *testing.T) {
	h := newHousehold(t)
	h.must("Ready", h.all(configMap("a", "")))
	h.edit(configMap("a", ""), func(obj client.Object) { obj.SetOwnerReferences(nil) })
	h.catchUp()
	h.lagging = true
	require.NoError(t, h.Delete(t.Context(), h.parent))
	h.must("Progressing", h.all(configMap("a", "")))
	require.Empty(t, h.stored(configMap("a", "")).GetOwnerReferences())
	require.Equal(t, []string{"get web"}, h.requests)
}

func TestAPassSparesAGeneratedPassword(t *testing.T) {
	h := newHousehold(t)
	h.must("Ready", h.all(plainSecret("later")))
	h.must("Ready", func(pass *apply.Pass) (bool, error) {
		pass.Apply(t.Context(), plainSecret("password"), patch.SetOnce("stringData.a"))
		pass.Apply(t.Context(), &corev1.Secret{ObjectMeta: plainSecret("later").ObjectMeta}, patch.SetOnce("data.a"))
		pass.Apply(t.Context(), plainSecret("plain"), patch.IgnorePaths("stringData.a"))
		return true, nil
	})
	h.must("Ready", h.all())
	h.has(true, plainSecret("password"), plainSecret("later"))
	h.has(false, plainSecret("plain"))
}

func TestAHeldRestartKeepsWhatThePodsMount(t *testing.T) {
	h := newHousehold(t)
	h.children.Kinds = append(h.children.Kinds, &appsv1.DaemonSet{})
	version := func(name string, hold ...patch.CalculateOption) naming {
		agent := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: "agent"}} // which is ready, since it has no node
		agent.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "login", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}}}}
		return func(pass *apply.Pass) (bool, error) {
			pass.Apply(t.Context(), agent, hold...)
			return h.all(plainSecret(name))(pass)
		}
	}
	h.must("Ready", version("one"))
	require.Contains(t, h.must("Ready", version("two", patch.IgnorePaths("spec.template"))), "Waiting to be pruned: Secret shop/one (for the sake of DaemonSet shop/agent).")
	h.has(true, plainSecret("one"))
	h.must("Ready", version("two"))
	h.has(false, plainSecret("one"))
}

func TestNoOptionHidesThePassesMarks(t *testing.T) {
	for _, hiding := range []patch.CalculateOption{
		patch.IgnorePaths("metadata.labels", "metadata.annotations"), patch.SetOnce("metadata.labels", "metadata.annotations"),
	} {
		h := newHousehold(t)
		h.children.Adopt = func(_, _ client.Object) bool { return true }
		role, password := clusterRole("adopted"), plainSecret("password")
		role.SetLabels(map[string]string{"team": "theirs"})
		role.SetAnnotations(map[string]string{"team": "theirs"})
		require.NoError(t, h.Create(t.Context(), role.DeepCopyObject().(client.Object)))
		password.Labels = map[string]string{"team": "ours"}
		role.SetLabels(password.Labels)
		h.must("Ready", h.all(password))
		for _, want := range []apply.Action{apply.Patched, apply.Unchanged} {
			h.must("Ready", func(pass *apply.Pass) (bool, error) {
				adopted, _ := pass.Apply(t.Context(), role, hiding)
				generated, _ := pass.Apply(t.Context(), password, hiding, patch.SetOnce("stringData.a"))
				require.Equal(t, []apply.Action{want, want}, []apply.Action{adopted.Action, generated.Action}, h.events)
				return true, nil
			})
		}
		require.Equal(t, map[string]string{"team": "theirs", "example.com/child-of": "uid"}, h.stored(role).GetLabels())
		h.must("Ready", h.all())
		h.has(false, role)
		h.has(true, password)
	}
}

func TestBadInputStopsAllPruning(t *testing.T) {
	foreign := configMap("foreign", "")
	foreign.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
	numbered := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "a", "labels": map[string]any{"version": 1}},
	}}
	applying := func(children ...client.Object) func(*household, *apply.Pass) {
		return func(h *household, pass *apply.Pass) { _, _ = h.all(children...)(pass) }
	}
	for want, fault := range map[string]func(*household, *apply.Pass){
		"is nil":                 applying((*corev1.Secret)(nil)),
		"needs a name":           applying(&corev1.Secret{}),
		"named twice":            applying(configMap("a", ""), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}}),
		"not in Children.Kinds,": applying(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "a"}}),
		"another controller":     applying(foreign),
		"labels":                 applying(numbered),
		"after PruneEarly": func(h *household, pass *apply.Pass) {
			pass.PruneEarly(&corev1.Secret{})
			pass.Apply(h.Context(), plainSecret("late"))
		},
		"holds data": func(_ *household, pass *apply.Pass) { pass.PruneEarly(&corev1.PersistentVolumeClaim{}) },
	} {
		h := newHousehold(t)
		h.must("Ready", h.all(configMap("old", ""), clusterRole("old")))
		_, err := h.pass("Failed", func(pass *apply.Pass) (bool, error) {
			fault(h, pass)
			pass.PruneEarly(&corev1.ConfigMap{}, &rbacv1.ClusterRole{})
			return true, nil
		})
		require.ErrorContains(t, err, want)
		require.Contains(t, h.events, err.Error())
		h.has(true, configMap("old", ""), clusterRole("old"))
	}
	for want, fault := range map[string]func(*household){
		"Applier":      func(h *household) { h.children.Applier = nil },
		"Domain":       func(h *household) { h.children.Domain = "example.com/sites" },
		"Kinds[1]":     func(h *household) { h.children.Kinds[1] = nil },
		"no UID":       func(h *household) { h.parent.UID = "" },
		"needs a name": func(h *household) { h.parent.Name = "" },
		"is nil":       func(h *household) { h.parent = nil },
	} {
		h := newHousehold(t)
		fault(h)
		_, err := h.pass("Failed", func(*apply.Pass) (bool, error) { panic("it must not be called") })
		require.ErrorContains(t, err, want)
	}
	_, err := newHousehold(t).pass("Failed", nil)
	require.ErrorContains(t, err, "nil")
}

func TestAPassWritesACopyInTheRightNamespace(t *testing.T) {
	h := newHousehold(t)
	build := func() []client.Object {
		return []client.Object{
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
				Name: "a", Labels: map[string]string{"a": "b"}, Annotations: map[string]string{"a": "b"},
				OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "Deployment", Name: "web", UID: "older"}},
			}},
			&unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "rules": []any{map[string]any{"verbs": []string{"get"}}},
				"metadata": map[string]any{"namespace": "shop", "name": "a", "labels": map[string]string{"a": "b"}, "annotations": nil},
			}},
		}
	}
	desired := build()
	h.must("Ready", h.all(desired...))
	require.Equal(t, build(), desired)
	for _, child := range []client.Object{h.stored(configMap("a", "")), h.stored(clusterRole("a"))} {
		require.Equal(t, map[string]string{"a": "b", "example.com/child-of": "uid"}, child.GetLabels())
		require.Equal(t, []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(h.parent)}}, h.children.Owner(t.Context(), child))
	}
	require.Empty(t, h.children.Owner(t.Context(), desired[0]))
	require.Empty(t, h.children.Owner(t.Context(), nil))
}

func TestWhatIsOnlyAReasonToWait(t *testing.T) {
	h := newHousehold(t)
	h.must("Ready", h.all(configMap("a", ""), configMap("old", "")))
	for _, unserved := range []error{&meta.NoKindMatchError{}, apierrors.NewNotFound(schema.GroupResource{}, "")} {
		h.refuse = map[string]error{"create login": unserved, "list *v1.SecretList": unserved}
		require.Contains(t, h.must("Progressing", h.all(plainSecret("login"))), "its kind is not served")
	}
	h.refuse = nil
	h.must("Ready", h.all(configMap("a", ""), configMap("old", ""), plainSecret("login")))
	h.must("Ready", h.all(configMap("a", ""), configMap("old", "")))
	h.has(false, plainSecret("login")) // applying it has shown that the kind is served

	h.edit(h.parent, func(obj client.Object) { obj.SetFinalizers([]string{"orphan"}) })
	require.Contains(t, h.must("Progressing", h.all(clusterRole("a"))), "the owner has changed")
	h.has(false, clusterRole("a"))

	require.NoError(t, h.Delete(t.Context(), h.parent))
	h.edit(configMap("a", ""), func(obj client.Object) { obj.SetOwnerReferences(nil) })
	h.must("Progressing", h.all(configMap("a", "")))
	require.Empty(t, h.stored(configMap("a", "")).GetOwnerReferences())
	h.has(true, configMap("old", ""))
}

func TestAnOldObjectThatLingersIsOnlyAReasonToWait(t *testing.T) {
	h := newHousehold(t)
	h.must("Ready", h.all(configMap("a", "1"), configMap("old", "")))
	h.edit(configMap("a", ""), func(obj client.Object) { obj.SetFinalizers([]string{"example.com/slow"}) })
	h.refuse = map[string]error{"patch a": apierrors.NewInvalid(schema.GroupKind{Kind: "ConfigMap"}, "a", field.ErrorList{
		field.Forbidden(field.NewPath("data"), "field is immutable when `immutable` is set"),
	})}
	_, err := h.pass("Failed", h.all(configMap("a", "2")))
	require.ErrorIs(t, err, apply.ErrImmutable)

	require.NoError(t, h.Delete(t.Context(), configMap("a", "")))
	message := h.must("Progressing", func(pass *apply.Pass) (bool, error) {
		pass.Recreate(t.Context(), configMap("a", "2"))
		return true, nil
	})
	require.Contains(t, message, "example.com/slow")
	h.has(true, configMap("old", ""))
}

func TestAPassTakesOnlyWhatAdoptAllows(t *testing.T) {
	h := newHousehold(t)
	require.NoError(t, h.Create(t.Context(), clusterRole("users")))
	_, err := h.pass("Failed", h.all(clusterRole("users")))
	require.ErrorIs(t, err, apply.ErrOwned)
	h.refuse = map[string]error{"get secret": errForbidden}
	_, err = h.pass("Failed", h.all(clusterRole("secret")))
	require.True(t, apierrors.IsForbidden(err))
	require.Empty(t, h.stored(h.parent).GetAnnotations(), "neither is listed")

	h.children.Adopt = func(owner, live client.Object) bool {
		return owner == client.Object(h.parent) && live.GetName() == "users"
	}
	h.must("Ready", h.all(clusterRole("users")))
	require.Equal(t, `["ClusterRole.rbac.authorization.k8s.io//users"]`, h.stored(h.parent).GetAnnotations()["example.com/children"])
}

func ExampleChildren() {
	ctx := context.Background()
	owner := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "1234"}}
	applier, _ := apply.New(fake.NewClientBuilder().WithObjects(owner).Build()) // in an operator, apply.ForManager(manager)
	children := apply.Children{Applier: applier, Domain: "sites.example.com", Kinds: []client.Object{&corev1.ConfigMap{}, &batchv1.Job{}}}

	report, err := children.Reconcile(ctx, owner, func(pass *apply.Pass) (complete bool, err error) {
		migration := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "migrate"}}
		if _, ready := pass.Apply(ctx, migration); !ready {
			return false, nil // nothing is pruned
		}
		pass.Apply(ctx, configMap("settings", "one"))
		return true, nil
	})
	fmt.Println(report.Ready.Reason, report.RequeueAfter, err)
	fmt.Println(report.Ready.Message)
	// Output:
	// Progressing 10s <nil>
	// Work is under way. Not ready: Job shop/migrate (not complete).
}

func TestABalancerStaysUntilItsSuccessorHasAnAddress(t *testing.T) {
	h := newHousehold(t)
	h.children.Kinds = append(h.children.Kinds, &corev1.Service{})
	balancer := func(name string) *corev1.Service {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Spec: corev1.ServiceSpec{Type: "LoadBalancer"}}
	}
	giveAddress := func(name string) {
		stored := h.stored(balancer(name)).(*corev1.Service)
		stored.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "192.0.2.1"}}
		require.NoError(t, h.Status().Update(t.Context(), stored))
	}
	h.must("Ready", h.all(balancer("old"), configMap("old", "")))
	giveAddress("old")
	require.Equal(t, "All children are ready. Waiting to be pruned: ConfigMap shop/old (for the sake of Service shop/new), "+
		"Service shop/old (for the sake of Service shop/new).", h.must("Ready", h.all(balancer("new"))))
	h.refuse = map[string]error{"list *v1.ServiceList": errForbidden}
	_, err := h.pass("Failed", h.all(balancer("new")))
	require.Error(t, err)
	h.has(true, configMap("old", ""))

	h.refuse = nil
	giveAddress("new")
	h.must("Ready", h.all(balancer("new")))
	h.has(false, balancer("old"), configMap("old", ""))
}
