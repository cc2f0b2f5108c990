package annotation

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

var errNoMetadata = errors.New("it has no object metadata; a list must be handled item by item")

// Get returns k's value in obj, or "". It reads kubectl's annotation only if that is k. Falling back
// to it would take a person's fields for ours, and delete them.
func (k Key) Get(obj runtime.Object) (string, error) {
	u, ok := obj.(runtime.Unstructured)
	if !ok {
		typed, ok := obj.(metav1.Object)
		if !ok {
			return "", errNoMetadata
		}
		return typed.GetAnnotations()[string(k)], nil
	}
	_, annotations, err := unstructuredMaps(u)
	value, isString := annotations[string(k)].(string)
	if !isString && annotations[string(k)] != nil {
		return "", fmt.Errorf("%w: %s is not a string", ErrBad, k)
	}
	return value, err
}

// Set stores value under k. It replaces every map on the way with a copy, since
// callers often share one between an object and its pod template, or with a cache.
func (k Key) Set(obj runtime.Object, value string) error {
	u, ok := obj.(runtime.Unstructured)
	if !ok {
		typed, ok := obj.(metav1.Object)
		if !ok {
			return errNoMetadata
		}
		typed.SetAnnotations(with(typed.GetAnnotations(), string(k), value))
		return nil
	}
	metadata, annotations, err := unstructuredMaps(u)
	if err != nil {
		return err
	}
	metadata = with[any](metadata, "annotations", with[any](annotations, string(k), value))
	u.SetUnstructuredContent(with[any](u.UnstructuredContent(), "metadata", metadata))
	return nil
}

func with[V any](m map[string]V, key string, value V) map[string]V {
	out := make(map[string]V, len(m)+1)
	maps.Copy(out, m)
	out[key] = value
	return out
}

// unstructuredMaps finds metadata and annotations. The accessors of Unstructured
// would hide a wrong type, and so lose its content on the next write.
func unstructuredMaps(u runtime.Unstructured) (metadata, annotations map[string]any, err error) {
	if _, ok := u.(metav1.Object); !ok {
		return nil, nil, errNoMetadata
	}
	metadata, err = asMap(u.UnstructuredContent()["metadata"], "metadata")
	if err != nil {
		return nil, nil, err
	}
	annotations, err = asMap(metadata["annotations"], "metadata.annotations")
	return metadata, annotations, err
}

func asMap(value any, path string) (map[string]any, error) {
	switch value := value.(type) {
	case nil:
		return nil, nil
	case map[string]any:
		return value, nil
	case map[string]string:
		converted := make(map[string]any, len(value))
		for key, text := range value {
			converted[key] = text
		}
		return converted, nil
	default:
		return nil, fmt.Errorf("%s is a %T, not a map", path, value)
	}
}

// Check returns an error if k cannot be the key of an annotation.
func (k Key) Check() error {
	if problems := validation.IsQualifiedName(strings.ToLower(string(k))); len(problems) > 0 {
		return fmt.Errorf("annotation key %q is invalid: %s", string(k), problems[0])
	}
	return nil
}

// Annotated returns a copy of object that holds lastApplied under f's key.
func (f Form) Annotated(root *schema.Root, lastApplied []byte, object jsondoc.Node) (jsondoc.Node, error) {
	value, err := f.Fit(root, lastApplied, object)
	if err != nil {
		return jsondoc.Node{}, err
	}
	return jsondoc.With(object, jsondoc.AppendString(nil, value), "metadata", "annotations", string(f.Key)), nil
}

// Without returns object without k, and without an annotations map left empty.
func (k Key) Without(object jsondoc.Node) jsondoc.Node {
	object = jsondoc.With(object, nil, "metadata", "annotations", string(k))
	if object.Get("metadata").Get("annotations").IsEmpty() {
		return jsondoc.With(object, nil, "metadata", "annotations")
	}
	return object
}
