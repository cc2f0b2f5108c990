package skip

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	appsv1apply "k8s.io/client-go/applyconfigurations/apps/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	us        = client.FieldOwner("us")
	anyPatch  = client.RawPatch(types.MergePatchType, []byte("{}"))
	newStatus = func(d *appsv1.Deployment) { d.Status.Replicas++ }
	nothing   = func(*appsv1.Deployment) {}
)

func TestOnlyWhatWouldChangeSomethingIsSent(t *testing.T) {
	r := newRig(t)
	require.False(t, r.sends(2))
	r.edit(newStatus)
	r.sync()
	require.False(t, r.sends(2), "a status write changes nothing")
	require.True(t, r.sends(2, client.DryRunAll), "a dry run asks the server")
	require.True(t, r.sends(2, client.FieldOwner("another")), "another manager would become an owner")
	r.edit(func(d *appsv1.Deployment) { d.ManagedFields[0].Manager = "thief" })
	r.sync()
	require.True(t, r.sends(2), "the value is the same, but no longer ours")
}

func TestWhatIsNeverJudged(t *testing.T) {
	ended, cancel := context.WithCancel(ctx)
	cancel()
	raw := func(text string) client.Patch { return client.RawPatch(types.ApplyPatchType, []byte(text)) }
	for reason, apply := range map[string]func(client.Client) error{
		"a kind that is not listed": func(c client.Client) error { return c.Patch(ctx, &corev1.Secret{}, body(2), us) },
		"a context that has ended":  func(c client.Client) error { return c.Patch(ended, desired(2), body(2), us) },
		"no manager":                func(c client.Client) error { return c.Patch(ctx, desired(2), body(2)) },
		"a status apply":            func(c client.Client) error { return c.Status().Patch(ctx, desired(2), body(2), us) },
		"YAML":                      func(c client.Client) error { return c.Patch(ctx, desired(2), raw("kind: Deployment"), us) },
		"a resourceVersion": func(c client.Client) error {
			const text = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web","resourceVersion":"1"},"spec":{"replicas":2}}`
			return c.Patch(ctx, desired(2), raw(text), us)
		},
	} {
		r := newRig(t)
		for range 3 {
			require.NoError(t, apply(r.wrapped), reason)
		}
		require.Equal(t, 3, r.writes, reason)
	}
}

func TestASkippedCallFillsACopy(t *testing.T) {
	for _, cache := range []client.Object{&appsv1.Deployment{}, unstructuredDeployment()} {
		r := newRig(t)
		skipper, err := New(r.cluster, []client.Object{cache}, nil)
		require.NoError(t, err)
		typed, plain := desired(2), unstructuredDeployment()
		typed.Labels = map[string]string{"left": "over"}
		require.NoError(t, skipper.Client().Patch(ctx, typed, body(2), us))
		require.NoError(t, skipper.Client().Patch(ctx, plain, body(2), us))
		require.Zero(t, r.writes)
		require.Equal(t, []any{r.stored.TypeMeta, r.stored.Spec, r.stored.UID}, []any{typed.TypeMeta, typed.Spec, typed.UID})
		require.Empty(t, typed.Labels)
		require.Equal(t, []any{"Deployment", "1", 1}, []any{plain.GetKind(), plain.GetResourceVersion(), len(plain.GetManagedFields())})
		typed.Spec.Template.Labels["theirs"] = "changed"
		require.Equal(t, r.stored, r.cached)
	}
}

func unstructuredDeployment() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apps/v1", "kind": "Deployment", "metadata": map[string]any{"namespace": "shop", "name": "web"},
	}}
}

