package compare

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/objectmatcher/objectmatcher/internal/diff"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// EmptyPatch is the patch that does nothing.
const EmptyPatch = "{}"

// Typed reports whether the live object has a Go type of its own.
func (o *Outcome) Typed() bool { return o.identity.Typed() }

// PatchType is the type of Patch and of Request. Only a built-in kind takes a strategic
// patch, and only a typed one needs it: a list sent whole would lose the fields that its Go type lacks.
func (o *Outcome) PatchType() types.PatchType {
	if o.Root.BuiltIn && o.Typed() {
		return types.StrategicMergePatchType
	}
	return types.MergePatchType
}

func (o *Outcome) patch(from, to node) []byte {
	if o.PatchType() == types.StrategicMergePatchType {
		return diff.Strategic(o.Root.Type, from, to)
	}
	return diff.MergePatch(from, to)
}

// Patch turns the live object into the merged one, and leaves the annotation alone.
func (o *Outcome) Patch() []byte {
	if o.Quiet() {
		return []byte(EmptyPatch)
	}
	return o.patch(o.unfoldedLive, o.Merged)
}

// Annotated returns the merged object with a fresh annotation.
func (o *Outcome) Annotated() (node, error) {
	merged, err := o.comparer.Annotation.Annotated(o.Root, o.asAnnotation(o.sent(byPatch)), o.Merged)
	if err != nil {
		err = fmt.Errorf("%s %s: %w", o.identity, o.Live.At("metadata", "name").Text(), err)
	}
	return merged, err
}

// Wanted returns desired with the live values of what the filters hide, and of a TLS Secret's placeholders.
func (o *Outcome) Wanted() node {
	wanted := o.Desired
	if o.hidesDifferences() {
		wanted = o.masked()
	}
	return o.withIssuedValues(wanted, o.Live)
}

// Replacement returns an annotated object to create in place of the live one. It is desired with the same
// live values as Wanted. A workload whose size desired leaves out keeps its live size.
func (o *Outcome) Replacement() (node, error) {
	object := o.unfoldedDesired
	if o.hidesDifferences() {
		object = jsondoc.With(o.masked(), nil, "status")
	}
	object = o.withIssuedValues(object, o.Live)
	if o.Root.Type.Field("spec").Type.Field("replicas").Replicas {
		object = jsondoc.With(object, o.Merged.At("spec", "replicas").Raw(), "spec", "replicas")
	}
	return o.AnnotatedAnew(object)
}

// AnnotatedAnew annotates an object that is to be created in place of the live one.
func (o *Outcome) AnnotatedAnew(object node) (node, error) {
	return o.comparer.Annotation.Annotated(o.Root, o.asAnnotation(o.sent(byCreate)), object)
}

// beforeAndAfter returns the object before and after a write. As the first lacks the resourceVersion, a patch
// between them carries it, and the server answers Conflict if the object has changed.
func (o *Outcome) beforeAndAfter() (from, to node, err error) {
	to, err = o.Annotated()
	return jsondoc.With(o.unfoldedLive, nil, "metadata", "resourceVersion"), to, err
}

// Request is Patch with a fresh annotation and the resourceVersion.
func (o *Outcome) Request() ([]byte, error) {
	from, to, err := o.beforeAndAfter()
	if err != nil {
		return nil, err
	}
	return o.patch(from, to), nil
}

// JSONPatch is Request as an RFC 6902 patch.
func (o *Outcome) JSONPatch() ([]byte, error) {
	from, to, err := o.beforeAndAfter()
	if err != nil {
		return nil, err
	}
	return diff.JSONPatch(o.Root.Type, from, to, o.Typed()), nil
}

// SetsNull reports whether the write holds a null that Request cannot carry.
func (o *Outcome) SetsNull() bool { return diff.SetsNull(o.Live, o.Merged) }

// Into replaces a non-nil obj with the merged, annotated object. After an error obj is as it was.
func (o *Outcome) Into(obj runtime.Object) error {
	merged, err := o.Annotated()
	if err != nil {
		return err
	}
	// Reading live replaced its invalid bytes with U+FFFD, and an Update would store that.
	if o.invalidText != nil && bytes.ContainsRune(o.Merged.Raw(), '\uFFFD') {
		return fmt.Errorf("current: %w", o.invalidText)
	}
	kinds := o.comparer.Kinds // which refuses an obj of another kind than was compared
	for _, source := range []schema.Identity{o.identity, {TypeMeta: o.Root.TypeMeta}} {
		if _, err := kinds.Resolve(source, kinds.Identify(obj)); err != nil {
			return err
		}
	}
	kind := obj.GetObjectKind().GroupVersionKind()
	if _, ok := obj.(runtime.Unstructured); ok && o.Root.APIVersion != "" {
		kind = o.Root.GroupVersionKind()
	}
	if err := Decode(obj, merged); err != nil {
		return err
	}
	if obj.GetObjectKind().GroupVersionKind().Empty() && !kind.Empty() { // a typed client had cleared it
		obj.GetObjectKind().SetGroupVersionKind(kind)
	}
	return nil
}

// Decode replaces obj with a JSON object.
func Decode(obj runtime.Object, object node) error {
	if u, ok := obj.(runtime.Unstructured); ok {
		u.SetUnstructuredContent(object.Value().(map[string]any))
		return nil
	}
	target := reflect.ValueOf(obj)
	if target.Kind() != reflect.Pointer {
		return errors.New("the object must be a pointer")
	}
	fresh := reflect.New(target.Type().Elem()) // decoding in place would write to maps that obj shares
	if err := utiljson.Unmarshal(object.Raw(), fresh.Interface()); err != nil {
		return err
	}
	target.Elem().Set(fresh.Elem())
	return nil
}
