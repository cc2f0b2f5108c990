package apply

import (
	"context"
	"errors"
	"reflect"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// rememberedWrites is how many writes may be waiting to show up in a cache. Forgetting
// one costs at worst a request that the server refuses.
const rememberedWrites = 8192

// version is the resourceVersion of one of our writes.
type version string

// seenIn reports whether obj is at least as new as v.
func (v version) seenIn(obj client.Object) bool {
	ours, oursErr := strconv.ParseUint(string(v), 10, 64)
	theirs, theirsErr := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
	if oursErr != nil || theirsErr != nil {
		return string(v) == obj.GetResourceVersion()
	}
	return theirs >= ours
}

// read returns the stored object, or nil if there is none. It goes past the client's
// cache when asked to, and while that has not caught up with our own last write.
func (c *call) read(ctx context.Context, fresh bool) (client.Object, error) {
	written, pending := c.writes.get(c.name)
	if !fresh {
		live, err := c.get(func(obj client.Object) error { return c.client.Get(ctx, c.name.key, obj) })
		if err != nil || !pending {
			return live, err
		}
		if live != nil && written.seenIn(live) {
			c.writes.forget(c.name, func(v version) bool { return v == written })
			return live, nil
		}
	}
	return c.get(func(obj client.Object) error {
		err := c.getUncached(ctx, obj)
		if err == nil && pending { // what the cache has to reach, even if versions are no numbers
			c.writes.put(c.name, version(obj.GetResourceVersion()), 1)
		}
		if err != nil && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			return c.client.Get(ctx, c.name.key, obj) // writes are still guarded by resourceVersion
		}
		return err
	})
}

func (c *call) get(read func(client.Object) error) (client.Object, error) {
	obj := c.blank()
	if err := read(obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// getUncached reads the subresource with no name, which is the object itself.
// Subresources are the only reads of a client.Client that never use its cache.
func (c *call) getUncached(ctx context.Context, obj client.Object) (err error) {
	defer func() {
		if recover() != nil { // as the fake client of older controller-runtime versions does
			err = errors.ErrUnsupported
		}
	}()
	return c.client.SubResource("").Get(ctx, c.blank(), obj)
}

// blank returns an object of desired's Go type that holds only its name.
func (c *call) blank() client.Object {
	obj := reflect.New(reflect.Indirect(reflect.ValueOf(c.desired)).Type()).Interface().(client.Object)
	obj.GetObjectKind().SetGroupVersionKind(c.name.gvk)
	obj.SetNamespace(c.name.key.Namespace)
	obj.SetName(c.name.key.Name)
	return obj
}

// copyOfDesired copies an unstructured object through JSON, since its DeepCopy
// panics on values such as an int or a []string.
func (c *call) copyOfDesired() (client.Object, error) {
	if _, ok := c.desired.(runtime.Unstructured); !ok {
		return c.desired.DeepCopyObject().(client.Object), nil
	}
	text, err := encode.Append(nil, c.desired, encode.Object)
	if err != nil {
		return nil, err
	}
	obj := c.blank()
	content, _ := jsondoc.MustParse(text).Value().(map[string]any)
	obj.(runtime.Unstructured).SetUnstructuredContent(content)
	return obj, nil
}
