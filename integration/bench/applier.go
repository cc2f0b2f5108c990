package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// cached is a client whose cache holds one object. Like controller-runtime's, it hands out deep copies.
type cached struct {
	client.Client
	live object
	// versions, if set, are the resourceVersions to show in turn, as after status writes.
	versions []string
	reads    int
}

func (c *cached) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(c.live.DeepCopyObject()).Elem())
	c.reads++
	if c.versions != nil {
		into.SetResourceVersion(c.versions[c.reads%len(c.versions)])
	}
	return nil
}

// hashOf is the shortcut that Apply competes with: a hash of desired, to compare with an annotation.
func (s subject) hashOf() [sha256.Size]byte { return sha256.Sum256(must(json.Marshal(s.desired))) }

// cache returns a client that shows live in these versions in turn, or always in its own.
func (s subject) cache(versions ...string) *cached {
	return &cached{Client: fake.NewClientBuilder().Build(), live: s.live, versions: versions}
}

// idleApply makes the option anew for each call, as a reconcile does. A nil option stands for none.
func (s subject) idleApply(c *cached, option func() patch.CalculateOption) func() {
	applier, ctx := must(apply.New(c)), context.Background()
	if option == nil {
		return func() { check(must(applier.Apply(ctx, s.desired)).Action == apply.Unchanged, "unchanged") }
	}
	return func() { check(must(applier.Apply(ctx, s.desired, option())).Action == apply.Unchanged, "unchanged") }
}

func (s subject) getAndHash(c *cached) func() {
	return func() {
		live := reflect.New(reflect.TypeOf(s.live).Elem()).Interface().(client.Object)
		err := c.Get(context.Background(), client.ObjectKeyFromObject(s.desired), live)
		check(err == nil && s.hashOf() != [sha256.Size]byte{}, "hashed")
	}
}

// applyRows holds an idle Apply against a hash, and one with an option against one without.
func (s subject) applyRows(name string) (all []row) {
	ignoring := func() patch.CalculateOption { return patch.IgnorePaths("spec.replicas") }
	settingOnce := func() patch.CalculateOption { return patch.SetOnce("spec.selector") }
	changed := s.changed()
	changedPath := must(patch.CalculatePatch(changed.live, changed.desired)).Changes()[0].Path
	hiding := func() patch.CalculateOption { return patch.IgnorePaths(changedPath) }
	for _, state := range []struct {
		name     string
		versions []string
	}{{"the same version again", nil}, {"after a status write", []string{"1000", "1001"}}} {
		c := s.cache(state.versions...)
		all = append(all,
			row{"Apply, " + state.name, name, s.idleApply(c, nil), s.getAndHash(c)},
			row{"Apply with IgnorePaths, " + state.name, name, s.idleApply(c, ignoring), s.idleApply(c, nil)},
			row{"Apply with SetOnce, " + state.name, name, s.idleApply(c, settingOnce), s.idleApply(c, nil)},
			row{"Apply with an ignored difference, " + state.name, name, changed.idleApply(c, hiding), s.idleApply(c, nil)})
	}
	return all
}
