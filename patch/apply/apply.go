// Package apply makes an object be as desired with one call: it creates, patches
// or leaves alone. With a cached client an unchanged object costs no request, and
// an object that the server will not store as sent still settles.
package apply

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/patch"
)

// Action says what Apply did.
type Action string

// The values of Action.
const (
	Created   Action = "created"
	Patched   Action = "patched"
	Unchanged Action = "unchanged"
)

// Result is the outcome of Apply.
type Result struct {
	Action Action
	// Object is the object as stored, in desired's Go type. It is the caller's own.
	Object client.Object
	// Changes are the reasons for a patch. It is empty for a patch that only
	// refreshed the last-applied annotation.
	Changes []patch.Change
	// Overridden is what the server would not store as sent: Old is what it holds, and New what is desired.
	Overridden []patch.Change
}

// Applier applies objects through one client. It is safe for concurrent use. Make
// one for the life of the process, since it remembers what the server overrides.
type Applier struct {
	client    client.Client
	maker     *patch.PatchMaker
	writes    *memory[name, version]
	overrides *overrides
}

// New returns an Applier that uses c's scheme, and opts as patch.New does.
func New(c client.Client, opts ...patch.Option) (*Applier, error) {
	if gotype.IsNil(c) {
		return nil, errors.New("apply: the client is nil")
	}
	maker, err := patch.New(append(slices.Clip(opts), patch.WithScheme(c.Scheme()))...)
	if err != nil {
		return nil, fmt.Errorf("apply: %w", err)
	}
	return &Applier{client: c, maker: maker, writes: newMemory[name, version](rememberedWrites), overrides: newOverrides()}, nil
}

// attempts bounds how often Apply tries while other writers get in first.
const attempts = 10

// Apply creates desired, patches the stored object to match it, or does nothing.
// It never changes desired and never deletes anything.
//
// After a write it remembers where the server's reply still differs from desired.
// While both values stay the same, those fields are reported as Overridden and cause
// no write. A write that loses a race is tried again on a fresh read. A change to an
// immutable field gives an *ImmutableError. The server's errors are wrapped, so
// apimachinery's errors.IsForbidden and the like work on them.
func (a *Applier) Apply(ctx context.Context, desired client.Object, opts ...patch.CalculateOption) (Result, error) {
	if gotype.IsNil(desired) {
		return Result{}, fmt.Errorf("apply: desired %w", patch.ErrNilObject)
	}
	gvk, err := a.client.GroupVersionKindFor(desired)
	if err != nil {
		return Result{}, fmt.Errorf("apply %s: %w", client.ObjectKeyFromObject(desired), err)
	}
	c := call{Applier: a, desired: desired, opts: opts, name: name{gvk, client.ObjectKeyFromObject(desired)}}
	result, err := c.run(ctx)
	if err != nil {
		return Result{}, fmt.Errorf("apply %s %s: %w", gvk.Kind, c.name.key, err)
	}
	return result, nil
}

// name identifies an object across its lives.
type name struct {
	gvk schema.GroupVersionKind
	key client.ObjectKey
}

// call is the state of one Apply.
type call struct {
	*Applier
	name    name
	desired client.Object
	opts    []patch.CalculateOption
}

func (c *call) run(ctx context.Context) (Result, error) {
	if c.name.key.Name == "" {
		return Result{}, errors.New("the object needs a name; with generateName it could not be found again")
	}
	for attempt := 0; ; attempt++ {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		live, err := c.read(ctx, attempt > 0)
		if err != nil {
			return Result{}, err
		}
		var result Result
		if live == nil {
			result, err = c.create(ctx)
		} else {
			result, err = c.update(ctx, live)
		}
		lostRace := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || live != nil && apierrors.IsNotFound(err)
		if !lostRace || attempt+1 == attempts {
			return result, err
		}
		pause := time.Duration(1<<attempt-1) * time.Millisecond
		select {
		case <-ctx.Done():
		case <-time.After(pause + rand.N(pause+1)):
		}
	}
}

func (c *call) create(ctx context.Context) (Result, error) {
	obj, err := c.copyOfDesired()
	if err != nil {
		return Result{}, err
	}
	obj.SetResourceVersion("")
	obj.SetUID("")
	obj.SetManagedFields(nil)
	if err := c.maker.SetLastAppliedAnnotation(obj); err != nil {
		return Result{}, err
	}
	// An option that cannot run must fail before anything is written.
	if len(c.opts) > 0 {
		if _, err := c.maker.Calculate(obj, c.desired, c.opts...); err != nil {
			return Result{}, err
		}
	}
	if err := c.client.Create(ctx, obj); err != nil {
		return Result{}, c.explain(err, nil)
	}
	return c.written(Result{Action: Created, Object: obj})
}

func (c *call) update(ctx context.Context, live client.Object) (Result, error) {
	compared, err := c.maker.Calculate(live, c.desired, c.opts...)
	if err != nil {
		return Result{}, err
	}
	changes, overridden, needsAnnotation := c.overrides.sort(live.GetUID(), c.differences(compared))
	if len(changes) == 0 && !needsAnnotation {
		return Result{Action: Unchanged, Object: live, Overridden: overridden}, nil
	}
	// A value that admission set at creation may be immutable, so it is not sent again.
	var settled []string
	for _, change := range overridden {
		if change.Op != patch.Added {
			settled = append(settled, change.Path)
		}
	}
	if len(settled) > 0 {
		if compared, err = c.maker.Calculate(live, c.desired, append(slices.Clip(c.opts), patch.IgnorePaths(settled...))...); err != nil {
			return Result{}, err
		}
	}
	request, err := compared.Request()
	if err != nil {
		return Result{}, err
	}
	reply := c.blank()
	if err := c.client.Patch(ctx, reply, client.RawPatch(compared.Type, request)); err != nil {
		return Result{}, c.explain(err, changes)
	}
	return c.written(Result{Action: Patched, Object: reply, Changes: changes})
}

// written learns from the server's reply to a write.
func (c *call) written(result Result) (Result, error) {
	c.writes.put(c.name, version(result.Object.GetResourceVersion()), 1)
	compared, err := c.maker.Calculate(result.Object, c.desired, c.opts...)
	if err != nil {
		return Result{}, fmt.Errorf("the object was %s, but the reply could not be compared: %w", result.Action, err)
	}
	remaining := c.differences(compared)
	c.overrides.remember(result.Object.GetUID(), remaining)
	result.Overridden = remaining.changes
	return result, nil
}
