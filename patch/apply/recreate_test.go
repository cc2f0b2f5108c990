package apply

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

func database(size string) *appsv1.StatefulSet {
	set, pods := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}, map[string]string{"app": "db"}
	set.Spec.Selector, set.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: pods}, pods
	set.Spec.Template.Spec.Containers = []corev1.Container{{Name: "db", Image: "db:1"}}
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}}
	set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests = corev1.ResourceList{"storage": resource.MustParse(size)}
	return set
}

// running returns a server with a set that someone else has scaled to 7 and restarted.
func running(t *testing.T) *server {
	s := newServer()
	a := s.start(t, Config{})
	mustApply(t, a, database("1Gi"))
	s.edit(t, `{"spec":{"replicas":7,"template":{"metadata":{"annotations":{"restartedAt":"now"}}}}}`)
	s.taken()
	return s
}

// mustKeepAll recreates the set of running, and checks that the other writer's changes are still there.
func mustKeepAll(t *testing.T, a *Applier, desired *appsv1.StatefulSet, want Action) *appsv1.StatefulSet {
	t.Helper()
	result, err := a.Recreate(t.Context(), desired)
	require.NoError(t, err)
	require.Equal(t, want, result.Action)
	require.False(t, result.RestartsPods)
	set := result.Object.(*appsv1.StatefulSet)
	require.EqualValues(t, 7, ptr.Deref(set.Spec.Replicas, 1))
	require.Equal(t, "now", set.Spec.Template.Annotations["restartedAt"])
	require.Equal(t, desired.Spec.VolumeClaimTemplates[0].Spec, set.Spec.VolumeClaimTemplates[0].Spec)
	return set
}

func TestARecreatedSetKeepsItsPodsAndItsSize(t *testing.T) {
	s := running(t)
	a := s.start(t, Config{})
	_, err := a.Apply(t.Context(), database("2Gi"))
	require.ErrorIs(t, err, ErrImmutable)
	mustKeepAll(t, a, database("2Gi"), Recreated)
	mustKeepAll(t, a, database("2Gi"), Unchanged)
	require.Equal(t, []string{"create ControllerRevision", "orphan StatefulSet", "create StatefulSet", "delete ControllerRevision"}, s.taken())
}

var errForbidden = apierrors.NewForbidden(appsv1.Resource("any"), "db", errors.New("no"))

func TestNothingIsDeletedUnlessItCanBeCreated(t *testing.T) {
	for answer, want := range map[error]string{
		errForbidden: ErrImmutable.Error(),
		apierrors.NewInvalid(kinds.StatefulSet, "db", nil): "so would a new object be",
		apierrors.NewServiceUnavailable("later"):           "the dry run of that failed",
		io.EOF:                                             "the dry run of that failed",
	} {
		s := running(t)
		a := s.start(t, Config{})
		s.fail["dry run"] = answer
		_, err := a.Recreate(t.Context(), database("2Gi"))
		require.ErrorIs(t, err, answer)
		require.ErrorContains(t, err, want)
		require.Equal(t, apierrors.IsForbidden(answer), errors.Is(err, ErrImmutable), err)
		_, err = a.Apply(t.Context(), database("2Gi"))
		require.ErrorContains(t, err, want)
		require.Empty(t, s.taken())
	}
}

func TestAFinalizerHoldsNoWorker(t *testing.T) {
	s := running(t)
	s.edit(t, `{"metadata":{"finalizers":["example.com/hold"]}}`)
	isPending := func(ctx context.Context, maxWait time.Duration) error {
		a := s.start(t, Config{MaxWait: maxWait})
		_, err := a.Recreate(ctx, database("2Gi"))
		require.ErrorIs(t, err, ErrPending)
		require.NotErrorIs(t, err, ErrImmutable)
		require.ErrorContains(t, err, "example.com/hold")
		return err
	}
	require.NotErrorIs(t, isPending(t.Context(), time.Millisecond), context.DeadlineExceeded)
	require.Error(t, isPending(t.Context(), time.Hour), "only the call that deletes waits")
	a := s.start(t, Config{})
	require.Equal(t, 5*time.Second, a.maxWait, "no Applier waits for ever")
	_, err := NewWithConfig(s, Config{MaxWait: -1})
	require.ErrorContains(t, err, "MaxWait")
}

