package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/store"
	"github.com/objectmatcher/objectmatcher/patch"
)

// GrowClaims grows each existing claim of a StatefulSet to the size of its template in desired,
// also those that a scale-down left. It returns a Result for each claim that it grew. Call
// Recreate afterwards, since a set's claim templates cannot be changed in place.
//
// It never shrinks a claim. One that is not bound yet, or whose storage class cannot expand,
// is an error that says so; the others are grown all the same. With a cached client and nothing
// to grow there is no request.
func (a *Applier) GrowClaims(ctx context.Context, desired *appsv1.StatefulSet) ([]Result, error) {
	if desired == nil {
		return nil, fmt.Errorf("grow claims: desired %w", patch.ErrNilObject)
	}
	if desired.Name == "" || desired.Namespace == "" {
		return nil, errors.New("grow claims: the StatefulSet needs a name and a namespace")
	}
	if len(desired.Spec.VolumeClaimTemplates) == 0 {
		return nil, nil
	}
	var claims corev1.PersistentVolumeClaimList
	// Most of a namespace's claims are other sets', so only those that must grow are copied out of the cache.
	if err := a.client.List(ctx, &claims, client.InNamespace(desired.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("grow claims: %w", err)
	}
	var small []*corev1.PersistentVolumeClaim
	for i := range claims.Items {
		if _, tooSmall := sizeFor(desired, &claims.Items[i]); tooSmall {
			small = append(small, claims.Items[i].DeepCopy())
		}
	}
	slices.SortFunc(small, func(a, b *corev1.PersistentVolumeClaim) int { return strings.Compare(a.Name, b.Name) })
	var results []Result
	var problems []error
	for _, claim := range small {
		result, err := a.grow(ctx, desired, claim)
		if problems = append(problems, err); result.Action == Patched {
			results = append(results, result)
		}
	}
	return results, errors.Join(problems...)
}

// sizeFor returns the size that set asks of a claim, and whether the claim is the set's and is smaller.
func sizeFor(set *appsv1.StatefulSet, claim *corev1.PersistentVolumeClaim) (size resource.Quantity, tooSmall bool) {
	if claim.DeletionTimestamp != nil || isAnotherSets(set, claim) {
		return size, false
	}
	for _, template := range set.Spec.VolumeClaimTemplates {
		ordinal, named := strings.CutPrefix(claim.Name, template.Name+"-"+set.Name+"-")
		if n, err := strconv.ParseUint(ordinal, 10, 31); named && err == nil && strconv.FormatUint(n, 10) == ordinal {
			size = template.Spec.Resources.Requests.Storage().DeepCopy()
			return size, claim.Spec.Resources.Requests.Storage().Cmp(size) < 0
		}
	}
	return size, false
}

// isAnotherSets looks beyond the name, which template a of set b-c shares with template a-b of set c.
// The controller gives a claim the labels of its set's selector. One made by hand may have none.
func isAnotherSets(set *appsv1.StatefulSet, claim *corev1.PersistentVolumeClaim) bool {
	if set.Spec.Selector != nil {
		for key, value := range set.Spec.Selector.MatchLabels {
			if other, labelled := claim.Labels[key]; labelled && other != value {
				return true
			}
		}
	}
	return slices.ContainsFunc(claim.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.Kind == "StatefulSet" && ref.Name != set.Name })
}

func (a *Applier) grow(ctx context.Context, set *appsv1.StatefulSet, claim *corev1.PersistentVolumeClaim) (Result, error) {
	stored, err := a.store.Object(claim)
	if err != nil {
		return Result{}, err
	}
	result, err := store.Retry(ctx, func(pastCache bool) (Result, error) {
		if pastCache || !stored.Trusts(claim) {
			live, err := stored.Read(ctx, true)
			if live.Object == nil {
				return Result{}, err
			}
			claim = live.Object.(*corev1.PersistentVolumeClaim)
		}
		if size, tooSmall := sizeFor(set, claim); tooSmall {
			return resize(ctx, stored, claim, size)
		}
		return Result{}, nil
	})
	if err != nil {
		err = fmt.Errorf("grow %s: %w", stored.Name, err)
	}
	if err != nil || result.Action != "" {
		a.reporter.report(subject{stored, claim, set}, result, err)
	}
	return result, err
}

var errNotBound = errors.New("it is not bound yet, and only a bound claim can grow")

func resize(ctx context.Context, stored *store.Object, claim *corev1.PersistentVolumeClaim, size resource.Quantity) (Result, error) {
	if claim.Status.Phase != corev1.ClaimBound {
		return Result{}, errNotBound
	}
	// The resourceVersion keeps this from shrinking a claim that someone has just made larger.
	body := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"resources":{"requests":{"storage":%q}}}}`, claim.ResourceVersion, size.String())
	reply, err := stored.Patch(ctx, types.MergePatchType, body)
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "must support resize") {
		return Result{}, fmt.Errorf("its storage class cannot expand volumes: %w", err)
	} else if err != nil {
		return Result{}, err
	}
	change := patch.Change{Path: "spec.resources.requests.storage", Op: patch.Changed, Old: claim.Spec.Resources.Requests.Storage().String(), New: size.String()}
	return Result{Action: Patched, Object: reply, Changes: []patch.Change{change}}, nil
}
