// Package ownership reads metadata.managedFields: who wrote each value of a live object.
package ownership

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/encode"
)

// Entry is one entry of managedFields, with its fields not parsed yet.
type Entry struct {
	Manager, Operation, Subresource, APIVersion string
	Fields                                      []byte
	// Time is when the manager last changed anything, or zero.
	Time time.Time
}

// EntriesOf returns the managedFields of obj, or nil if they are missing or
// malformed. The result shares no memory that obj's holder can change.
func EntriesOf(obj runtime.Object) []Entry {
	if u, ok := obj.(runtime.Unstructured); ok {
		return unstructuredEntries(u.UnstructuredContent())
	}
	meta, ok := obj.(metav1.Object)
	if !ok || len(meta.GetManagedFields()) == 0 {
		return nil
	}
	entries := make([]Entry, len(meta.GetManagedFields()))
	for i, e := range meta.GetManagedFields() {
		if e.FieldsV1 == nil {
			return nil
		}
		// The type's own members differ between versions of apimachinery.
		fields, err := e.FieldsV1.DeepCopy().MarshalJSON()
		if err != nil {
			return nil
		}
		entries[i] = Entry{
			Manager: e.Manager, Operation: string(e.Operation), Subresource: e.Subresource,
			APIVersion: e.APIVersion, Fields: fields,
		}
		if e.Time != nil {
			entries[i].Time = e.Time.Time
		}
	}
	return entries
}

// unstructuredEntries avoids Unstructured's accessor, which is slow, and panics on hand-built content.
func unstructuredEntries(content map[string]any) (entries []Entry) {
	metadata, _ := content["metadata"].(map[string]any)
	items, _ := metadata["managedFields"].([]any)
	for _, item := range items {
		members, _ := item.(map[string]any)
		text := func(key string) string {
			value, _ := members[key].(string)
			return value
		}
		fields, err := encode.Append(make([]byte, 0, 1024), members["fieldsV1"], encode.Object)
		if err != nil {
			return nil
		}
		e := Entry{
			Manager: text("manager"), Operation: text("operation"), Subresource: text("subresource"),
			APIVersion: text("apiVersion"), Fields: fields,
		}
		e.Time, _ = time.Parse(time.RFC3339, text("time")) // zero if it is missing
		entries = append(entries, e)
	}
	return entries
}