func TestAHeldCanaryGetsTheMutableChanges(t *testing.T) {
	s := running(t)
	a := s.start(t, Config{})
	s.edit(t, `{"spec":{"updateStrategy":{"rollingUpdate":{"partition":6}}}}`)
	desired := database("2Gi")
	desired.Spec.Template.Spec.Containers[0].Image = "db:2"
	_, err := a.Recreate(t.Context(), desired)
	require.ErrorIs(t, err, ErrPending)
	require.ErrorContains(t, err, "partition 6")
	require.Equal(t, []string{"patch StatefulSet"}, s.taken())
	set := database("1Gi")
	require.NoError(t, s.Get(t.Context(), client.ObjectKeyFromObject(set), set))
	require.Regexp(t, "db:2.*1Gi", set.Annotations[patch.LastAppliedConfig], "only what was sent is recorded")
	mustKeepAll(t, a, desired, Recreated) // no controller shows a rollout
}

// cutShort returns a server whose set was deleted and not created anew.
func cutShort(t *testing.T, desired *appsv1.StatefulSet) *server {
	s := running(t)
	a := s.start(t, Config{})
	s.fail["create StatefulSet"] = io.EOF
	_, err := a.Recreate(t.Context(), desired)
	require.ErrorContains(t, err, "deleted, but not created")
	delete(s.fail, "create StatefulSet")
	s.taken()
	return s
}

func TestALaterCallMergesIntoTheOldSet(t *testing.T) {
	s := cutShort(t, database("2Gi"))
	restarted := s.start(t, Config{})
	s.fail["delete ControllerRevision"] = io.EOF
	mustKeepAll(t, restarted, database("3Gi"), Recreated)
	clear(s.fail)
	for range 2 {
		mustKeepAll(t, restarted, database("3Gi"), Unchanged)
	}
	require.Equal(t, []string{"create StatefulSet", "delete ControllerRevision", "delete ControllerRevision"}, s.taken(), "a removal that failed is tried again")
}

func TestARecordOfTheSizeAloneIsEnough(t *testing.T) {
	s := newServer()
	record := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db-size-7bdc25d1"}, Revision: 7}
	record.Data.Raw = []byte(`{"statefulSet":"db"}`)
	require.NoError(t, s.Create(t.Context(), record))
	a := s.start(t, Config{})
	result, err := a.Recreate(t.Context(), database("1Gi"))
	require.NoError(t, err)
	require.EqualValues(t, 7, *result.Object.(*appsv1.StatefulSet).Spec.Replicas)
}

func TestTheRecordOutlastsADeleteThatFailed(t *testing.T) {
	s := running(t)
	a := s.start(t, Config{})
	s.fail["orphan StatefulSet"] = io.EOF
	tries := func(want ...string) {
		_, err := a.Recreate(t.Context(), database("2Gi"))
		require.ErrorIs(t, err, io.EOF)
		require.Equal(t, want, s.taken())
	}
	tries("create ControllerRevision", "orphan StatefulSet")
	tries("create ControllerRevision", "orphan StatefulSet") // the first delete may land at any moment
	mustKeepAll(t, a, database("1Gi"), Unchanged)
	s.edit(t, `{"metadata":{"labels":{"newer":"yes"}}}`)
	tries("create ControllerRevision", "delete ControllerRevision", "create ControllerRevision", "orphan StatefulSet")
	require.NoError(t, s.WithWatch.Delete(t.Context(), database("1Gi")))
	require.Equal(t, "yes", mustKeepAll(t, a, database("2Gi"), Recreated).Labels["newer"])
}

func TestNoSetIsDeletedWithoutItsRecord(t *testing.T) {
	s, sized := running(t), database("2Gi")
	sized.Spec.Replicas = ptr.To[int32](7)
	s.fail["create ControllerRevision"] = errForbidden
	a := s.start(t, Config{})
	_, err := a.Recreate(t.Context(), sized)
	require.ErrorIs(t, err, errForbidden)
	require.ErrorContains(t, err, "needs get, create and delete on controllerrevisions")
	require.Equal(t, []string{"create ControllerRevision"}, s.taken())
}

