package server

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

var setSteps = flag.Int("set-steps", 15, "the length of each history in TestStatefulSetHistories")

// mortal is the connection of a process in which requests fail, and which may die at any request.
type mortal struct {
	source *randobj.Source
	next   http.RoundTripper
	dead   bool
}

func (m *mortal) RoundTrip(r *http.Request) (*http.Response, error) {
	fate := m.source.IntN(16)
	if m.dead = m.dead || fate == 0; m.dead || fate == 1 {
		return nil, errors.New("the request was lost")
	}
	reply, err := m.next.RoundTrip(r)
	if m.dead = fate == 2; err == nil && (m.dead || fate == 3) {
		return nil, errors.Join(errors.New("the reply was lost"), reply.Body.Close())
	}
	return reply, err
}

// operated is a StatefulSet and the operator that keeps it.
type operated struct {
	*cluster
	t         *testing.T
	namespace string
	// faults is nil for an operator that has none.
	faults     *randobj.Source
	connection *mortal
	applier    *apply.Applier
	size       int
	failures   int
}

func (o *operated) restart() {
	config := rest.CopyConfig(o.config)
	if o.connection = (&mortal{source: o.faults}); o.faults != nil {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			o.connection.next = next
			return o.connection
		})
	}
	c, err := client.New(config, client.Options{Scheme: o.Scheme(), Mapper: o.RESTMapper()})
	require.NoError(o.t, err)
	o.applier, err = apply.NewWithConfig(c, apply.Config{Reader: c, MaxWait: 20 * time.Millisecond})
	require.NoError(o.t, err)
}

func (o *operated) set() *appsv1.StatefulSet {
	return &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: o.namespace, Name: "app"}}
}

// reconcile calls until a call has nothing to do but to wait for a canary, and then waits for the controller.
func (o *operated) reconcile(edits map[string]int) {
	desired := inForm(o.t, "typed", named(o.t, setKind, o.namespace, setWith("data", fmt.Sprint(o.size, "Gi"), "podManagementPolicy: Parallel"))).(*appsv1.StatefulSet)
	desired.Labels = map[string]string{"release": fmt.Sprint(edits["label"])}
	desired.Spec.Template.Labels["setting"] = fmt.Sprint(edits["setting"])
	desired.Spec.Template.Spec.Containers[0].Image = fmt.Sprint("app:", edits["image"])
	eventually(o.t, "the operator", func() bool {
		if o.connection.dead {
			o.restart()
		}
		_, growErr := o.applier.GrowClaims(ctx, desired)
		result, err := o.applier.Recreate(ctx, desired)
		if strings.Contains(fmt.Sprint(growErr, err), "was lost") {
			o.failures++
		}
		require.NotErrorIs(o.t, err, apply.ErrImmutable)
		isHeld := errors.Is(err, apply.ErrPending) && strings.Contains(err.Error(), "partition")
		isComplete := func() bool { return o.read(o.t, o.set()).GetAnnotations()["objectmatcher/recreating"] == "" }
		return growErr == nil && (result.Action == apply.Unchanged || isHeld) && isComplete() && o.isSettled()
	})
}

func (o *operated) isSettled() bool {
	set := o.read(o.t, o.set()).(*appsv1.StatefulSet)
	status, replicas, partition := set.Status, *set.Spec.Replicas, *set.Spec.UpdateStrategy.RollingUpdate.Partition
	var pods corev1.PodList
	require.NoError(o.t, o.List(ctx, &pods, client.InNamespace(o.namespace)))
	for i, pod := range pods.Items { // which are sorted by name
		if !metav1.IsControlledBy(&pod, set) || (int32(i) >= partition && pod.Labels[appsv1.ControllerRevisionHashLabelKey] != status.UpdateRevision) {
			return false
		}
	}
	return status.ObservedGeneration == set.Generation && status.Replicas == replicas && status.ReadyReplicas == replicas && len(pods.Items) == int(replicas)
}

func (c *cluster) uidsOf(t *testing.T, namespace, kind string) map[string]types.UID {
	list, uids := new(metav1.PartialObjectMetadataList), map[string]types.UID{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind + "List"))
	require.NoError(t, c.List(ctx, list, client.InNamespace(namespace)))
	for _, item := range list.Items {
		uids[item.Name] = item.UID
	}
	return uids
}