func TestACacheBehindAnyWriteIsNotTrusted(t *testing.T) {
	scale := client.WithSubResourceBody(new(appsv1.Deployment))
	unnamed := func() client.Object { return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{GenerateName: "w"}} }
	for _, row := range []struct {
		name  string
		write func(client.Client, client.Object) error
		// hasReply is true where the write tells which version to wait for.
		hasReply bool
	}{
		{"create", func(c client.Client, obj client.Object) error { return c.Create(ctx, obj) }, true},
		{"generated name", func(c client.Client, _ client.Object) error { return c.Create(ctx, unnamed()) }, true},
		{"update", func(c client.Client, obj client.Object) error { return c.Update(ctx, obj) }, true},
		{"patch", func(c client.Client, obj client.Object) error { return c.Patch(ctx, obj, anyPatch) }, true},
		{"apply", func(c client.Client, obj client.Object) error { return c.Patch(ctx, obj, body(3), us) }, true},
		{"status update", func(c client.Client, obj client.Object) error { return c.Status().Update(ctx, obj) }, true},
		{"status patch", func(c client.Client, obj client.Object) error { return c.Status().Patch(ctx, obj, anyPatch) }, true},
		{"scale update", func(c client.Client, obj client.Object) error { return c.SubResource("scale").Update(ctx, obj, scale) }, false},
		{"scale patch", func(c client.Client, obj client.Object) error {
			return c.SubResource("scale").Patch(ctx, obj, anyPatch, scale)
		}, false},
		{"eviction", func(c client.Client, obj client.Object) error { return c.SubResource("eviction").Create(ctx, obj, nil) }, false},
		{"delete", func(c client.Client, obj client.Object) error { return c.Delete(ctx, obj) }, false},
		{"delete all", func(c client.Client, _ client.Object) error { return c.DeleteAllOf(ctx, &appsv1.Deployment{}) }, false},
	} {
		for _, caughtUp := range []bool{false, true} {
			r := newRig(t)
			require.False(t, r.sends(2))
			r.editOnWrite(newStatus)
			require.NoError(t, row.write(r.wrapped, r.cached.DeepCopy()))
			if caughtUp {
				r.sync()
			}
			require.Equal(t, !caughtUp || !row.hasReply, r.sends(2), "%s, caught up: %t", row.name, caughtUp)
			r.sync()
			require.False(t, r.sends(2), "%s must settle", row.name)
		}
	}
}

func TestAFailedWriteCastsDoubtAndADryRunDoesNot(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.wrapped.Delete(ctx, desired(2), client.DryRunAll))
	require.NoError(t, r.wrapped.Update(ctx, desired(2), client.DryRunAll))
	require.False(t, r.sends(2))
	r.onWrite = func() error { return context.DeadlineExceeded }
	require.ErrorIs(t, r.wrapped.Patch(ctx, desired(0), body(3), us), context.DeadlineExceeded)
	require.True(t, r.sends(2), "the failed write may have landed")
}

func TestAWriteCountsUnderEveryNameOfItsObject(t *testing.T) {
	inShop := func(c client.Client) client.Client { return client.NewNamespacedClient(c, "shop") }
	for _, namespaces := range [][2]string{{"", ""}, {"", "shop"}, {"shop", ""}} {
		r := newRig(t, inShop)
		deleted, applied := desired(2), desired(2)
		deleted.Namespace, applied.Namespace = namespaces[0], namespaces[1]
		for i, before := range []func(){func() {}, func() { require.NoError(t, r.wrapped.Delete(ctx, deleted)) }, func() {}} {
			before()
			require.NoError(t, r.wrapped.Patch(ctx, applied.DeepCopy(), body(2), us))
			require.Equal(t, min(2, 2*i), r.writes, "%q, step %d", namespaces, i)
		}
	}
	r := newRig(t)
	r.stored.Namespace, r.cached.Namespace = "", "" // as for a kind that has none
	deleted := desired(2)
	deleted.Namespace = "any"
	require.NoError(t, r.wrapped.Delete(ctx, deleted))
	require.True(t, r.sends(2))
	require.False(t, r.sends(2))
}

// Three replicas are sent here and two are stored, as under a webhook.
func TestWhatChangedNothingIsRemembered(t *testing.T) {
	for _, row := range []struct {
		reason string
		// during is what the request does to the object, and after is what others then do.
		during, after func(*appsv1.Deployment)
		later         time.Duration
		sendsAgain    bool
	}{
		{reason: "it changed nothing"},
		{reason: "the status is no part of the state", after: newStatus},
		{reason: "the server only touched a time", during: func(d *appsv1.Deployment) { d.ManagedFields[0].Time = ptr.To(metav1.Now()) }},
		{reason: "the status changed before the cache showed that version", during: nothing, after: newStatus},
		{reason: "it is remembered for ten minutes", later: 10*time.Minute - time.Second},
		{reason: "and no longer", later: 10 * time.Minute, sendsAgain: true},
		{reason: "a value has changed since", after: func(d *appsv1.Deployment) { d.Spec.Paused = true }, sendsAgain: true},
		{reason: "an owner has", after: func(d *appsv1.Deployment) { d.ManagedFields[0].Manager = "thief" }, sendsAgain: true},
		{reason: "the object is a new one", after: func(d *appsv1.Deployment) { d.UID = "new" }, sendsAgain: true},
		{reason: "it changed something", during: func(d *appsv1.Deployment) { d.Spec.Paused = true }, sendsAgain: true},
		{
			reason: "it changed something that was then undone", sendsAgain: true,
			during: func(d *appsv1.Deployment) { d.Spec.Paused = true }, after: func(d *appsv1.Deployment) { d.Spec.Paused = false },
		},
		{
			reason: "it changed an owner, which was then undone", sendsAgain: true,
			during: func(d *appsv1.Deployment) { d.ManagedFields[0].Manager = "thief" },
			after:  func(d *appsv1.Deployment) { d.ManagedFields[0].Manager = "us" },
		},
	} {
		r := newRig(t)
		if row.during != nil {
			r.editOnWrite(row.during)
		}
		require.True(t, r.sends(3), row.reason)
		if row.after != nil {
			r.edit(row.after)
		}
		r.sync()
		r.now = r.now.Add(row.later)
		require.Equal(t, row.sendsAgain, r.sends(3), row.reason)
	}
}