func TestACallWhileTheOldSetLingersSendsNothing(t *testing.T) {
	s := running(t)
	s.edit(t, `{"metadata":{"finalizers":["example.com/hold"]}}`)
	a := s.start(t, Config{MaxWait: time.Millisecond})
	for _, size := range []string{"2Gi", "1Gi"} {
		_, err := a.Recreate(t.Context(), database(size))
		require.ErrorIs(t, err, ErrPending)
	}
	require.Equal(t, []string{"create ControllerRevision", "orphan StatefulSet"}, s.taken())
	s.edit(t, `{"metadata":{"finalizers":null}}`)
	require.Empty(t, mustKeepAll(t, a, database("2Gi"), Recreated).Finalizers)
}

func TestFieldsAreGivenBackEvenAfterARestart(t *testing.T) {
	s := running(t)
	const hpa = `{"manager":"hpa","operation":"Update","subresource":"scale","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{"f:replicas":{}}}}`
	s.edit(t, `{"metadata":{"managedFields":[`+hpa+`]}}`)
	a := s.start(t, Config{})
	s.fail["patch StatefulSet"] = io.EOF
	require.Empty(t, mustKeepAll(t, a, database("2Gi"), Recreated).ManagedFields)
	clear(s.fail)
	s.taken()
	restarted := s.start(t, Config{})
	for range 2 {
		set := mustKeepAll(t, restarted, database("2Gi"), Unchanged)
		require.Equal(t, "hpa", set.ManagedFields[0].Manager)
		require.Len(t, set.Annotations, 1)
	}
	require.Equal(t, []string{"patch StatefulSet", "delete ControllerRevision"}, s.taken())
}

func TestATemplateThatClaimsCannotFollowGetsAWarning(t *testing.T) {
	events := record.NewFakeRecorder(10)
	a := running(t).start(t, Config{Recorder: events})
	mustKeepAll(t, a, database("2Gi"), Recreated)
	require.Contains(t, <-events.Events, "Normal Recreated")
	desired := database("1Gi")
	desired.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = ptr.To("fast")
	mustKeepAll(t, a, desired, Recreated)
	require.Equal(t, `Warning ClaimsDiffer StatefulSet shop/db: the size of data is lowered; `+
		`the class of data changes. The claims that exist may differ from that.`, <-events.Events)
}

func TestAPreviewOfRecreateDoesNotWait(t *testing.T) {
	s := running(t)
	a, _ := timed(t, client.NewDryRunClient(s), Config{MaxWait: time.Millisecond})
	mustKeepAll(t, a, database("2Gi"), Recreated)
	mustKeepAll(t, a, database("1Gi"), Unchanged)
}

func TestTheRecordGoesWithTheOwner(t *testing.T) {
	desired := database("2Gi")
	desired.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "site", UID: "site", Controller: ptr.To(true)}}
	s := cutShort(t, desired)
	var records appsv1.ControllerRevisionList
	require.NoError(t, s.List(t.Context(), &records))
	require.Equal(t, []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "site", UID: "site"}}, records.Items[0].OwnerReferences)
}

func TestASetThatIsScaledWhileItLingersKeepsThatSize(t *testing.T) {
	s := running(t)
	s.edit(t, `{"metadata":{"generation":1,"finalizers":["example.com/hold"]},"spec":{"replicas":3}}`)
	a := s.start(t, Config{MaxWait: time.Millisecond})
	for _, edit := range []string{`{"metadata":{"generation":3},"spec":{"replicas":7}}`, `{"metadata":{"finalizers":null}}`} {
		_, err := a.Recreate(t.Context(), database("2Gi"))
		require.ErrorIs(t, err, ErrPending)
		s.edit(t, edit)
		s.sync(t)
	}
	mustKeepAll(t, a, database("2Gi"), Recreated)
	require.Contains(t, s.taken(), "delete ControllerRevision")
}

