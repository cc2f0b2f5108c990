package patch

import (
	"bytes"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// LastAppliedConfig is the default key of the last-applied annotation.
const LastAppliedConfig = "banzaicloud.com/last-applied"

// DefaultAnnotator uses the key LastAppliedConfig.
var DefaultAnnotator = NewAnnotator(LastAppliedConfig)

// defaultKinds serves annotators, which know the built-in kinds and Go types.
var defaultKinds schema.Resolver

// Annotator reads and writes the last-applied annotation under one key.
// The zero value and a nil pointer use LastAppliedConfig.
type Annotator struct {
	name annotation.Key
	err  error
}

// NewAnnotator returns an Annotator for key. If key is no valid annotation key,
// every use of the Annotator returns an error.
func NewAnnotator(key string) *Annotator {
	a := &Annotator{name: annotation.Key(key)}
	if problems := validation.IsQualifiedName(strings.ToLower(key)); len(problems) > 0 {
		a.err = fmt.Errorf("annotation key %q is invalid: %s", key, problems[0])
	}
	return a
}

func (a *Annotator) key() (annotation.Key, error) {
	if a == nil || *a == (Annotator{}) {
		return annotation.DefaultKey, nil
	}
	return a.name, a.err
}

// use runs one of an annotator's jobs on obj, once both have been checked.
func (a *Annotator) use(obj runtime.Object, job func(arena *jsondoc.Arena, key annotation.Key) error) error {
	if gotype.IsNil(obj) {
		return ErrNilObject
	}
	key, err := a.key()
	if err != nil {
		return err
	}
	arena := jsondoc.NewArena()
	defer arena.Release()
	return about(obj, job(arena, key))
}

// SetLastAppliedAnnotation annotates obj with DefaultAnnotator.
func SetLastAppliedAnnotation(obj runtime.Object) error {
	return DefaultAnnotator.SetLastAppliedAnnotation(obj)
}

// SetLastAppliedAnnotation records in obj's annotations which fields obj sets,
// so that a later comparison can remove the ones that are no longer wanted.
//
// The same object always gives the same annotation. A Secret's values are left
// out, and so are long strings where the server's limit demands it; past that the
// error is ErrTooLarge. Obj gets a new annotations map, so a map that it shares is
// not changed. After an error obj is as it was.
func (a *Annotator) SetLastAppliedAnnotation(obj runtime.Object) error {
	return a.annotate(&defaultKinds, obj, nil)
}

// SetOriginalConfiguration stores the JSON object original as obj's last-applied
// annotation, under the rules of SetLastAppliedAnnotation. An empty original
// changes nothing, and anything but a JSON object is ErrBadAnnotation.
func (a *Annotator) SetOriginalConfiguration(obj runtime.Object, original []byte) error {
	if len(original) == 0 && !gotype.IsNil(obj) {
		return nil
	}
	return a.annotate(&defaultKinds, obj, original)
}

// annotate records original, or obj itself when original is nil.
func (a *Annotator) annotate(kinds *schema.Resolver, obj runtime.Object, original []byte) error {
	return a.use(obj, func(arena *jsondoc.Arena, key annotation.Key) error {
		object, err := encode.Parse(arena, obj, encode.Object)
		applied := object
		if err == nil && original != nil {
			applied, err = annotation.ParseObject(arena.Doc(), original)
		}
		if err != nil {
			return err
		}
		root := kinds.RootOf(obj)
		value, err := key.Fit(root, key.Record(arena, root, applied), object)
		if err != nil {
			return err
		}
		return key.Set(obj, value)
	})
}

// GetOriginalConfiguration returns the JSON in obj's last-applied annotation,
// whether that is plain, base64 or zipped. It returns nil, nil when the annotation
// is absent or empty, and ErrBadAnnotation or ErrTooLarge when it cannot be read.
func (a *Annotator) GetOriginalConfiguration(obj runtime.Object) (original []byte, err error) {
	err = a.use(obj, func(arena *jsondoc.Arena, key annotation.Key) error {
		value, err := key.Get(obj)
		if err != nil {
			return err
		}
		original, _, err = annotation.Decode(arena.Doc(), value)
		return err
	})
	if err != nil {
		return nil, err
	}
	return original, nil
}

// GetModifiedConfiguration returns obj as canonical JSON, with a fresh last-applied
// annotation if annotate is set and with none otherwise. It does not change obj.
func (a *Annotator) GetModifiedConfiguration(obj runtime.Object, annotate bool) (modified []byte, err error) {
	err = a.use(obj, func(arena *jsondoc.Arena, key annotation.Key) error {
		object, err := encode.Parse(arena, obj, encode.Object)
		if err != nil {
			return err
		}
		if annotate {
			root := defaultKinds.RootOf(obj)
			object, err = key.Annotated(root, key.Record(arena, root, object), object)
		} else {
			object = key.Without(object)
		}
		modified = bytes.Clone(object.Raw())
		return err
	})
	return modified, err
}
