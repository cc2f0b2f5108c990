package skip

import (
	"encoding/json"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This file reads and fills what a caller hands to a write: a typed or unstructured object, or an apply configuration.

// subjectOf returns an object with the kind, name and resourceVersion of a caller's value.
func subjectOf(value any) client.Object {
	if obj, ok := value.(client.Object); ok {
		return obj
	}
	text, _ := json.Marshal(value) // without it the subject has no kind, and the inner client reports the error
	return subjectIn(text)
}

func subjectIn(body []byte) client.Object {
	subject := new(metav1.PartialObjectMetadata)
	_ = json.Unmarshal(body, subject) // the server reports what is malformed
	return subject
}

// fill does to a caller's value what a reply would. Live may be the cache's own memory, so it is copied first.
func fill(value any, live client.Object, gvk schema.GroupVersionKind) (err error) {
	reply := live.DeepCopyObject()
	reply.GetObjectKind().SetGroupVersionKind(gvk)
	switch target := value.(type) {
	case runtime.Unstructured:
		var content map[string]any
		content, err = runtime.DefaultUnstructuredConverter.ToUnstructured(reply)
		if err == nil {
			target.SetUnstructuredContent(content)
		}
	case client.Object:
		err = fillTyped(target, reply)
	default:
		// The client decodes a reply over a configuration, without clearing it. None has managedFields.
		reply.(client.Object).SetManagedFields(nil)
		err = convert(reply, value)
	}
	if err != nil {
		return fmt.Errorf("filling a %T from the cache: %w", value, err)
	}
	return nil
}

func fillTyped(target client.Object, reply runtime.Object) error {
	into := reflect.ValueOf(target).Elem()
	if reflect.TypeOf(target) == reflect.TypeOf(reply) {
		into.Set(reflect.ValueOf(reply).Elem())
		return nil
	}
	into.SetZero()
	return convert(reply, target)
}

func convert(from, into any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(text, into)
}