// others are the other writers of a set. Each returns the pointer and the value that it has written.
var others = []func(o *operated, n int) (string, any){
	func(o *operated, n int) (string, any) { // kubectl rollout restart
		o.mergePatch(o.t, o.set(), "", `{"spec":{"template":{"metadata":{"annotations":{"restartedAt":"%d"}}}}}`, n)
		return "/spec/template/metadata/annotations/restartedAt", fmt.Sprint(n)
	},
	func(o *operated, n int) (string, any) {
		scale := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: int32(1 + n%3)}}
		require.NoError(o.t, o.SubResource("scale").Update(ctx, o.set(), client.WithSubResourceBody(scale), client.FieldOwner("autoscaler")))
		return "/spec/replicas", int64(1 + n%3)
	},
	func(o *operated, n int) (string, any) {
		o.mergePatch(o.t, o.set(), "", `{"spec":{"updateStrategy":{"rollingUpdate":{"partition":%d}}}}`, n%2)
		return "/spec/updateStrategy/rollingUpdate/partition", int64(n % 2)
	},
	func(o *operated, n int) (string, any) { // which meets a conflict unless the field is still its own
		require.NoError(o.t, o.serverSideApply(o.t, setKind, o.namespace, fmt.Sprintf("dns: '%d'", n)))
		return "/metadata/annotations/dns", fmt.Sprint(n)
	},
}

func (c *cluster) serverSideApply(t *testing.T, kind, namespace, annotations string) error {
	body := object(t, "{apiVersion: %s, metadata: {name: app, namespace: %s, annotations: {%s}}}", kind, namespace, annotations)
	return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(body), client.FieldOwner("dns"))
}

// Two sets get the same random edits. One of them also grows, under an operator whose requests fail and which is restarted.
func TestStatefulSetHistories(t *testing.T) {
	c := start(t)
	c.runStatefulCluster(t)
	var pins sync.Map // for each namespace, the digest that every tag stands for now
	c.serveAdmission(t, "pins", "{}", func(request *admissionv1.AdmissionRequest) []byte {
		image, _ := at(request.Object, imagePointer).(string)
		digest, _ := pins.Load(request.Namespace)
		return []byte("[" + unless(strings.Contains(image, "@"), operation("replace", imagePointer, fmt.Sprintf(`"%s@%v"`, image, digest))) + "]")
	})
	for history := range uint64(3) {
		t.Run(fmt.Sprint("seed ", *historySeed+history), func(t *testing.T) {
			t.Parallel()
			source := randobj.New(*historySeed + history)
			grown := &operated{cluster: c, t: t, namespace: c.namespace(t), size: 1, faults: randobj.New(*historySeed + history + 1000)}
			twin := &operated{cluster: c, t: t, namespace: c.namespace(t), size: 1}
			both, edits, theirs, sets := []*operated{grown, twin}, map[string]int{}, map[string]any{}, map[types.UID]bool{}
			for _, o := range both {
				pins.Store(o.namespace, "first")
				o.restart()
				o.reconcile(edits)
			}
			for step := range *setSteps {
				pods, twinPods, claims := c.uidsOf(t, grown.namespace, "Pod"), c.uidsOf(t, twin.namespace, "Pod"), c.uidsOf(t, grown.namespace, "PersistentVolumeClaim")
				edits[randobj.Pick(source, "label", "setting", "image", "none", "none", "none")]++
				grown.size += source.IntN(2)
				other, n := source.IntN(len(others)+1), 6*step+source.IntN(6)
				for _, o := range both {
					if pins.Store(o.namespace, step); other < len(others) {
						pointer, value := others[other](o, n)
						theirs[pointer] = value
					}
					eventually(t, "the controller", o.isSettled)
					o.reconcile(edits)
				}
				set, twinPodsNow := c.read(t, grown.set()), c.uidsOf(t, twin.namespace, "Pod")
				sets[set.GetUID()] = true
				require.Regexp(t, fmt.Sprintf("^app:%d@", edits["image"]), at(set, imagePointer))
				for pointer, value := range theirs {
					require.Equal(t, value, at(set, pointer), "step %d: %s", step, pointer)
				}
				require.Subset(t, c.uidsOf(t, grown.namespace, "PersistentVolumeClaim"), claims, "step %d: a claim was lost", step)
				for name, uid := range c.uidsOf(t, grown.namespace, "Pod") {
					require.True(t, uid == pods[name] || twinPodsNow[name] != twinPods[name], "step %d: only the growth restarted %s", step, name)
				}
				claim := c.read(t, object(t, "{apiVersion: %s, metadata: {name: data-app-0, namespace: %s}}", claimKind, grown.namespace))
				require.Equal(t, fmt.Sprint(grown.size, "Gi"), at(claim, "/spec/resources/requests/storage"))
			}
			t.Logf("%d steps, %d lives of the set, %d calls with a failed request", *setSteps, len(sets), grown.failures)
			require.Greater(t, len(sets), 1)
		})
	}
}
