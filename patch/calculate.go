package patch

import (
	"bytes"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/merge"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

// CalculatePatch compares with DefaultPatchMaker. See [PatchMaker.Calculate].
func CalculatePatch(current, modified runtime.Object, opts ...CalculateOption) (*PatchResult, error) {
	return DefaultPatchMaker.Calculate(current, modified, opts...)
}

// Calculate merges the desired object, modified, into the live one, current.
//
// What modified sets wins, what current's last-applied annotation lists and
// modified no longer sets is removed, and the rest stays. Either object may be
// typed or unstructured. Neither is changed or kept, so current may come straight
// from a cache. The errors include ErrNilObject, ErrKindMismatch, ErrBadAnnotation
// and ErrTooLarge.
func (p *PatchMaker) Calculate(current, modified runtime.Object, opts ...CalculateOption) (*PatchResult, error) {
	if gotype.IsNil(current) {
		return nil, fmt.Errorf("current %w", ErrNilObject)
	}
	if gotype.IsNil(modified) {
		return nil, fmt.Errorf("modified %w", ErrNilObject)
	}
	c := comparison{arena: jsondoc.NewArena(), result: new(PatchResult)}
	defer c.arena.Release()
	if err := c.run(p, current, modified, opts); err != nil {
		return nil, about(current, err)
	}
	return c.result, nil
}

// comparison is the state of one call to Calculate.
type comparison struct {
	arena  *jsondoc.Arena
	result *PatchResult
	// last is missing when there is nothing that desired has dropped.
	last, desired, live jsondoc.Node
}

func (c *comparison) run(p *PatchMaker, current, modified runtime.Object, opts []CalculateOption) (err error) {
	r := c.result
	r.kinds = p.resolver()
	r.identity = r.kinds.Identify(current)
	if r.rules.Root, err = r.kinds.Resolve(r.identity, r.kinds.Identify(modified)); err != nil {
		return err
	}
	if r.rules.Key, err = p.annotator.key(); err != nil {
		return err
	}
	r.Type = r.patchType()
	if err := c.read(current, modified); err != nil {
		return err
	}
	merged, err := c.merge(opts)
	if err != nil {
		return err
	}
	if merged.Exists() {
		r.merged, r.Patch = bytes.Clone(merged.Raw()), r.diff(c.live, merged)
	}
	return p.patchers.consult(r, current)
}

// read encodes both objects and finds out what was last applied.
func (c *comparison) read(current, modified runtime.Object) (err error) {
	r := c.result
	if c.live, err = encode.Parse(c.arena, current, encode.Object); err != nil {
		return fmt.Errorf("current: %w", err)
	}
	if c.desired, err = encode.Parse(c.arena, modified, encode.Object); err != nil {
		return fmt.Errorf("modified: %w", err)
	}
	if c.live.Kind() != jsondoc.Object || c.desired.Kind() != jsondoc.Object {
		return errors.New("its JSON is not an object")
	}
	stored, err := r.rules.Key.Get(current)
	if err != nil {
		return err
	}
	record := r.rules.Key.Record(c.arena, r.rules.Root, c.desired)
	original := record
	if stored != string(record) {
		if original, c.last, err = annotation.Decode(c.arena.Doc(), stored); err != nil {
			return fmt.Errorf("%w; remove the annotation %s to start afresh", err, r.rules.Key)
		}
		r.AnnotationStale = c.isStale(stored, original, record)
	}
	// One allocation holds all the text that outlives the arena.
	asApplied := bytes.Equal(original, c.desired.Raw())
	if asApplied {
		original = nil
	}
	all := bytes.Join([][]byte{c.live.Raw(), c.desired.Raw(), original, []byte(emptyPatch)}, nil)
	take := func(n int) (part []byte) {
		if n > 0 {
			part, all = all[:n:n], all[n:]
		}
		return part
	}
	r.live, r.desired, r.Original, r.Patch = take(len(c.live.Raw())), take(len(c.desired.Raw())), take(len(original)), take(len(emptyPatch))
	if r.Current, r.Modified = r.live, r.desired; asApplied {
		r.Original = r.desired
	}
	return nil
}

// isStale judges an annotation that is not simply desired's record.
func (c *comparison) isStale(stored string, original, record []byte) bool {
	rules := c.result.rules
	if !c.last.Exists() || !bytes.Equal(original, rules.Key.Record(c.arena, rules.Root, c.last)) {
		return true
	}
	if !annotation.IsPlain(stored) {
		fresh, err := rules.Key.Fit(rules.Root, record, c.live)
		if err == nil && annotation.IsPlain(fresh) {
			return true
		}
	}
	return !rules.SameShape(c.fold(c.last), c.fold(c.arena.Index(record)))
}

func (c *comparison) fold(object jsondoc.Node) jsondoc.Node {
	if c.result.rules.IsSecret() {
		return secret.Fold(object)
	}
	return object
}

// merge returns the merged object, or the zero Node if that equals live.
func (c *comparison) merge(opts []CalculateOption) (jsondoc.Node, error) {
	r := c.result
	last, desired := c.fold(c.last), c.fold(c.desired)
	merged := func(desired, live jsondoc.Node) jsondoc.Node {
		w := c.arena.Writer()
		if r.rules.Merge(w, last, desired, live); bytes.Equal(w.Buf, live.Raw()) {
			return jsondoc.Node{}
		}
		return c.arena.Index(w.Buf)
	}
	unfiltered := merged(desired, c.live)
	if len(opts) == 0 {
		return unfiltered, nil
	}
	seen, wanted, err := c.filter(opts)
	if err != nil || !unfiltered.Exists() { // options can only take differences away
		return jsondoc.Node{}, err
	}
	if !seen.Exists() {
		seen, wanted = c.arena.Index(r.Current), c.arena.Index(r.Modified)
	}
	if wanted = c.fold(wanted); r.rules.IsSecret() { // a path into data also covers what came from stringData
		paths, _ := removedBy(nil, opts)
		wanted = c.arena.Index(without(c.arena, wanted, wanted.Raw(), paths))
	}
	if !merged(wanted, seen).Exists() {
		return jsondoc.Node{}, nil
	}
	masked := c.arena.Writer()
	r.rules.Mask(masked, merge.View{Full: desired, Filtered: wanted}, merge.View{Full: c.live, Filtered: seen})
	return merged(c.arena.Index(masked.Buf), c.live), nil
}
