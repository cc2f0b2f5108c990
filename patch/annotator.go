package patch

import (
	"bytes"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// LastAppliedConfig is the default key of the last-applied annotation.
const LastAppliedConfig = "banzaicloud.com/last-applied"

// DefaultAnnotator uses the key LastAppliedConfig.
var DefaultAnnotator = NewAnnotator(LastAppliedConfig)

// Annotator reads and writes the last-applied annotation under one key.
// The zero value and a nil pointer use LastAppliedConfig.
type Annotator struct {
	form annotation.Form
	err  error
}

// NewAnnotator returns an Annotator for key. If key is no valid annotation key,
// every use of the Annotator returns an error.
func NewAnnotator(key string) *Annotator {
	return &Annotator{annotation.Form{Key: annotation.Key(key)}, annotation.Key(key).Check()}
}

// NewCompactAnnotator is NewAnnotator for annotations that always leave long strings out, such
// as scripts and certificates. The merge needs only to know which fields were set, so its answers
// are the same. Each kind of Annotator reads what the other wrote, and neither rewrites it for its size alone.
//
// Apply stores a short digest in place of each such string, so a restart costs it no extra write. The price
// is that the annotation no longer shows those values, to a person or to the command's drift report.
func NewCompactAnnotator(key string) *Annotator {
	a := NewAnnotator(key)
	a.form.Compact = true
	return a
}

func (a *Annotator) comparer() (*compare.Comparer, error) {
	if a == nil || *a == (Annotator{}) {
		return defaultComparer, nil
	}
	return &compare.Comparer{Annotation: a.form, Kinds: defaultComparer.Kinds}, a.err
}

// use runs one of an annotator's jobs on obj, once both have been checked.
func (a *Annotator) use(obj runtime.Object, job func(*compare.Comparer) error) error {
	if gotype.IsNil(obj) {
		return ErrNilObject
	}
	c, err := a.comparer()
	if err != nil {
		return err
	}
	return compare.About(obj, job(c))
}

// SetLastAppliedAnnotation records in obj's annotations which fields obj sets, using
// DefaultAnnotator. Call it before you create obj. See [Annotator.SetLastAppliedAnnotation].
func SetLastAppliedAnnotation(obj runtime.Object) error {
	return DefaultAnnotator.SetLastAppliedAnnotation(obj)
}

// SetLastAppliedAnnotation records in obj's annotations which fields obj sets,
// so that a later comparison can remove the ones that are no longer wanted.
//
// The same object always gives the same annotation. A Secret's values are left
// out, and so are long strings once the annotation would pass 64 KiB. If it cannot be made
// to fit the server's limit, the error is ErrTooLarge. Obj gets a new annotations map, so a map that it shares is
// not changed. After an error obj is as it was.
func (a *Annotator) SetLastAppliedAnnotation(obj runtime.Object) error {
	return a.use(obj, func(c *compare.Comparer) error { return c.Annotate(obj, nil) })
}

// SetOriginalConfiguration stores the JSON object original as obj's last-applied
// annotation, under the rules of SetLastAppliedAnnotation. An empty original
// changes nothing, and anything but a JSON object is ErrBadAnnotation.
func (a *Annotator) SetOriginalConfiguration(obj runtime.Object, original []byte) error {
	if len(original) == 0 && !gotype.IsNil(obj) {
		return nil
	}
	return a.use(obj, func(c *compare.Comparer) error { return c.Annotate(obj, original) })
}

// GetOriginalConfiguration returns the JSON in obj's last-applied annotation,
// whether that is plain, base64 or zipped. It returns nil, nil when the annotation
// is absent or empty, and ErrBadAnnotation or ErrTooLarge when it cannot be read.
func (a *Annotator) GetOriginalConfiguration(obj runtime.Object) (original []byte, err error) {
	err = a.use(obj, func(c *compare.Comparer) error {
		value, err := c.Annotation.Get(obj)
		if err != nil {
			return err
		}
		original, _, err = annotation.Decode(new(jsondoc.Doc), value)
		return err
	})
	if err != nil {
		return nil, err
	}
	return original, nil
}

// GetModifiedConfiguration returns obj as canonical JSON, with a fresh last-applied
// annotation if annotate is set and with none otherwise. It does not change obj.
//
// Deprecated: Use [PatchResult.Request] or [PatchResult.Into] for a write. For an object's JSON, use
// [github.com/objectmatcher/objectmatcher/canonical.Marshal], after SetLastAppliedAnnotation if you want that.
func (a *Annotator) GetModifiedConfiguration(obj runtime.Object, annotate bool) (modified []byte, err error) {
	err = a.use(obj, func(c *compare.Comparer) error {
		arena := jsondoc.NewArena()
		defer arena.Release()
		object, err := encode.Parse(arena, obj, encode.Object)
		if err != nil {
			return err
		}
		root, form := c.Kinds.RootOf(obj), c.Annotation
		object = root.AsSent(arena, object)
		if annotate {
			object, err = form.Annotated(root, form.LastApplied(arena, root, object), object)
		} else {
			object = form.Without(object)
		}
		modified = bytes.Clone(object.Raw())
		return err
	})
	return modified, err
}
