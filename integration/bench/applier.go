package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"reflect"
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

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
	if c.reads++; c.versions != nil {
		into.SetResourceVersion(c.versions[c.reads%len(c.versions)])
	}
	return nil
}

// hashOf is the shortcut that Apply competes with: a hash of desired, to compare with an annotation.
func (s subject) hashOf() [sha256.Size]byte { return sha256.Sum256(must(json.Marshal(s.desired))) }

func (s subject) applyRow(operation, name string, statusWrites bool) row {
	c := &cached{Client: fake.NewClientBuilder().Build(), live: s.live}
	for i := 0; statusWrites && i < 2; i++ {
		c.versions = append(c.versions, strconv.Itoa(1000+i))
	}
	applier, ctx := must(apply.New(c)), context.Background()
	return row{operation, name, func() {
		check(must(applier.Apply(ctx, s.desired)).Action == apply.Unchanged, "unchanged")
	}, func() {
		live := reflect.New(reflect.TypeOf(s.live).Elem()).Interface().(client.Object)
		check(c.Get(ctx, client.ObjectKeyFromObject(s.desired), live) == nil && s.hashOf() != [sha256.Size]byte{}, "hashed")
	}}
}
