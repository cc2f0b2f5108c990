package apply

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// errNoAnswer makes the server keep an eviction waiting until its caller gives up.
var errNoAnswer = errors.New("no answer")

// SubResource lets the server note evictions. It leaves the pod where it is.
func (s *server) SubResource(name string) client.SubResourceClient {
	return evictions{s.WithWatch.SubResource(name), s}
}

type evictions struct {
	client.SubResourceClient
	server *server
}

func (e evictions) Create(ctx context.Context, pod, body client.Object, opts ...client.SubResourceCreateOption) error {
	if len(new(client.SubResourceCreateOptions).ApplyOptions(opts).DryRun) > 0 {
		return nil
	}
	exactly := body.(*policyv1.Eviction).DeleteOptions.Preconditions
	if *exactly.UID != pod.GetUID() || *exactly.ResourceVersion != pod.GetResourceVersion() {
		return errors.New("the eviction may hit another pod")
	}
	err := e.server.note("evict", pod)
	if errors.Is(err, errNoAnswer) {
		<-ctx.Done()
		return ctx.Err()
	}
	return err
}

// stuck returns a server with the set of database, whose one pod cannot start on a template that was taken back.
func stuck(t *testing.T) *server {
	s := withClaim(t)
	set := mustApply(t, s.start(t, Config{}), database("1Gi")).Object
	s.editStatus(t, `{"replicas":1,"currentRevision":"good","updateRevision":"good"}`)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "db-0",
		Labels:          map[string]string{"app": "db", appsv1.ControllerRevisionHashLabelKey: "bad"},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, kinds.StatefulSet.WithVersion("v1"))},
	}}
	claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data-db-0"}
	pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}}
	require.NoError(t, s.Create(t.Context(), pod))
	s.requests, s.reads = nil, nil
	return s
}

// editStatus is the controller's merge patch of the set's status.
func (s *server) editStatus(t *testing.T, status string) {
	body := client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))
	require.NoError(t, s.Status().Patch(t.Context(), database("1Gi"), body))
}

func TestAStuckPodIsEvicted(t *testing.T) {
	s, events := stuck(t), record.NewFakeRecorder(10)
	desired := database("1Gi")
	desired.Labels = map[string]string{"release": "2"}
	_, err := s.start(t, Config{Recorder: events}).Recreate(t.Context(), desired, ReplacePods())
	require.ErrorIs(t, err, ErrPending)
	require.ErrorContains(t, err, "pod db-0 is stuck")
	require.Equal(t, []string{"patch StatefulSet", "evict Pod"}, s.taken())
	const evicted = "Evicted Pod db-0: it was stuck on an old template of StatefulSet shop/db"
	require.Equal(t, "Normal Evicted "+evicted, <-events.Events)
	require.Len(t, events.Events, 1)
	require.Contains(t, <-events.Events, "Normal Patched")
}

func TestPodsAreListedOnlyWhenOneMayBeStuck(t *testing.T) {
	s := stuck(t)
	a := s.start(t, Config{})
	mustApply(t, a, database("1Gi"), ReplacePods())
	_, err := a.Recreate(t.Context(), database("1Gi"))
	require.NoError(t, err)
	_, err = a.Recreate(t.Context(), balancer("a"), ReplacePods())
	require.NoError(t, err)
	s.editStatus(t, `{"readyReplicas":1}`)
	s.sync(t)
	_, err = a.Recreate(t.Context(), database("1Gi"), ReplacePods())
	require.NoError(t, err)
	require.Empty(t, s.reads)
}

func TestWhatTheCacheDoesNotShowYetSparesAPod(t *testing.T) {
	for reason, edit := range map[string]func(*server){
		"its template is the newest": func(s *server) { s.editStatus(t, `{"updateRevision":"bad"}`) },
		"the set has another spec":   func(s *server) { s.edit(t, `{"metadata":{"generation":5}}`) },
		"its claim is being deleted": func(s *server) {
			s.editClaim(t, `{"metadata":{"finalizers":["kubernetes.io/pvc-protection"]}}`)
			claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "data-db-0"}}
			require.NoError(t, s.WithWatch.Delete(t.Context(), claim))
		},
	} {
		s := stuck(t)
		a := s.start(t, Config{})
		edit(s)
		_, err := a.Recreate(t.Context(), database("1Gi"), ReplacePods())
		require.NoError(t, err, reason)
		require.Empty(t, s.taken(), reason)
	}
}

func TestAnEvictionThatFails(t *testing.T) {
	for _, test := range []struct {
		answer    error
		want      string
		isPending bool
	}{
		{apierrors.NewTooManyRequests("no", 0), "a disruption budget", true},
		{errNoAnswer, "a disruption budget", true},
		{apierrors.NewConflict(corev1.Resource("pods"), "db-0", errors.New("it has changed")), "is being replaced", true},
		{errForbidden, "create on pods/eviction", false},
	} {
		s, events := stuck(t), record.NewFakeRecorder(10)
		s.fail["evict Pod"] = test.answer
		config := Config{Recorder: events}
		if errors.Is(test.answer, errNoAnswer) {
			config.MaxWait = time.Millisecond
		}
		_, err := s.start(t, config).Recreate(t.Context(), database("1Gi"), ReplacePods())
		require.ErrorContains(t, err, test.want)
		require.Equal(t, test.isPending, errors.Is(err, ErrPending), err)
		require.Equal(t, []string{"evict Pod"}, s.taken())
		require.Equal(t, test.isPending, len(events.Events) == 0, err)
	}
}

func TestAPreviewEvictsNothing(t *testing.T) {
	s, events := stuck(t), record.NewFakeRecorder(10)
	a, _ := timed(t, client.NewDryRunClient(s), Config{Reader: s, Recorder: events})
	_, err := a.Recreate(t.Context(), database("1Gi"), ReplacePods())
	require.ErrorIs(t, err, ErrPending)
	require.Empty(t, s.taken())
	require.Empty(t, events.Events)
}

func TestAStaleOwnerEvictsNothing(t *testing.T) {
	s, owner := stuck(t), settings(nil)
	require.NoError(t, s.Create(t.Context(), owner))
	children := Children{
		Applier: s.start(t, Config{}), Domain: "example.com", Kinds: []client.Object{new(appsv1.StatefulSet)},
		Adopt: func(_, _ client.Object) bool { return true },
	}
	reconcile := func() []string {
		_, err := children.Reconcile(t.Context(), owner, func(pass *Pass) (bool, error) {
			pass.Recreate(t.Context(), database("1Gi"), ReplacePods())
			return true, nil
		})
		require.NoError(t, err)
		return s.taken()
	}
	require.Contains(t, reconcile(), "evict Pod")
	require.NoError(t, s.Update(t.Context(), owner.DeepCopy()))
	require.Empty(t, reconcile())
}
