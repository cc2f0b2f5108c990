package server

import (
	"cmp"
	"crypto/rand"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// These parts of TestChildren are about Children.GrowClaims and FromLive.

const requestedSize = "/spec/resources/requests/storage"

// boundClaim waits for the claim of the set's first pod.
func (f *family) boundClaim() client.Object {
	claim := called("data-app-0", f.child(claimKind, ""))
	eventually(f.t, "the claim", func() bool {
		return f.exists(f.t, claim) && f.field(claim, "/status/phase") == "Bound"
	})
	return claim
}

func (f *family) testPassGrowsClaims() {
	sized := func(size string) client.Object { return f.child(setKind, setWith("data", size, "")) }
	f.children.GrowClaims = true
	f.until("Ready", naming(sized("1Gi")))
	claim := f.boundClaim()
	plan := []string{"recreated StatefulSet app", "patched PersistentVolumeClaim data-app-0"}
	require.Equal(f.t, plan, outline(f.preview(recreating(sized("2Gi")))))
	_, err := f.run(naming(sized("2Gi")))
	require.ErrorIs(f.t, err, apply.ErrImmutable)
	require.Equal(f.t, "1Gi", f.field(claim, requestedSize), "the set is not stored with that size")

	var report apply.Report
	eventually(f.t, "the new set", func() bool {
		report = f.must(recreating(sized("2Gi")))
		return report.Results[0].Object != nil
	})
	require.Equal(f.t, plan, outline(report))
	require.Equal(f.t, "2Gi", f.field(claim, requestedSize))

	f.setUp(f.t, called("data-app-5", f.child(claimKind, claimWith("1Gi", "storageClassName: ''"))))
	for range 2 {
		report, err = f.run(recreating(sized("2Gi")))
		require.ErrorContains(f.t, err, "data-app-5")
		require.ErrorContains(f.t, report.Results[0].NotReady, "data-app-5")
	}
}

func (f *family) testGrowthDuringEviction() {
	version := func(image, size string) func(*apply.Pass) (bool, error) {
		body := strings.Replace(setWith("data", size, ""), "image: app", "image: "+image, 1)
		return recreating(f.child(setKind, body), apply.ReplacePods())
	}
	f.must(version("crashing", "1Gi"))
	claim, pod := f.boundClaim(), &corev1.Pod{ObjectMeta: f.near("app-0")}
	eventually(f.t, "the crash", func() bool {
		return f.exists(f.t, pod) && f.field(pod, "/status/phase") == "Running"
	})
	uid := f.read(f.t, pod).GetUID()
	budget := f.child("policy/v1, kind: PodDisruptionBudget",
		"spec: {minAvailable: 1, selector: {matchLabels: {a: a}}}")
	f.setUp(f.t, budget)
	f.mergePatch(f.t, budget, "status", `{"status":{"observedGeneration":1,"desiredHealthy":1,"disruptionsAllowed":0}}`)
	f.children.Applier = f.applierWith(f.t, apply.Config{})
	eventually(f.t, "the budget to refuse", func() bool {
		return strings.Contains(f.must(version("app", "2Gi")).Ready.Message, "budget")
	})

	f.children.GrowClaims = true
	report := f.must(version("app", "2Gi"))
	require.ErrorIs(f.t, report.Results[0].NotReady, apply.ErrPending)
	require.Equal(f.t, "2Gi", f.field(claim, requestedSize))
	require.Equal(f.t, uid, f.read(f.t, pod).GetUID())
	require.NoError(f.t, f.Delete(ctx, budget))
	f.until("Ready", version("app", "2Gi"))
}

func withURL(live, desired *corev1.Secret) error {
	password := cmp.Or(string(live.Data["password"]), rand.Text())
	desired.StringData = map[string]string{"password": password, "url": "db://" + password}
	return nil
}

func (f *family) testFromLiveRace() {
	login, runs := &corev1.Secret{ObjectMeta: f.near("login")}, 0
	report := f.must(namingWith(login, apply.FromLive(func(live, desired *corev1.Secret) error {
		runs++
		if runs == 1 { // another copy of the operator is quicker
			other := *f
			other.restart(f.Client)
			other.must(namingWith(login, apply.FromLive(withURL)))
		}
		return withURL(live, desired)
	})))
	require.Equal(f.t, 2, runs)
	require.Equal(f.t, apply.Unchanged, report.Results[0].Action)
	require.False(f.t, f.isTied(login))

	login.Type = "example.com/other"
	_, err := f.run(recreating(login, apply.FromLive(withURL)))
	require.ErrorIs(f.t, err, apply.ErrImmutable)
	f.requireExist(true, login)
}

func (f *family) testFromLiveStripped() {
	login := &corev1.Secret{ObjectMeta: f.near("login")}
	first := f.must(namingWith(login, apply.FromLive(withURL))).Results[0].Object.(*corev1.Secret)
	f.underManager(f.config, ctrl.Options{Cache: cache.Options{DefaultTransform: func(obj any) (any, error) {
		if secret, ok := obj.(*corev1.Secret); ok {
			secret.Data = nil
		}
		return obj, nil
	}}})
	require.Equal(f.t, apply.Unchanged, f.must(namingWith(login, apply.FromLive(withURL))).Results[0].Action)
	login.Labels = map[string]string{"a": "a"}
	require.Equal(f.t, apply.Patched, f.must(namingWith(login, apply.FromLive(withURL))).Results[0].Action)
	require.Equal(f.t, first.Data, f.read(f.t, login).(*corev1.Secret).Data)
}

func (f *family) testFromLiveResumed() {
	withID := apply.FromLive(func(live, desired *unstructured.Unstructured) error {
		desired.SetLabels(map[string]string{"id": cmp.Or(live.GetLabels()["id"], rand.Text())})
		return nil
	})
	set, larger := f.child(setKind, setWith("data", "1Gi", "")), f.child(setKind, setWith("data", "2Gi", ""))
	f.until("Ready", recreating(set, withID))
	old := f.read(f.t, set)
	f.cutOffRecreate(set, recreating(larger, withID))
	f.restart(f.Client)
	result := f.must(recreating(larger, withID)).Results[0]
	require.Equal(f.t, apply.Recreated, result.Action)
	require.Equal(f.t, old.GetUID(), result.Before.GetUID())
	require.Equal(f.t, old.GetLabels(), result.Object.GetLabels())
}
