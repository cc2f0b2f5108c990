package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/patch"
)

// Recreate is Apply, except that where Apply would return ErrImmutable it deletes the object,
// waits until it is gone or ctx ends, and creates it anew. Ignored paths and a workload's size
// keep their live values. The garbage collector takes what the old object owned, such as a Job's pods.
//
// A StatefulSet keeps its pods, claims and size, even if the process dies half way. For that,
// always use Recreate for such a set: Apply would create it with one pod.
//
// It deletes nothing unless a dry run shows that the new object is valid. In these cases it
// deletes nothing either, and the error matches ErrImmutable:
//   - the object is a claim, a volume, a Namespace or a CRD;
//   - it has an owner that desired does not name, or is annotated objectmatcher/keep: "true";
//   - it holds a value of patch.SetOnce;
//   - it is a Service, and desired pins another cluster IP;
//   - it is a StatefulSet whose pods would not fit the new one: the selector may not select
//     them, or serviceName or the names of the claim templates change.
func (a *Applier) Recreate(ctx context.Context, desired client.Object, opts ...patch.CalculateOption) (Result, error) {
	return a.apply(ctx, desired, opts, true)
}

// replace deletes live and creates replacement, which the server has found valid.
func (c *call) replace(ctx context.Context, p *plan, live client.Object, replacement jsondoc.Node, immutable *ImmutableError) (Result, error) {
	if err := c.checkReplaceable(p, live, replacement); err != nil {
		return Result{}, fmt.Errorf("it is not recreated, since %w: %w", err, immutable)
	}
	obj, err := c.decode(replacement)
	if err != nil {
		return Result{}, err
	}
	policy := metav1.DeletePropagationBackground
	if c.isStatefulSet() {
		policy = metav1.DeletePropagationOrphan // the new set adopts the pods
		if err := c.recordSize(ctx, replacement); err != nil {
			return Result{}, err
		}
	}
	if err := client.IgnoreNotFound(c.delete(ctx, live, policy)); err != nil {
		return Result{}, c.withoutSecrets(err)
	}
	result := Result{Object: forCreate(obj)}
	if !c.preview { // in which the object never goes
		if err := c.awaitGone(ctx, live); err != nil {
			return Result{}, fmt.Errorf("waiting for the deleted object to go: %w", err)
		}
		if result, err = c.create(ctx, obj); err != nil {
			return Result{}, fmt.Errorf("the object was deleted, but not created anew: %w", err)
		}
	}
	result.Action, result.Changes = Recreated, p.show(toSend)
	return result, nil
}

func (c *call) checkReplaceable(p *plan, live client.Object, replacement jsondoc.Node) error {
	kind := c.name.gvk.GroupKind()
	if holdsData(kind) {
		return fmt.Errorf("data would go with a %s", kind.Kind)
	}
	if isKept(live) {
		return errors.New("it is annotated " + keepAnnotation)
	}
	if err := checkSoleOwner(p.Outcome); err != nil {
		return err
	}
	switch {
	case p.HoldsSetOnce():
		return errors.New("it holds the only copy of a SetOnce value, which a crash half way would lose")
	case kind == schema.GroupKind{Kind: "Service"}:
		return checkAddresses(p.Live.Get("spec"), replacement.Get("spec"))
	case c.isStatefulSet():
		return checkPodsFit(p.Live, replacement)
	default:
		return nil
	}
}

// checkAddresses fails if a Service's new spec pins an address that the old one does not hold.
func checkAddresses(old, spec jsondoc.Node) error {
	addresses := func(spec jsondoc.Node) []jsondoc.Node {
		return append(spec.Get("clusterIPs").Items(), spec.Get("clusterIP"))
	}
	for _, address := range addresses(spec) {
		if !address.IsBlank() && !address.Is(`"None"`) && !slices.ContainsFunc(addresses(old), address.Equal) {
			return fmt.Errorf("a dry run does not show whether the cluster IP %s is free", address.Text())
		}
	}
	return nil
}

func (c *call) awaitGone(ctx context.Context, old client.Object) error {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		now, err := c.read(ctx, true)
		return err == nil && (now.Object == nil || now.GetUID() != old.GetUID()), err
	})
}