func TestOnlyAReplyThatShowsNoChangeCostsARead(t *testing.T) {
	for _, row := range []struct {
		reason string
		during func(*appsv1.Deployment)
		reads  int
	}{
		{"only the version is new", nothing, 1},
		{"the spec is new", func(d *appsv1.Deployment) { d.Generation++ }, 0},
		{"a label is new", func(d *appsv1.Deployment) { d.Labels = map[string]string{"a": "b"} }, 0},
		{"an annotation is new", func(d *appsv1.Deployment) { d.Annotations = map[string]string{"a": "b"} }, 0},
	} {
		r := newRig(t)
		r.editOnWrite(row.during)
		require.True(t, r.sends(3), row.reason)
		require.Equal(t, row.reads, r.reads, row.reason)
	}
}

func TestAProofOutlastsItsVersion(t *testing.T) {
	r := newRig(t)
	r.editOnWrite(nothing)
	require.True(t, r.sends(3))
	for range 3 {
		r.sync()
		require.False(t, r.sends(3))
		r.edit(newStatus)
	}
}

func TestWithoutAGenerationAProofHoldsForOneVersion(t *testing.T) {
	for _, requestMovesTheVersion := range []bool{false, true} {
		r := newRig(t)
		r.stored.Generation, r.cached.Generation = 0, 0
		require.False(t, r.sends(2), "what is foreseen needs no proof")
		if requestMovesTheVersion {
			r.editOnWrite(nothing)
		}
		require.True(t, r.sends(3))
		r.sync()
		require.False(t, r.sends(3))
		require.False(t, r.sends(3))
		r.edit(nothing) // which may have changed a value that the cache drops
		r.sync()
		require.True(t, r.sends(3))
	}
}

func TestNothingIsLearnedFromADryRunOrARefusal(t *testing.T) {
	r := newRig(t)
	require.True(t, r.sends(3, client.DryRunAll))
	r.onWrite = func() error { return errors.New("refused") }
	require.True(t, r.sends(3))
	r.onWrite = nil
	require.NoError(t, r.wrapped.Update(ctx, desired(2))) // which ends the doubt
	require.True(t, r.sends(3))
}

func TestEachManagerHasItsOwnMemory(t *testing.T) {
	r := newRig(t)
	for _, want := range []bool{true, false} {
		require.Equal(t, want, r.sends(3))
		require.Equal(t, want, r.sends(4, client.FieldOwner("colleague")))
	}
}

func TestWithoutManagedFieldsAProofHoldsForOneVersion(t *testing.T) {
	r := newRig(t)
	r.stored.ManagedFields, r.cached.ManagedFields = nil, nil
	require.True(t, r.sends(2))
	require.False(t, r.sends(2))
	r.edit(nothing) // which may have been a change of owner
	r.sync()
	require.True(t, r.sends(2))
}

func TestWhatAnInnerClientAddsIsLearned(t *testing.T) {
	for _, row := range []struct {
		reason      string
		first, last []client.PatchOption
		given       []client.PatchOption
		writes      int
	}{
		{reason: "one request shows its manager", first: []client.PatchOption{us}, writes: 1},
		{reason: "it makes dry runs", last: []client.PatchOption{client.DryRunAll}, given: []client.PatchOption{us}, writes: 3},
		{reason: "it overrules the manager", last: []client.PatchOption{client.FieldOwner("other")}, given: []client.PatchOption{us}, writes: 3},
	} {
		r := newRig(t, func(c client.Client) client.Client { return &owned{c, row.first, row.last} })
		for _, replicas := range []int{3, 2, 2} {
			require.NoError(t, r.wrapped.Patch(ctx, desired(0), body(replicas), row.given...))
		}
		require.Equal(t, row.writes, r.writes, row.reason)
	}
}

