package compare

import (
	"errors"
	"fmt"
	"path"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// ErrNeedsSchema is the error for exclusive paths in a custom kind whose schema is not known.
var ErrNeedsSchema = errors.New("exclusive paths need the schema")

// About puts the name of an object in front of an error, if there is one.
func About(obj runtime.Object, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", describe(obj), WithSentinel(err))
}

// WithSentinel wraps the error for an object that is too large in annotation.ErrTooLarge, the one that users can match.
func WithSentinel(err error) error {
	if errors.Is(err, jsondoc.ErrTooLarge) && !errors.Is(err, annotation.ErrTooLarge) {
		return fmt.Errorf("%w: %w", annotation.ErrTooLarge, err)
	}
	return err
}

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
