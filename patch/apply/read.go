package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// reading is a stored object, or none, and where it came from.
type reading struct {
	client.Object
	fromServer bool
}

// read returns the stored object. It goes past the client's cache when asked to, and
// while the cache may not show our own last write. If that fails, so does read: a
// verdict on the cached object could be "unchanged" while the server holds something else.
func (t *target) read(ctx context.Context, pastCache bool) (reading, error) {
	if !pastCache {
		obj := t.blank()
		if err := t.client.Get(ctx, t.name.key, obj); apierrors.IsNotFound(err) {
			obj = nil
		} else if err != nil {
			return reading{}, err
		}
		if t.memory.trusts(obj) {
			return reading{Object: obj}, nil
		}
	}
	began, obj := t.memory.beginRead(), t.blank()
	if err := t.getFromServer(ctx, obj); apierrors.IsNotFound(err) {
		obj = nil
	} else if err != nil {
		return reading{}, fmt.Errorf("reading past the cache: %w", err)
	}
	t.memory.endRead(began, obj, t.now())
	return reading{obj, true}, nil
}

// getFromServer fills an object that holds only its name.
func (a *Applier) getFromServer(ctx context.Context, obj client.Object) error {
	if a.reader != nil {
		return a.reader.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	}
	err := a.getAsSubresource(ctx, obj)
	if errors.Is(err, errors.ErrUnsupported) { // a fake client, which has no cache to read past
		return a.client.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	}
	return err
}

// getAsSubresource reads the subresource with no name, which is the object itself.
// Subresources are the only reads of a client.Client that never use its cache.
func (a *Applier) getAsSubresource(ctx context.Context, obj client.Object) (err error) {
	// Depending on its version, controller-runtime's fake client panics or says so in words.
	defer func() {
		if recover() != nil || err != nil && strings.Contains(err.Error(), "fakeSubResourceClient") {
			err = errors.ErrUnsupported
		}
	}()
	return a.client.SubResource("").Get(ctx, obj.DeepCopyObject().(client.Object), obj)
}
