package apply

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/pods"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// ReplacePods lets Recreate evict a pod of a StatefulSet that is stuck on an old template, as one is after a bad image
// is rolled back. Kubernetes waits for ever for such a pod to be ready.
//
// A call evicts one pod at most, and never one that is ready or whose claim would go with it. It returns ErrPending
// after an eviction, and while a disruption budget refuses one. It sends no request for a set whose pods are all ready
// or all updated. It needs list on pods, create on pods/eviction and get on persistentvolumeclaims.
//
// Apply ignores the option, and so does Recreate for any other kind. All the rules are in docs/recreate.md.
func ReplacePods() patch.CalculateOption {
	return (&compare.Option{Name: compare.ReplacePods}).Function()
}

// replaceStuckPod does the work of ReplacePods for the object as it is now stored.
// It returns nil if no pod is stuck, and ErrPending if one is.
func (a *Applier) replaceStuckPod(ctx context.Context, c *call, stored client.Object) error {
	if c.kind() != kinds.StatefulSet || !c.options.Has(compare.ReplacePods) {
		return nil
	}
	set, err := asStatefulSet(stored)
	if err != nil || !pods.MayBeStuck(set) {
		return err
	}
	pod, err := a.findStuckPod(ctx, set)
	if err != nil || pod == nil {
		return namingPodRights(err)
	}
	if err := c.owner.checkIsCurrent(ctx); err != nil {
		return err
	}
	return a.evict(ctx, c, pod)
}

func asStatefulSet(obj client.Object) (*appsv1.StatefulSet, error) {
	if set, ok := obj.(*appsv1.StatefulSet); ok {
		return set, nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return nil, err
	}
	set := new(appsv1.StatefulSet)
	return set, runtime.DefaultUnstructuredConverter.FromUnstructured(content, set)
}

// findStuckPod returns the pod to evict, or nil.
func (a *Applier) findStuckPod(ctx context.Context, set *appsv1.StatefulSet) (*corev1.Pod, error) {
	selected, err := a.store.PodsOf(ctx, set)
	if err != nil || pods.Stuck(set, selected) == nil {
		return nil, err
	}
	// The pods may be newer than a cached set, which would take the newest template for an old one.
	live, err := a.store.ReadSet(ctx, set)
	if err != nil || live == nil || live.Generation != set.Generation {
		return nil, err
	}
	pod := pods.Stuck(live, selected)
	if pod == nil {
		return nil, nil
	}
	if loses, err := a.wouldLoseClaim(ctx, pod); err != nil || loses {
		return nil, err
	}
	return pod, nil
}

func (a *Applier) wouldLoseClaim(ctx context.Context, pod *corev1.Pod) (bool, error) {
	for _, name := range pods.ClaimNames(pod) {
		like := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: name}}
		handle, err := a.store.Handle(like)
		if err != nil {
			return false, err
		}
		claim, err := handle.Read(ctx, store.Server)
		if err != nil {
			return false, err
		}
		if claim.Object != nil && pods.GoesWithPod(claim.Object, pod) {
			return true, nil
		}
	}
	return false, nil
}

// evict never returns nil, since the set has to wait for a new pod even after an eviction.
func (a *Applier) evict(ctx context.Context, c *call, pod *corev1.Pod) error {
	// The client repeats a request that a budget is not ready to answer, for up to 100 seconds.
	brief, cancel := context.WithTimeout(ctx, a.maxWait)
	defer cancel()
	dryRun, err := a.store.Evict(brief, pod)
	isOutOfTime := err != nil && brief.Err() != nil && ctx.Err() == nil
	switch {
	case err == nil:
		if !dryRun {
			a.reporter.evicted(c.subject(), pod)
		}
	case apierrors.IsConflict(err), apierrors.IsNotFound(err): // the next call judges the pod as it is then
	case apierrors.IsTooManyRequests(err), isOutOfTime:
		return waitingFor("pod %s is stuck on an old template, and a disruption budget delays its eviction", pod.Name)
	default:
		return fmt.Errorf("evicting pod %s: %w", pod.Name, namingPodRights(err))
	}
	return waitingFor("pod %s is stuck on an old template, and is being replaced", pod.Name)
}

// namingPodRights adds the cure to the error of a request of ReplacePods, if a right is missing.
func namingPodRights(err error) error {
	if !apierrors.IsForbidden(err) {
		return err
	}
	const rights = "list on pods, create on pods/eviction and get on persistentvolumeclaims"
	return fmt.Errorf("ReplacePods needs %s: %w", rights, err)
}
