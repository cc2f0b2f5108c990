package applytest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file sends the requests of the controllers that envtest lacks. Their rules are in garbage.go and workloads.go.

type controller int

const (
	collectGarbage controller = iota
	runWorkloads
)

// maxRounds is far more than the deepest tree of owners needs. Only a webhook or another writer can make it too few.
const maxRounds = 100

// play runs each of the controllers until it has nothing left to do.
func (c *cluster) play(ctx context.Context, controllers ...controller) error {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, controller := range controllers {
		var earlier map[address]object
		for round := 0; !c.idle[controller]; round++ {
			handled, err := c.playRound(ctx, controller)
			if err != nil {
				return err
			}
			if round >= maxRounds && len(handled) > 0 {
				return c.endlessPlay(earlier, handled)
			}
			earlier = handled
		}
	}
	return nil
}

// endlessPlay names the objects that the last round still had to handle, and how they differ from the round before.
func (c *cluster) endlessPlay(earlier, last map[address]object) error {
	var notes []note
	for at, obj := range last {
		n := note{object: c.describe(at), verb: "unfinished"}
		if earlier[at] != nil && resourceVersion(earlier[at]) != resourceVersion(obj) {
			n.verb, n.fields = "changed", changedFields(earlier[at], obj)
		}
		notes = append(notes, n)
	}
	return fmt.Errorf("a webhook or another writer has kept the played controllers busy for %d rounds:\n%s",
		maxRounds, strings.Join(entries(notes), "\n"))
}

// playRound takes one step for each object that needs one, and returns those objects as they were before it.
func (c *cluster) playRound(ctx context.Context, controller controller) (map[address]object, error) {
	stored := map[address]object{}
	for at := range c.scope.played {
		obj, err := c.read(ctx, at)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", c.describe(at), err)
		}
		if obj != nil {
			stored[at] = obj
		}
	}
	c.idle[controller] = true // until it takes a step
	handled := map[address]object{}
	for at, obj := range stored {
		var err error
		if controller == collectGarbage {
			err = c.collect(ctx, at, obj, stored)
		} else {
			err = c.run(ctx, at, obj)
		}
		if errors.Is(err, errNothingToDo) {
			continue
		}
		if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) { // the next round sees why
			return nil, fmt.Errorf("playing the controller of %s: %w", c.describe(at), err)
		}
		handled[at] = obj
		clear(c.idle)
	}
	return handled, nil
}

// errNothingToDo is a controller's answer for an object that needs no step.
var errNothingToDo = errors.New("nothing to do")

// collect takes the garbage collector's next step for an object. Stored has all the objects that are played.
func (c *cluster) collect(ctx context.Context, at address, obj object, stored map[address]object) error {
	var owners []ownerState
	for _, ref := range obj.GetOwnerReferences() {
		ownerAt, isValid := c.ownerAddress(obj, ref)
		if !isValid {
			owners = append(owners, ownerStays)
			continue
		}
		owner := stored[ownerAt]
		if owner == nil {
			var err error
			owner, err = c.read(ctx, ownerAt)
			if err != nil {
				return err
			}
		}
		owners = append(owners, stateOf(ref, owner))
	}
	var dependents []metav1.OwnerReference
	for _, other := range stored {
		for _, ref := range other.GetOwnerReferences() {
			if ref.UID == obj.GetUID() {
				dependents = append(dependents, ref)
			}
		}
	}

	updated, deletion := collection(obj, owners, dependents)
	switch {
	case updated != nil:
		_, err := c.objects(at).Update(ctx, updated, metav1.UpdateOptions{FieldManager: fieldManager})
		return err
	case deletion != nil:
		if err := c.objects(at).Delete(ctx, at.Name, *deletion); err != nil {
			return err
		}
		after, err := c.read(ctx, at)
		c.journal.checkPods(c.describe(at), obj, after) // deleting a workload's owner stops its pods too
		return err
	default:
		return errNothingToDo
	}
}

// run takes the next step towards an object being ready.
func (c *cluster) run(ctx context.Context, at address, obj object) error {
	options := metav1.UpdateOptions{FieldManager: fieldManager}
	if bound := withVolume(obj); bound != nil {
		_, err := c.objects(at).Update(ctx, bound, options)
		return err
	}
	statuses := nextStatuses(obj)
	if len(statuses) == 0 {
		return errNothingToDo
	}
	for _, claim := range claimsOf(obj) {
		claimAt := addressOf(corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"), claim)
		c.scope.add(claimAt)
		_, err := c.objects(claimAt).Create(ctx, claim, metav1.CreateOptions{FieldManager: fieldManager})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	var err error
	for _, status := range statuses {
		updated := obj.DeepCopy()
		updated.Object["status"] = status
		_, err = c.objects(at).UpdateStatus(ctx, updated, options)
		if !apierrors.IsInvalid(err) {
			break
		}
	}
	return err
}
