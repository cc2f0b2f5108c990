package compare

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// versionNoise is what differs between two versions of an object without saying anything
// about it. Typed clients clear apiVersion and kind, and caches set them.
var versionNoise = []fieldpath.Path{
	fieldpath.Member("metadata", "resourceVersion"), fieldpath.Member("apiVersion"), fieldpath.Member("kind"),
}

// Versions calls f with the outcome that leads from one stored version of an object to
// another. Nothing is merged, and nothing is taken for a default. F must not keep the outcome.
func (c *Comparer) Versions(before, after runtime.Object, filters []Filter, f func(*Outcome)) error {
	root, err := c.Kinds.Resolve(c.Kinds.Identify(before), c.Kinds.Identify(after))
	if err != nil {
		return err
	}
	o := &Outcome{Root: root, arena: jsondoc.NewArena(), Call: Call{Filters: filters}}
	defer o.arena.Release()
	read := func(name string, obj runtime.Object) (node, error) {
		object, err := encode.Parse(o.arena, obj, encode.Object)
		if err == nil && object.Kind() != jsondoc.Object {
			err = errNotAnObject
		}
		if err != nil {
			return object, fmt.Errorf("%s: %w", name, err)
		}
		return root.AsStored(o.arena, object), nil
	}
	from, fromErr := read("before", before)
	to, toErr := read("after", after)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	o.setObjects(from, to)
	from, to = o.Live, o.Desired
	if len(filters) > 0 {
		from, to, err = o.filter(from, to)
		if err != nil {
			return err
		}
	}
	withoutNoise := func(object node) node {
		w := o.arena.Writer()
		fieldpath.Remove(w, object, versionNoise...)
		return o.arena.Index(w.Buf)
	}
	f(Between(root, withoutNoise(from), withoutNoise(to)))
	return nil
}
