package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/claims"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// GrowClaims brings the existing claims of a StatefulSet up to their templates in desired, also those that a
// scale-down left: their size, labels, annotations and volumeAttributesClassName. It returns a Result for each
// claim that it changed. Call Recreate afterwards, since a set's claim templates cannot be changed in place.
//
// It removes nothing, leaves alone what an admin has tuned, and lowers only a request of its own that the volume has
// not reached. A claim that is not bound yet, or whose storage class cannot expand, is an error that says so;
// the others are grown all the same. With a cached client and nothing to change there is no request.
//
// If a set of that name exists and is not the caller's, no claim is changed, and the error is ErrOwned.
func (a *Applier) GrowClaims(ctx context.Context, desired *appsv1.StatefulSet) ([]Result, error) {
	if desired == nil {
		return nil, fmt.Errorf("grow claims: desired %w", patch.ErrNilObject)
	}
	if desired.Name == "" || desired.Namespace == "" {
		return nil, errors.New("grow claims: the StatefulSet needs a name and a namespace")
	}
	checkIsOurs := func(ctx context.Context) error {
		live, err := a.store.ReadSet(ctx, desired)
		if err != nil {
			return err
		}
		return claims.CheckIsOurs(desired, live, string(a.key))
	}
	return a.growClaims(ctx, desired, nil, checkIsOurs)
}

// growClaims makes the claims of a set follow its templates. Owner is nil outside a pass. BeforeWrite runs
// once, and only if a claim is about to change. If it fails, none changes, and its error is returned alone.
func (a *Applier) growClaims(
	ctx context.Context, set *appsv1.StatefulSet, owner *owner, beforeWrite func(context.Context) error,
) ([]Result, error) {
	if len(set.Spec.VolumeClaimTemplates) == 0 {
		return nil, nil
	}
	rules := claims.Claims{Set: set, Manager: a.manager}
	versions := map[string]string{} // of all the set's claims in the cache, by name
	due, err := a.store.ClaimsOf(ctx, set, func(obj client.Object) bool {
		claim := obj.(*corev1.PersistentVolumeClaim)
		if rules.TemplateOf(claim) == nil {
			return false
		}
		versions[claim.Name] = claim.ResourceVersion
		return rules.MayNeedWrite(claim)
	})
	if err != nil {
		return nil, fmt.Errorf("grow claims: %w", err)
	}
	mayBeHidden := rules.LacksAny(versions) // a filtered cache may not show a claim
	if len(due) == 0 && !mayBeHidden {
		return nil, nil
	}
	name := store.Name{Kind: kinds.StatefulSet.WithVersion("v1"), Key: client.ObjectKeyFromObject(set)}
	inputs := rules.Inputs(versions)
	if last := a.idleClaims.Get(name); last.Answers(inputs, a.now()) {
		return nil, last.Err
	}

	work := claimWork{
		store: a.store, reporter: a.reporter,
		rules: rules, owner: owner, due: due, check: writeCheck{pending: beforeWrite},
	}
	if mayBeHidden {
		work.listPastCache(ctx)
	}
	work.growAll(ctx)
	if work.check.err != nil {
		return nil, fmt.Errorf("grow the claims of %s: %w", name, work.check.err)
	}
	if len(work.results) == 0 {
		idle := claims.NewIdleCall(inputs, work.problems, a.now())
		a.idleClaims.Update(name, func(last *claims.IdleCall) { *last = idle })
	} else {
		a.idleClaims.Forget(name)
	}
	return work.results, errors.Join(work.problems...)
}

// claimWork is one call's work on the claims of a set.
type claimWork struct {
	store    *store.Store
	reporter reporter
	rules    claims.Claims
	owner    *owner
	check    writeCheck
	// due holds the claims that may need a write.
	due []client.Object

	results  []Result
	problems []error
}

// listPastCache takes the claims that are due from the server. If that fails, those in the cache still grow.
func (w *claimWork) listPastCache(ctx context.Context) {
	isDue := func(obj client.Object) bool { return w.rules.MayNeedWrite(obj.(*corev1.PersistentVolumeClaim)) }
	inNamespace := client.InNamespace(w.rules.Set.Namespace)
	due, err := w.store.ListFromServer(ctx, new(corev1.PersistentVolumeClaim), isDue, inNamespace)
	if err != nil {
		w.problems = append(w.problems, fmt.Errorf("grow claims: listing past the cache: %w", err))
		return
	}
	w.due = due
}

func (w *claimWork) growAll(ctx context.Context) {
	if slices.ContainsFunc(w.due, func(claim client.Object) bool { return w.rules.HasOtherLabels(claim) }) {
		live, err := w.store.ReadSet(ctx, w.rules.Set)
		if err != nil {
			w.problems = append(w.problems, fmt.Errorf("grow claims: the set: %w", err))
		}
		w.rules.Live = live
	}
	slices.SortFunc(w.due, func(a, b client.Object) int { return strings.Compare(a.GetName(), b.GetName()) })
	for _, claim := range w.due {
		w.grow(ctx, claim.(*corev1.PersistentVolumeClaim))
		if w.check.err != nil {
			return
		}
	}
}

func (w *claimWork) grow(ctx context.Context, claim *corev1.PersistentVolumeClaim) {
	handle, _ := w.store.Handle(claim) // which has a kind and a name
	about := subject{handle: handle, object: claim, owner: w.owner, set: w.rules.Set}
	g := growth{rules: w.rules, handle: handle, check: &w.check, claim: claim}
	for _, step := range []func(context.Context, claims.Writes) error{g.resize, g.carry} {
		if err := g.run(ctx, step); err != nil && w.check.err == nil {
			err = fmt.Errorf("grow %s: %w", handle.Name, err)
			w.problems = append(w.problems, err)
			w.reporter.report(about, Result{}, err)
		}
	}
	if len(g.changes) > 0 {
		result := Result{Action: Patched, Object: g.claim, Before: g.before, Changes: g.changes}
		result.Ref = referenceTo(handle.Name, g.claim)
		w.results = append(w.results, result)
		w.reporter.report(about, result, nil)
	}
}