func TestTheRecordOfASetThatIsBeingReplacedAgainStays(t *testing.T) {
	s := running(t)
	s.edit(t, `{"metadata":{"annotations":{"objectmatcher/recreating":"true"}}}`)
	s.fail["patch StatefulSet"], s.fail["orphan StatefulSet"] = io.EOF, io.EOF
	_, err := s.start(t, Config{}).Recreate(t.Context(), database("2Gi"))
	require.ErrorIs(t, err, io.EOF)
	clear(s.fail)
	mustKeepAll(t, s.start(t, Config{}), database("1Gi"), Unchanged)
	require.NotContains(t, s.taken(), "delete ControllerRevision", "the set's delete got no answer, and may still land")
}

func balancer(class string) *corev1.Service {
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}
	service.Spec.LoadBalancerClass = &class
	service.Spec.Ports = []corev1.ServicePort{{Port: 80, NodePort: 30000}}
	return service
}

func TestAServicesOwnNodePortIsNoObstacle(t *testing.T) {
	a := newServer().start(t, Config{})
	mustApply(t, a, balancer("a"))
	_, err := a.Apply(t.Context(), balancer("b"))
	require.ErrorIs(t, err, ErrImmutable)
	result, err := a.Recreate(t.Context(), balancer("b"))
	require.NoError(t, err)
	require.Equal(t, Recreated, result.Action)
}

func TestTheResultHoldsWhatWasReplaced(t *testing.T) {
	preview, _ := timed(t, client.NewDryRunClient(running(t)), Config{})
	for name, a := range map[string]*Applier{
		"in one call":     running(t).start(t, Config{}),
		"after a restart": cutShort(t, database("2Gi")).start(t, Config{}),
		"in a preview":    preview,
	} {
		result, err := a.Recreate(t.Context(), database("2Gi"))
		require.NoError(t, err, name)
		require.Equal(t, Recreated, result.Action, name)
		before := result.Before.(*appsv1.StatefulSet).Spec.VolumeClaimTemplates[0]
		require.Equal(t, "1Gi", before.Spec.Resources.Requests.Storage().String(), name)
		require.Contains(t, result.Changes[0].Path, "spec.volumeClaimTemplates", name)
	}
}

func TestAHeldCanaryIsNeverTakenForUnchanged(t *testing.T) {
	s := running(t)
	a, _ := timed(t, s, Config{})
	s.edit(t, `{"metadata":{"generation":2},"spec":{"updateStrategy":{"rollingUpdate":{"partition":6}}}}`)
	require.NoError(t, s.Status().Patch(t.Context(), database("1Gi"), client.RawPatch(types.MergePatchType, []byte(`{"status":{"observedGeneration":1}}`))))
	for range 3 {
		_, err := a.Recreate(t.Context(), database("2Gi"))
		require.ErrorIs(t, err, ErrPending)
	}
}

func TestOnlySetOnceKeepsAnObjectFromBeingRecreated(t *testing.T) {
	for name, option := range map[string]patch.CalculateOption{
		"ExclusivePaths": patch.ExclusivePaths("metadata.labels"),
		"IgnorePaths":    patch.IgnorePaths("spec.selector"),
		"SetOnce":        patch.SetOnce("spec.selector"),
	} {
		a, _ := timed(t, running(t), Config{})
		_, err := a.Recreate(t.Context(), database("2Gi"), option)
		require.Equal(t, name == "SetOnce", err != nil, "%s: %v", name, err)
	}
}

func TestOnlyTheVersionThatWasRefusedIsReplaced(t *testing.T) {
	s := running(t)
	s.edit(t, `{"metadata":{"managedFields":[{"manager":"a","operation":"Update","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{"f:replicas":{}}}}]}}`) // or the cache is doubted anyway
	a := s.start(t, Config{})
	s.edit(t, `{"spec":{"volumeClaimTemplates":[{"metadata":{"name":"data"},"spec":{"resources":{"requests":{"storage":"2Gi"}}}}]}}`)
	mustKeepAll(t, a, database("2Gi"), Unchanged)
	require.Empty(t, s.taken())
}
