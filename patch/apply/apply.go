// Package apply makes an object be as desired with one call: it creates, patches
// or leaves alone. With a cached client an unchanged object costs no request, and
// an object that the server will not store as sent still settles.
//
// Make one [Applier] with [ForManager], and call [Applier.Apply] for each object on each
// reconcile. Apply never deletes. [Applier.Prune] and [Applier.Recreate] do, with care.
package apply

import (
	"context"
	"errors"
	"fmt"
	"path"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/patch"
)

// Apply creates desired, patches the stored object to match it, or does nothing.
// It never changes desired and never deletes anything.
//
// When it returns no error, the server holds desired apart from Result.Overridden, unless
// someone else has written since. Overridden fields cause no further write, also after a
// restart. A write that loses a race is tried again on a fresh read.
//
// A change that can only be made by creating the object anew gives an *ImmutableError, and an
// object that another owner controls gives ErrOwned. The server's errors are wrapped, so
// apimachinery's errors.IsForbidden and the like work on them.
func (a *Applier) Apply(ctx context.Context, desired client.Object, opts ...patch.CalculateOption) (Result, error) {
	return a.apply(ctx, desired, opts, false)
}

func (a *Applier) apply(ctx context.Context, desired client.Object, opts []patch.CalculateOption, mayDelete bool) (Result, error) {
	if gotype.IsNil(desired) {
		return Result{}, fmt.Errorf("apply: desired %w", patch.ErrNilObject)
	}
	t, err := a.targetOf(desired)
	if err != nil {
		return Result{}, fmt.Errorf("apply %s: %w", client.ObjectKeyFromObject(desired), err)
	}
	c := &call{target: t, filters: compare.Filters(opts), mayDelete: mayDelete}
	result, err := c.run(ctx)
	if err != nil {
		result, err = Result{}, fmt.Errorf("apply %s: %w", t.name, compare.WithSentinel(err))
	}
	t.report(result, err)
	return result, err
}

// name identifies an object across its lives.
type name struct {
	gvk schema.GroupVersionKind
	key client.ObjectKey
}

func (n name) String() string { return n.gvk.Kind + " " + path.Join(n.key.Namespace, n.key.Name) }

// target is one object that a call works on.
type target struct {
	*Applier
	name name
	// object is the caller's, and gives the Go type to read into. It is never changed.
	object client.Object
	memory *memory
	// onBehalfOf, if set, is the object whose controller gets the events.
	onBehalfOf client.Object
	// preview is true once the client has turned a write into a dry run.
	preview bool
}

func (a *Applier) targetOf(obj client.Object) (*target, error) {
	gvk, err := a.client.GroupVersionKindFor(obj)
	if err != nil {
		return nil, err
	}
	n := name{gvk, client.ObjectKeyFromObject(obj)}
	if n.key.Name == "" {
		return nil, errors.New("the object needs a name; with generateName it could not be found again")
	}
	return &target{Applier: a, name: n, object: obj, memory: a.memories.of(n)}, nil
}

// blank returns an object of the caller's Go type that holds only its name.
func (t *target) blank() client.Object {
	obj := reflect.New(gotype.Indirect(reflect.TypeOf(t.object))).Interface().(client.Object)
	obj.GetObjectKind().SetGroupVersionKind(t.name.gvk)
	obj.SetNamespace(t.name.key.Namespace)
	obj.SetName(t.name.key.Name)
	return obj
}

// call is the state of one Apply or Recreate.
type call struct {
	*target
	filters   []compare.Filter
	mayDelete bool

	comparer *compare.Comparer
	desired  *compare.Desired
	digest   digest // of desired
	// sizeIsRecorded is true while a StatefulSet's size is stored for its next life.
	sizeIsRecorded bool
}

func (c *call) run(ctx context.Context) (result Result, err error) {
	c.comparer = c.schemas.comparerFor(ctx, c.name.gvk, c.object)
	if c.desired, err = c.comparer.Read(c.object); err != nil {
		return Result{}, err
	}
	defer c.desired.Release()
	c.digest = digestOf(c.desired.Text.Raw())
	err = retry(ctx, func(again bool) error {
		result, err = c.attempt(ctx, again)
		return err
	})
	return result, err
}

// attempt reads the object, past the cache if asked to, and makes the write that it needs.
func (c *call) attempt(ctx context.Context, pastCache bool) (Result, error) {
	live, err := c.read(ctx, pastCache)
	if err != nil {
		return Result{}, err
	}
	if live.Object != nil {
		return c.update(ctx, live)
	}
	obj, err := c.toCreate(ctx)
	if err != nil {
		return Result{}, err
	}
	result, createErr := c.create(ctx, obj)
	if createErr == nil {
		return result, nil
	}
	// A filtered cache may hide the object. The server then need not say AlreadyExists:
	// it may first find that the node port is taken, or the quota used up.
	if live, err = c.read(ctx, true); err != nil || live.Object == nil {
		return Result{}, createErr
	}
	return c.update(ctx, live)
}

// outdated marks an error that shows the object to have changed since it was read.
type outdated struct{ error }

func (e outdated) Unwrap() error { return e.error }

// retry calls try until it no longer loses a race, ten times at most.
func retry(ctx context.Context, try func(again bool) error) (err error) {
	backoff, again := wait.Backoff{Duration: time.Millisecond, Factor: 2, Jitter: 1, Steps: 10}, false
	stopped := wait.ExponentialBackoffWithContext(ctx, backoff, func(context.Context) (done bool, _ error) {
		err, again = try(again), true
		lostRace := err != nil && (apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || errors.As(err, new(outdated)))
		return !lostRace, nil
	})
	if stopped != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
