package apply

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// desiredChild is a desired object as a pass writes it.
type desiredChild struct {
	// object is a copy of the caller's, with its namespace.
	object client.Object
	kind   schema.GroupVersionKind
	ref    children.Ref
	// scopeErr says why the cluster could not be asked whether the kind has namespaces.
	scopeErr error
}

// nameChild names a desired object in this pass. Its errors are faults of the operator.
func (p *Pass) nameChild(desired client.Object) (c desiredChild, err error) {
	if gotype.IsNil(desired) {
		return c, fmt.Errorf("desired %w", patch.ErrNilObject)
	}
	a := p.config.Applier
	handle, err := a.store.Handle(desired)
	if err != nil {
		c.ref.Namespace, c.ref.Name = desired.GetNamespace(), desired.GetName()
		return c, fmt.Errorf("%T %s: %w", desired, desired.GetName(), err)
	}
	c.kind = handle.Name.Kind
	c.ref = children.Ref{Kind: c.kind.GroupKind(), Name: desired.GetName()}
	namespaced, scopeErr := a.store.IsNamespaced(c.kind, desired.GetNamespace() != "")
	if scopeErr != nil {
		c.scopeErr = fmt.Errorf("apply %s: %w", handle.Name, scopeErr)
	}
	if namespaced {
		c.ref.Namespace = cmp.Or(desired.GetNamespace(), p.owner.object.GetNamespace())
	}
	switch {
	case namespaced && c.ref.Namespace == "":
		err = errors.New("it needs a namespace, since its owner has none")
	case p.likeOf(c.ref.Kind) == nil && !kinds.Of(c.ref.Kind).HoldsData:
		err = errors.New("its kind is not in Children.Kinds, so it could never be pruned")
	case slices.Contains(p.progress.Early, c.ref.Kind):
		err = errors.New("it is named after PruneEarly of its kind, so a return between the two would delete it")
	case !p.progress.Name(c.ref) && scopeErr == nil:
		err = errors.New("it is named twice in one pass")
	default:
		c.object, err = copyOf(handle, desired)
	}
	if err == nil {
		c.object.SetNamespace(c.ref.Namespace)
		err = p.owner.family.CheckDesired(c.object)
	}
	if err != nil {
		p.progress.Note(c.ref, children.Health{Reason: "the operator built it wrongly"})
		return c, fmt.Errorf("%s: %w", handle.Name, err)
	}
	return c, nil
}

// copyOf returns a copy of desired whose metadata can be read and set. It may share maps and slices with desired.
func copyOf(handle *store.Handle, desired client.Object) (client.Object, error) {
	if _, ok := desired.(runtime.Unstructured); !ok {
		obj := handle.Blank()
		reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(desired).Elem())
		return obj, nil
	}
	// Its DeepCopy would panic on an int or a []string, and its GetLabels hides all labels if one is not a string.
	arena := jsondoc.NewArena()
	defer arena.Release()
	text, err := encode.ParseExact(arena, desired)
	if err != nil {
		return nil, err
	}
	var meta metav1.ObjectMeta
	if err := utiljson.Unmarshal(text.Get("metadata").Raw(), &meta); err != nil {
		return nil, fmt.Errorf("metadata: %w", err)
	}
	obj, _ := handle.Decode(text) // which cannot fail without a Go type
	obj.SetLabels(meta.Labels)
	obj.SetAnnotations(meta.Annotations)
	return obj, nil
}
