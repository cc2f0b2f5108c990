package apply

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// FromLive completes desired from the stored object, as for a connection string that holds a generated password:
//
//	apply.FromLive(func(live, desired *corev1.Secret) error {
//		password := cmp.Or(string(live.Data["password"]), rand.Text())
//		desired.StringData = map[string]string{"password": password, "url": "db://app:" + password + "@db"}
//		return nil
//	})
//
// Fill gets copies of both. Live is blank if there is no object, and is the deleted one while Recreate replaces it.
// Fill may run several times in one call, and nothing is written unless it has run on a read past the cache. It may
// return Waiting. It must not change desired's name, and T must be desired's Go type.
//
// A Secret that is applied with it is never recreated, and in a pass it outlives its owner, as with patch.SetOnce.
// Pass the option to Apply or Recreate itself. In CalculatePatch, or inside a function of yours, it is an error.
func FromLive[T client.Object](fill func(live, desired T) error) patch.CalculateOption {
	option := &compare.Option{Name: compare.FromLive}
	option.Fill = func(live, desired runtime.Object) error {
		typed, ok := desired.(T)
		switch {
		case fill == nil:
			return errors.New("its function is nil")
		case !ok:
			return fmt.Errorf("its function takes a %v, but desired is a %T", reflect.TypeFor[T](), desired)
		default:
			return fill(live.(T), typed) // live was read in desired's Go type
		}
	}
	return option.Function()
}

// fillFromLive runs the functions of FromLive on a copy of the caller's object, and makes that the one to apply.
func (a *Applier) fillFromLive(ctx context.Context, c *call, given client.Object, live store.Reading) error {
	c.filledFromCache = !live.FromServer
	source := live.Object
	if source == nil {
		if c.filledFromCache { // a create is sure to follow
			return store.StaleRead(errCacheMayStrip)
		}
		var err error
		source, err = a.deletedOrBlank(ctx, c)
		if err != nil {
			return err
		}
	}
	desired, err := copyOf(c.handle, given)
	if err != nil {
		return err
	}
	desired = desired.DeepCopyObject().(client.Object)
	for _, option := range c.options {
		if option.Name != compare.FromLive {
			continue
		}
		if err := option.Fill(source.DeepCopyObject(), desired); err != nil {
			return fmt.Errorf("FromLive: %w", err)
		}
	}
	return c.setFilled(desired)
}

// deletedOrBlank returns what FromLive gets where there is no object.
func (a *Applier) deletedOrBlank(ctx context.Context, c *call) (client.Object, error) {
	old, _, err := a.predecessorOf(ctx, c)
	if err != nil {
		return nil, err
	}
	if old != nil {
		return c.handle.InGoType(old)
	}
	return reflect.New(reflect.TypeOf(c.handle.Blank()).Elem()).Interface().(client.Object), nil
}

func (c *call) setFilled(desired client.Object) error {
	// The function may have put values into an unstructured object that its own methods cannot read.
	desired, err := copyOf(c.handle, desired)
	if err != nil {
		return fmt.Errorf("FromLive: %w", err)
	}
	if key := client.ObjectKeyFromObject(desired); key != c.handle.Name.Key {
		return fmt.Errorf("FromLive: its function has changed the name to %s", key)
	}
	if c.owner != nil {
		if err := c.owner.family.CheckDesired(desired); err != nil {
			return fmt.Errorf("FromLive: %w", err)
		}
	}
	return c.setDesired(desired)
}

// checkFillIsFresh is called before a write. A cache may have stripped the very value that FromLive is to carry over.
func (c *call) checkFillIsFresh() error {
	if c.filledFromCache {
		return store.StaleRead(errCacheMayStrip)
	}
	return nil
}
