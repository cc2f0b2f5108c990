package patch

import (
	"errors"
	"fmt"
	"path"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Errors that callers can recognise with errors.Is.
var (
	// ErrNilObject means that an object is nil, or a nil pointer.
	ErrNilObject = errors.New("object is nil")
	// ErrKindMismatch means that two objects differ in kind, API version or Go type.
	ErrKindMismatch = schema.ErrKindMismatch
	// ErrBadAnnotation means that the last-applied annotation is in no known form.
	ErrBadAnnotation = annotation.ErrBad
	// ErrTooLarge means that an annotation or an object is past a size limit.
	ErrTooLarge = annotation.ErrTooLarge
)

// describe names an object for an error message.
func describe(obj runtime.Object) (name string) {
	name = reflect.Indirect(reflect.ValueOf(obj)).Type().Name()
	if u, ok := obj.(runtime.Unstructured); ok {
		name, _ = u.UnstructuredContent()["kind"].(string)
	}
	if name == "" {
		name = "object"
	}
	if meta, ok := obj.(metav1.Object); ok && meta.GetName() != "" {
		name += " " + path.Join(meta.GetNamespace(), meta.GetName())
	}
	return name
}

// about puts the name of an object in front of an error, if there is one.
func about(obj runtime.Object, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, jsondoc.ErrTooLarge) && !errors.Is(err, ErrTooLarge):
		return fmt.Errorf("%s: %w: %w", describe(obj), ErrTooLarge, err)
	default:
		return fmt.Errorf("%s: %w", describe(obj), err)
	}
}
