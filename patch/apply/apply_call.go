package apply

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// call is the desired object of one Apply or Recreate, in the forms that its steps need.
type call struct {
	// object is the caller's, and is never changed.
	object  client.Object
	desired *compare.Desired
	schema  store.Schema
	// how holds the caller's options and our field manager.
	how    compare.Call
	stored *store.Object
	// A pass sets these. Admit may refuse what an attempt has read, and onBehalfOf is as in subject.
	admit      func(context.Context, store.Reading) error
	onBehalfOf client.Object
}

// attempt is one try of a verb: it reads the object, past the cache if asked to, and makes the writes that it needs.
type attempt func(ctx context.Context, c *call, from store.Source) (Result, error)

// run is the loop of Apply and of Recreate. It repeats an attempt that loses a race, and reports the outcome.
func (a *Applier) run(ctx context.Context, desired client.Object, opts []patch.CalculateOption, try attempt) (result Result, err error) {
	if gotype.IsNil(desired) {
		return Result{}, fmt.Errorf("apply: desired %w", patch.ErrNilObject)
	}
	c := &call{object: desired, how: compare.Call{Filters: compare.Filters(opts), Manager: a.manager}}
	if c.stored, err = a.store.Object(desired); err != nil {
		return Result{}, fmt.Errorf("apply %s: %w", client.ObjectKeyFromObject(desired), err)
	}
	c.schema = a.schemas.For(ctx, c.stored.Name.Kind, desired)
	if c.desired, err = c.schema.Comparer.Read(desired); err == nil {
		defer c.desired.Release()
		result, err = store.Retry(ctx, func(from store.Source) (Result, error) { return try(ctx, c, from) })
	}
	if err != nil {
		result, err = Result{}, fmt.Errorf("apply %s: %w", c.stored.Name, compare.WithSentinel(err))
	}
	a.reporter.report(c.subject(), result, err)
	return result, err
}

func (c *call) subject() subject { return subject{c.stored, c.object, c.onBehalfOf} }

// read is how each attempt begins.
func (c *call) read(ctx context.Context, from store.Source) (store.Reading, error) {
	live, err := c.stored.Read(ctx, from)
	if err == nil && c.admit != nil {
		err = c.admit(ctx, live)
	}
	return live, err
}

// compare merges desired into a live object. The dropped blocks at goWhole go whoever else has written in them.
func (c *call) compare(live client.Object, goWhole ...string) (*compare.Outcome, error) {
	how := c.how
	how.GoWhole = goWhole
	o, err := c.desired.Compare(live, how)
	if errors.Is(err, compare.ErrNeedsSchema) && c.schema.Unavailable != nil {
		err = fmt.Errorf("%w, which could not be fetched: %w", err, c.schema.Unavailable)
	}
	return o, err
}

// annotated returns the object to create where there is none.
func (c *call) annotated() (client.Object, error) {
	var obj client.Object
	if _, ok := c.object.(runtime.Unstructured); ok {
		// Its DeepCopy would panic on values such as an int or a []string.
		obj, _ = c.stored.Decode(c.desired.Text) // which cannot fail without a Go type
	} else {
		obj = c.object.DeepCopyObject().(client.Object)
	}
	if err := c.schema.Comparer.Annotate(obj, nil); err != nil {
		return nil, err
	}
	_, err := c.compare(obj) // an option that cannot run must fail before anything is written
	return obj, err
}

// tryCreate asks the server whether it would create successor once old is gone.
func (c *call) tryCreate(ctx context.Context, old, successor jsondoc.Node) error {
	return c.stored.TryCreate(ctx, c.untyped(decide.WithoutNodePortsOf(old, successor)))
}

// untyped returns a JSON object in the form that loses none of its fields.
func (c *call) untyped(object jsondoc.Node) *unstructured.Unstructured {
	obj, _ := c.stored.Untyped().Decode(object) // which cannot fail without a Go type
	return obj.(*unstructured.Unstructured)
}
