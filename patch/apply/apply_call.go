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
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// request is what the caller of Apply or Recreate asks for. It is never changed.
type request struct {
	verb    verb
	desired client.Object
	options []patch.CalculateOption
	// owner is the owner whose pass makes the request, or nil outside a pass.
	owner *owner
}

// verb makes the writes that an object needs, given what has just been read under its name.
type verb func(ctx context.Context, c *call, live store.Reading) (Result, error)

// call is a request that is under way, with its desired object in the forms that the steps need.
type call struct {
	// object is the desired object. It may be the caller's, and is never changed.
	object  client.Object
	desired *compare.Desired
	schema  store.Schema
	options compare.Options
	// how holds the options' filters and our field manager.
	how    compare.Call
	handle *store.Handle
	// owner is nil outside a pass.
	owner *owner
	// filledFromCache is true if FromLive has made desired from a cached object.
	filledFromCache bool
	// needsRecord is true if the call must fail without the right to a workload's record.
	needsRecord bool
}

// run carries out a request outside a pass.
func (a *Applier) run(ctx context.Context, r request) (Result, error) {
	c, err := a.newCall(ctx, r)
	if err != nil {
		return Result{}, err
	}
	result, err := a.carryOut(ctx, c, r)
	if err != nil {
		return Result{}, err
	}
	return result, nil
}

func (a *Applier) newCall(ctx context.Context, r request) (*call, error) {
	if gotype.IsNil(r.desired) {
		return nil, fmt.Errorf("apply: desired %w", patch.ErrNilObject)
	}
	handle, err := a.store.Handle(r.desired)
	if err != nil {
		return nil, fmt.Errorf("apply %s: %w", client.ObjectKeyFromObject(r.desired), err)
	}
	schema := a.schemas.For(ctx, handle.Name.Kind, r.desired)
	return &call{object: r.desired, handle: handle, owner: r.owner, schema: schema}, nil
}

// carryOut is the loop of Apply and of Recreate. It repeats an attempt that loses a race, and reports the outcome.
// There is a Result beside an error only if the object is stored as desired, and a later step has failed or waits.
func (a *Applier) carryOut(ctx context.Context, c *call, r request) (result Result, err error) {
	defer c.end()
	err = c.begin(r, a.manager)
	if err == nil {
		result, err = store.Retry(ctx, func(from store.Source) (Result, error) { return a.attempt(ctx, c, r, from) })
	}
	if err != nil {
		err = fmt.Errorf("apply %s: %w", c.handle.Name, compare.WithSentinel(err))
		if result.Object == nil {
			result = Result{}
		}
	}
	result.Ref = referenceTo(c.handle.Name, result.Object)
	a.reporter.report(c.subject(), result, err)
	return result, err
}

// begin encodes desired and reads the options.
func (c *call) begin(r request, manager string) error {
	c.how.Manager = manager
	if c.owner != nil {
		c.how.Mark = c.owner.family.ChildKey
		c.how.Inherits = true
		if len(r.options) == 0 {
			return nil // a child is encoded once it has its marks
		}
	}
	if err := c.setDesired(r.desired); err != nil {
		return err
	}
	options, err := c.desired.ReadOptions(compare.Filters(r.options))
	c.setOptions(options)
	return err
}

func (c *call) setOptions(options compare.Options) {

	c.options = options
	c.how.Options, c.how.Filters = options, options.Filters()

}

// setDesired makes obj the object to apply. No earlier comparison may be used afterwards.
func (c *call) setDesired(obj client.Object) (err error) {
	c.end()
	c.object = obj
	c.desired, err = c.schema.Comparer.Read(obj)
	return err
}

// end returns the buffers of the call's comparisons to their pool.
func (c *call) end() {
	if c.desired != nil {
		c.desired.Release()
	}
}

// attempt is one try: it reads the object, and makes the writes that it needs.
func (a *Applier) attempt(ctx context.Context, c *call, r request, from store.Source) (Result, error) {
	live, err := c.handle.Read(ctx, from)
	if err != nil {
		return Result{}, err
	}
	if c.owner != nil && live.Object != nil {
		if err := c.owner.checkIsOurs(ctx, live.Object); err != nil {
			return Result{}, err
		}
	}
	if c.options.Has(compare.FromLive) {
		if err := a.fillFromLive(ctx, c, r.desired, live); err != nil {
			return Result{}, err
		}
	}
	if c.owner != nil {
		return c.writeChild(ctx, r.verb, live)
	}
	return r.verb(ctx, c, live)
}

func (c *call) kind() kinds.Kind { return c.handle.Name.Kind.GroupKind() }

func (c *call) ref() children.Ref { return children.RefOf(c.kind(), c.object) }

func (c *call) subject() subject { return subject{handle: c.handle, object: c.object, owner: c.owner} }

// compare merges desired into a live object. GoWhole has the paths of blocks that desired has dropped, and
// that are to be removed even if another writer has a member in them.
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
		obj, _ = c.handle.Decode(c.desired.Text) // which cannot fail without a Go type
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
	return c.handle.TryCreate(ctx, c.untyped(decide.WithoutNodePortsOf(old, successor)))
}

// untyped returns a JSON object in the form that loses none of its fields.
func (c *call) untyped(object jsondoc.Node) *unstructured.Unstructured {
	obj, _ := c.handle.Untyped().Decode(object) // which cannot fail without a Go type
	return obj.(*unstructured.Unstructured)
}
