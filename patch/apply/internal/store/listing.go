package store

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
)

// ReadByKey returns the object with this key, and with the kind and Go type of like, or nil. A key that does not fit the
// kind's scope names no object. A client would refuse it on every pass, or read another.
func (s *Store) ReadByKey(ctx context.Context, like client.Object, key client.ObjectKey, from Source) (found client.Object, err error) {
	err = s.inServedVersion(like, func(kind schema.GroupVersionKind, like client.Object) error {
		hasNamespace := key.Namespace != ""
		if namespaced, err := s.IsNamespaced(kind, hasNamespace); err != nil || namespaced != hasNamespace {
			return err
		}
		handle := &Handle{Name: Name{kind, key}, store: s, goType: gotype.Indirect(reflect.TypeOf(like))}
		live, err := handle.Read(ctx, from)
		if live.isUnserved || SaysUnserved(err) {
			return s.noteUnserved(kind)
		}
		found = live.Object
		return err
	})
	return found, err
}
