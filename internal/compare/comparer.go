// Package compare is the one door to the merge. It reads a live and a desired object as
// the server would, runs the caller's options, merges, and returns one Outcome. The
// verdict, the patches and the changes are all views of that, so they cannot disagree.
package compare

import (
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Comparer holds the settings that do not vary between comparisons. Once configured, it is safe for concurrent use.
type Comparer struct {
	Annotation annotation.Form
	Kinds      *schema.Resolver
	// Exclusive are the paths under which whatever desired does not set is drift.
	Exclusive []fieldpath.Path
	// Takeover names the managers whose fields stand in for a missing annotation.
	Takeover []string
	// Immutable are the paths that the caller says can never change, by kind.
	Immutable map[runtimeschema.GroupKind][]fieldpath.Path
	// ForOlderCode is true for callers who were written for k8s-objectmatcher. See HoldBackBlanks.
	ForOlderCode bool
	// Edition tells apart the copies of one Comparer that know different schemas.
	// Their addresses would not, since an address can be reused.
	Edition uint64
}

// New returns a Comparer set up by patch.Options.
func New[Option ~func(*Comparer) error](opts ...Option) (*Comparer, error) {
	c := &Comparer{Annotation: annotation.Form{Key: annotation.DefaultKey}, Kinds: new(schema.Resolver)}
	for _, opt := range opts {
		if opt == nil {
			continue
		}
		if err := opt(c); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Desired is a desired object, encoded once for any number of comparisons.
type Desired struct {
	comparer *Comparer
	arena    *jsondoc.Arena
	identity schema.Identity
	// Text is the object as the caller gave it, nulls included.
	Text jsondoc.Node
	// first holds the first Outcome, which is usually the only one, so that it needs no allocation of its own.
	first Outcome
}

// desireds spares a quiet comparison a third of what it would allocate.
var desireds = sync.Pool{New: func() any { return new(Desired) }}

var errNotAnObject = errors.New("its JSON is not an object")

// Read encodes a non-nil desired object. The caller must call Release, after which no Outcome of it may be used.
func (c *Comparer) Read(desired runtime.Object) (*Desired, error) {
	d := desireds.Get().(*Desired)
	d.comparer, d.arena, d.identity = c, jsondoc.NewArena(), c.Kinds.Identify(desired)
	var err error
	d.Text, err = encode.ParseExact(d.arena, desired)
	if err == nil && d.Text.Kind() != jsondoc.Object {
		err = errNotAnObject
	}
	if err != nil {
		d.Release()
		return nil, fmt.Errorf("modified: %w", err)
	}
	return d, nil
}

// Use makes later comparisons go through c, which may know more schemas than the one that read d.
func (d *Desired) Use(c *Comparer) { d.comparer = c }

// Release gives d's memory back.
func (d *Desired) Release() {
	d.arena.Release()
	*d = Desired{}
	desireds.Put(d)
}

// Annotate stores the JSON object applied as obj's last-applied. If applied is nil, it stores obj itself.
func (c *Comparer) Annotate(obj runtime.Object, applied []byte) error {
	arena := jsondoc.NewArena()
	defer arena.Release()
	object, err := encode.Parse(arena, obj, encode.Object)
	source := object
	if err == nil && applied != nil {
		source, err = annotation.ParseObject(arena.Doc(), applied)
	}
	if err != nil {
		return err
	}
	root := c.Kinds.RootOf(obj)
	value, err := c.Annotation.Fit(root, c.Annotation.LastApplied(arena, root, root.AsSent(arena, source)), object)
	if err != nil {
		return err
	}
	return c.Annotation.Set(obj, value)
}
