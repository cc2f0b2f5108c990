// Package bluegreen is a small blue-green controller built on matcher/rollout's
// public API. It promotes a new ReplicaSet once that is available and spec.paused is off.
package bluegreen

import (
	"cmp"
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

// Reconcile takes one step for an Argo-style Rollout, and returns the time at which
// to take the next even if nothing changes.
func Reconcile(ctx context.Context, c client.Client, object *unstructured.Unstructured, now time.Time) (time.Time, error) {
	r, err := rollout.FromArgo(object, nil)
	if err != nil {
		return time.Time{}, err
	}
	var list appsv1.ReplicaSetList
	if err := c.List(ctx, &list, client.InNamespace(r.Namespace)); err != nil {
		return time.Time{}, err
	}
	sets := make([]*appsv1.ReplicaSet, len(list.Items))
	for i := range list.Items {
		sets[i] = &list.Items[i]
	}

	var next time.Time
	if current := rollout.FindNewReplicaSet(r, sets).ReplicaSet; current == nil {
		err = create(ctx, c, r, sets)
	} else if err = run(ctx, c, r, current, sets); err == nil {
		next, err = scaleDown(ctx, c, r, sets, now)
	}
	if err != nil {
		return time.Time{}, err
	}
	return next, saveStatus(ctx, c, object, r.Status)
}

func create(ctx context.Context, c client.Client, r *rollout.Rollout, sets []*appsv1.ReplicaSet) error {
	set, err := rollout.NewReplicaSet(r, sets)
	if err != nil {
		return err
	}
	if err := c.Create(ctx, set); !apierrors.IsAlreadyExists(err) {
		return err
	}
	existing := new(appsv1.ReplicaSet)
	if err := c.Get(ctx, client.ObjectKeyFromObject(set), existing); err != nil {
		return err
	}
	if rollout.IsHashCollision(r, existing) {
		r.Status.CollisionCount = new(*cmp.Or(r.Status.CollisionCount, new(int32)) + 1)
	}
	return nil
}

// run makes current the preview, or the active set when it is time to promote.
func run(ctx context.Context, c client.Client, r *rollout.Rollout, current *appsv1.ReplicaSet, sets []*appsv1.ReplicaSet) error {
	hash, replicas := rollout.PodHash(r, current), cmp.Or(r.Replicas, new(int32(1)))
	r.Status.CurrentPodHash, r.Status.PreviewSelector = hash, hash
	mayPromote := !r.Paused && current.Status.AvailableReplicas >= *replicas
	if r.Status.StableRS == "" || mayPromote {
		r.Status.StableRS, r.Status.ActiveSelector = hash, hash
	}
	metadata := r.Strategy.NewMetadata
	if r.Status.StableRS == hash {
		metadata = r.Strategy.StableMetadata
	}
	synced, _ := rollout.SyncRevision(r, current, sets)
	synced, _, err := rollout.SyncEphemeralMetadata(r, synced, metadata)
	if err != nil {
		return err
	}
	if pod := &synced.Spec.Template.Spec; rollout.IfInjectedAntiAffinityRuleNeedsUpdate(r, pod.Affinity, hash) {
		pod.Affinity = rollout.GenerateReplicaSetAffinity(r, hash)
	}
	synced.Spec.Replicas = replicas
	if equality.Semantic.DeepEqual(synced, current) {
		return nil
	}
	err = c.Update(ctx, synced)
	*current = *synced // the plan must see the new resourceVersion
	return err
}

func scaleDown(ctx context.Context, c client.Client, r *rollout.Rollout, sets []*appsv1.ReplicaSet, now time.Time) (time.Time, error) {
	plan, err := rollout.PlanScaleDown(r, sets, now)
	if err != nil {
		return time.Time{}, err
	}
	for _, action := range plan.Actions {
		if set := action.ReplicaSet; action.Verb == rollout.Delete {
			err = c.Delete(ctx, set, client.Preconditions{UID: &set.UID, ResourceVersion: &set.ResourceVersion})
		} else {
			err = c.Patch(ctx, set, client.RawPatch(types.MergePatchType, action.Patch()))
		}
		if err != nil {
			return time.Time{}, err
		}
	}
	return plan.RequeueAt, nil
}

func saveStatus(ctx context.Context, c client.Client, object *unstructured.Unstructured, s rollout.Status) error {
	status := map[string]any{
		"currentPodHash": s.CurrentPodHash, "stableRS": s.StableRS,
		"blueGreen": map[string]any{"activeSelector": s.ActiveSelector, "previewSelector": s.PreviewSelector},
	}
	if s.CollisionCount != nil {
		status["collisionCount"] = int64(*s.CollisionCount)
	}
	if equality.Semantic.DeepEqual(object.Object["status"], status) {
		return nil
	}
	updated := object.DeepCopy()
	updated.Object["status"] = status
	return c.Update(ctx, updated)
}
