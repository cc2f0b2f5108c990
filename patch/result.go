package patch

import (
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/objectmatcher/objectmatcher/internal/diff"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/merge"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

const emptyPatch = "{}"

// PatchResult is the outcome of a comparison. Its byte slices hold a Secret's real
// values, and are for reading: its methods do not follow changes to them.
type PatchResult struct {
	// Patch turns the live object into the merged one. It leaves the last-applied
	// annotation alone; Request includes it.
	Patch []byte
	// Current and Modified are the two objects as they were compared, after any
	// options, without metadata.managedFields.
	Current, Modified []byte
	// Original is the JSON in the live object's last-applied annotation, or nil.
	Original []byte

	// Type is the type of Patch and of Request: strategic merge when the live object
	// is a typed built-in one, and JSON merge otherwise.
	Type types.PatchType
	// AnnotationStale is true when the annotation is missing, lists other fields
	// than desired sets, or has an older form. A write refreshes it. IsEmpty ignores it.
	AnnotationStale bool

	rules    merge.Rules
	kinds    *schema.Resolver
	identity schema.Identity // of the live object
	// live and desired are unfiltered. merged is nil when it equals live.
	live, desired, merged []byte
}

// IsEmpty reports whether the object needs no write: Patch is "{}".
func (p *PatchResult) IsEmpty() bool { return p != nil && string(p.Patch) == emptyPatch }

func (p *PatchResult) patchType() types.PatchType {
	if p.rules.BuiltIn && p.identity.Typed() {
		return types.StrategicMergePatchType
	}
	return types.MergePatchType
}

func (p *PatchResult) diff(from, to jsondoc.Node) []byte {
	if p.patchType() == types.StrategicMergePatchType {
		return diff.Strategic(p.rules.Type, from, to)
	}
	return diff.MergePatch(from, to)
}

// documents returns live and the merged object.
func (p *PatchResult) documents(arena *jsondoc.Arena) (live, merged jsondoc.Node, err error) {
	if p == nil || p.live == nil {
		return live, merged, errors.New("this PatchResult did not come from Calculate")
	}
	if live, err = arena.Doc().Parse(p.live); err != nil || p.merged == nil {
		return live, live, err
	}
	return live, arena.Index(p.merged), nil
}

// annotated returns live, and the merged object with a fresh annotation.
func (p *PatchResult) annotated(arena *jsondoc.Arena) (live, merged jsondoc.Node, err error) {
	if live, merged, err = p.documents(arena); err != nil {
		return live, merged, err
	}
	desired, err := arena.Doc().Parse(p.desired)
	if err == nil {
		merged, err = p.rules.Key.Annotated(p.rules.Root, p.rules.Key.Record(arena, p.rules.Root, desired), merged)
	}
	if err != nil {
		err = fmt.Errorf("%s %s: %w", p.identity, live.Get("metadata").Get("name").Text(), err)
	}
	return live, merged, err
}

// Request returns a patch of type Type that is ready to send: Patch, a fresh
// last-applied annotation, and the live resourceVersion, so that the server answers
// Conflict if the object has changed since. The error may be ErrTooLarge.
func (p *PatchResult) Request() ([]byte, error) {
	arena := jsondoc.NewArena()
	defer arena.Release()
	live, merged, err := p.annotated(arena)
	if err != nil {
		return nil, err
	}
	return p.diff(jsondoc.With(live, nil, "metadata", "resourceVersion"), merged), nil
}

// Into replaces obj with the merged, annotated object, ready for Update. It has
// the live resourceVersion, and no managedFields, which the server then keeps.
//
// Obj may be typed or unstructured, empty or one of the objects compared. Maps and
// slices that it held are not written to. After an error it is as it was.
func (p *PatchResult) Into(obj runtime.Object) error {
	if gotype.IsNil(obj) {
		return ErrNilObject
	}
	arena := jsondoc.NewArena()
	defer arena.Release()
	_, merged, err := p.annotated(arena)
	if err != nil {
		return err
	}
	target := p.kinds.Identify(obj)
	for _, source := range []schema.Identity{p.identity, {TypeMeta: p.rules.TypeMeta}} {
		if _, err := p.kinds.Resolve(source, target); err != nil {
			return about(obj, err)
		}
	}
	kind := obj.GetObjectKind().GroupVersionKind()
	if u, ok := obj.(runtime.Unstructured); ok {
		u.SetUnstructuredContent(merged.Value().(map[string]any))
		if p.rules.APIVersion != "" {
			kind = p.rules.GroupVersionKind()
		}
	} else if err := decodeInto(obj, merged.Raw()); err != nil {
		return about(obj, err)
	}
	if obj.GetObjectKind().GroupVersionKind().Empty() && !kind.Empty() {
		obj.GetObjectKind().SetGroupVersionKind(kind)
	}
	return nil
}

// decodeInto decodes into a new value, as decoding in place would write to shared maps.
func decodeInto(obj runtime.Object, text []byte) error {
	target := reflect.ValueOf(obj)
	if target.Kind() != reflect.Pointer {
		return errors.New("the object must be a pointer")
	}
	fresh := reflect.New(target.Type().Elem())
	if err := utiljson.Unmarshal(text, fresh.Interface()); err != nil {
		return err
	}
	target.Elem().Set(fresh.Elem())
	return nil
}
