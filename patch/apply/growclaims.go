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
// It removes nothing, keeps what an admin has tuned, and lowers only a request of its own that the volume has
// not reached. A claim that is not bound yet, or whose storage class cannot expand, is an error that says so;
// the others are grown all the same. With a cached client and nothing to change there is no request.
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
	rules, versions := claims.Claims{Set: desired, Manager: a.manager}, map[string]string{}
	due, err := a.store.ClaimsOf(ctx, desired, func(obj client.Object) bool {
		if rules.TemplateOf(obj.(*corev1.PersistentVolumeClaim)) == nil {
			return false
		}
		versions[obj.GetName()] = obj.GetResourceVersion()
		return !rules.Plan(obj.(*corev1.PersistentVolumeClaim)).IsEmpty()
	})
	if err != nil {
		return nil, fmt.Errorf("grow claims: %w", err)
	}
	mayBeHidden := rules.LacksAny(versions)
	if len(due) == 0 && !mayBeHidden {
		return nil, nil
	}
	name := store.Name{Kind: kinds.StatefulSet.WithVersion("v1"), Key: client.ObjectKeyFromObject(desired)}
	inputs := rules.Inputs(versions)
	if last := a.claimPasses.Get(name); last.Answers(inputs, a.now()) {
		return nil, last.Err
	}
	results, problems := a.growAll(ctx, rules, due, mayBeHidden)
	if len(results) == 0 {
		a.claimPasses.Update(name, func(p *claims.ClaimPass) { *p = claims.NewClaimPass(inputs, problems, a.now()) })
	} else {
		a.claimPasses.Forget(name)
	}
	return results, errors.Join(problems...)
}

// growAll changes the claims that the cache shows to be due, or if it may hide some, those that the server does.
func (a *Applier) growAll(ctx context.Context, rules claims.Claims, due []client.Object, mayBeHidden bool) (results []Result, problems []error) {
	if mayBeHidden {
		isDue := func(obj client.Object) bool { return !rules.Plan(obj.(*corev1.PersistentVolumeClaim)).IsEmpty() }
		if all, err := a.store.ListFromServer(ctx, new(corev1.PersistentVolumeClaim), isDue, client.InNamespace(rules.Set.Namespace)); err != nil {
			problems = append(problems, fmt.Errorf("grow claims: listing past the cache: %w", err))
		} else {
			due = all
		}
	}
	slices.SortFunc(due, func(a, b client.Object) int { return strings.Compare(a.GetName(), b.GetName()) })
	for _, claim := range due {
		stored, _ := a.store.Object(claim) // which has a kind and a name
		g := growth{rules: rules, stored: stored, claim: claim.(*corev1.PersistentVolumeClaim)}
		for _, part := range []func(context.Context, claims.ClaimPlan) error{g.resize, g.carry} {
			if err := g.run(ctx, part); err != nil {
				problems = append(problems, fmt.Errorf("grow %s: %w", stored.Name, err))
				a.reporter.report(subject{stored: stored, object: claim, set: rules.Set}, Result{}, problems[len(problems)-1])
			}
		}
		if len(g.changes) > 0 {
			results = append(results, Result{Action: Patched, Object: g.claim, Changes: g.changes})
			a.reporter.report(subject{stored: stored, object: claim, set: rules.Set}, results[len(results)-1], nil)
		}
	}
	return results, problems
}