// serial lets one patch at a time reach the cluster, which has no lock of its own.
type serial struct {
	client.Client
	mu sync.Mutex
}

func (s *serial) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Client.Patch(ctx, obj, patch, opts...)
}

func TestConcurrentCallsForOneObjectSettle(t *testing.T) {
	r := newRig(t, func(c client.Client) client.Client { return &serial{Client: c} })
	var calls sync.WaitGroup
	for i := range 40 {
		calls.Add(1)
		go func() {
			defer calls.Done()
			assert.NoError(t, r.wrapped.Patch(ctx, desired(0), body(2+i%2), us))
		}()
	}
	calls.Wait()
	r.sends(2) // which ends the doubt that crossed replies have left
	require.False(t, r.sends(2))
}

// applyOptions and applyOption stand for the types of a controller-runtime that has Apply.
type (
	applyOptions struct{ client.PatchOptions }
	applyOption  interface{ ApplyToApply(*applyOptions) }
	applyAs      string
)

func (manager applyAs) ApplyToApply(o *applyOptions) { o.FieldManager = string(manager) }

func TestApplyTakesConfigurations(t *testing.T) {
	r := newRig(t)
	c := WithApply(r.skipper, func(_ context.Context, configuration any, opts ...applyOption) error {
		options := new(applyOptions)
		for _, opt := range append([]applyOption{applyAs("us")}, opts...) {
			opt.ApplyToApply(options)
		}
		return r.write(configuration)
	})
	for _, step := range []struct {
		replicas int32
		opts     []applyOption
		writes   int
	}{{2, []applyOption{applyAs("us")}, 0}, {2, nil, 1}, {2, nil, 1}, {3, nil, 2}, {3, nil, 2}} {
		configuration := appsv1apply.Deployment("web", "shop").WithSpec(appsv1apply.DeploymentSpec().WithReplicas(step.replicas))
		require.NoError(t, c.Apply(ctx, configuration, step.opts...))
		require.Equal(t, step.writes, r.writes)
		require.Equal(t, r.stored.Spec.Template.Labels, configuration.Spec.Template.Labels)
	}
}

func TestAClientThatDoesNotFillAConfiguration(t *testing.T) {
	r := newRig(t)
	c := WithApply(r.skipper, func(context.Context, any, ...applyOption) error { return r.write(nil) })
	sends := func(replicas int32, version string) bool {
		before := r.writes
		configuration := appsv1apply.Deployment("web", "shop").WithSpec(appsv1apply.DeploymentSpec().WithReplicas(replicas))
		if version != "" {
			configuration.WithResourceVersion(version)
		}
		require.NoError(t, c.Apply(ctx, configuration, applyAs("us")))
		return r.writes > before
	}
	scaleTo := func(replicas int32) {
		r.editOnWrite(func(d *appsv1.Deployment) { d.Spec.Replicas = &replicas })
	}
	scaleTo(3)
	require.True(t, sends(3, ""))
	require.True(t, sends(2, ""), "the cache is behind")
	r.sync()
	require.False(t, sends(3, ""), "it has caught up")

	require.True(t, sends(4, ""))
	require.False(t, sends(4, ""), "that request changed nothing, as under a webhook")
	r.editOnWrite(nothing)
	require.True(t, sends(5, ""))
	r.sync()
	require.True(t, sends(5, ""), "someone may have undone it before our read")

	scaleTo(6)
	require.True(t, sends(6, r.stored.ResourceVersion))
	require.True(t, sends(3, ""), "the version that the caller gave is not the reply's")
}

// applier has the method that newer clients and their subresources have.
type applier struct{ cluster *cluster }

func (a applier) Apply(_ context.Context, configuration any, _ ...applyOption) error {
	return a.cluster.write(configuration)
}

func TestAMethodThatCannotBeNamedIsCalledByItsName(t *testing.T) {
	r := newRig(t)
	var funcs struct {
		Apply func(context.Context, any, ...applyOption) error
	}
	hook(&funcs, "Missing", nil)
	hook(&funcs, "Apply", func(args []reflect.Value) error { return callApply(applier{cluster: r.cluster}, args...) })
	require.NoError(t, funcs.Apply(ctx, desired(2), applyAs("us")))
	r.onWrite = func() error { return errors.ErrUnsupported }
	require.ErrorIs(t, funcs.Apply(ctx, desired(2)), errors.ErrUnsupported)
}
