package apply

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// toCreate returns the object to create where there is none.
func (c *call) toCreate(ctx context.Context) (client.Object, error) {
	obj, err := c.annotatedDesired()
	if err != nil {
		return nil, err
	}
	// An option that cannot run must fail before anything is written.
	if _, err := c.compare(obj, nil); err != nil {
		return nil, err
	}
	if c.mayDelete && c.isStatefulSet() {
		return c.withRecordedSize(ctx, obj)
	}
	return obj, nil
}

func (c *call) annotatedDesired() (client.Object, error) {
	var obj client.Object
	if _, ok := c.object.(runtime.Unstructured); ok {
		// Its DeepCopy would panic on values such as an int or a []string.
		obj, _ = c.decode(c.desired.Text) // which cannot fail without a Go type
	} else {
		obj = c.object.DeepCopyObject().(client.Object)
	}
	return forCreate(obj), c.comparer.Annotate(obj, nil)
}

// decode returns a JSON object in the caller's Go type.
func (c *call) decode(object jsondoc.Node) (client.Object, error) {
	obj := c.blank()
	return obj, compare.Decode(obj, object)
}

// forCreate clears what a copy of a stored object has and a new one must not.
func forCreate(obj client.Object) client.Object {
	obj.SetResourceVersion("")
	obj.SetUID("")
	obj.SetManagedFields(nil)
	return obj
}

func (c *call) create(ctx context.Context, obj client.Object) (Result, error) {
	err := c.write(func(probe dryRunProbe) (client.Object, error) {
		return obj, c.client.Create(ctx, obj, client.FieldOwner(c.manager), probe)
	})
	if err != nil {
		return Result{}, c.withoutSecrets(err)
	}
	if c.sizeIsRecorded {
		c.forgetSize(ctx)
	}
	return c.learn(ctx, Result{Action: Created, Object: obj}, nil)
}
