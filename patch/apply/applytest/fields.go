package applytest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/objectmatcher/objectmatcher/internal/diff"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// This file names the fields in which two objects differ.

// object is a stored object. It is nil where there is none.
type object = *unstructured.Unstructured

// parse reads JSON without its nulls. It returns a missing value for any other text.
func parse(text []byte) jsondoc.Node {
	node, _ := jsondoc.Parse(text)
	return node
}

func document(obj object) jsondoc.Node {
	text, _ := json.Marshal(obj) // it was decoded from JSON
	return parse(text)
}

// difference is a field that two objects do not agree on. The second object lacks it if isDropped is true.
type difference struct {
	path      string
	isDropped bool
}

// differences compares a stored object with another state of it, apart from the metadata that the server writes.
func differences(stored object, other jsondoc.Node) []difference {
	kind := schema.Any
	if builtIn := schema.KindNamed(stored.GetAPIVersion(), stored.GetKind()); builtIn != nil {
		kind = builtIn.Type
	}
	return slices.DeleteFunc(walk("", kind, document(stored), other), func(d difference) bool {
		key, isMetadata := strings.CutPrefix(d.path, "metadata.")
		key, _, _ = strings.Cut(key, "[")
		return isMetadata && schema.ServerOwned([]byte(key))
	})
}

// walk looks into lists without keys too, which package diff reports whole. A timestamp in a condition is then
// named status.conditions[*].lastTransitionTime.
func walk(prefix string, kind *schema.Type, from, to jsondoc.Node) []difference {
	var found []difference
	for _, change := range diff.Changes(kind, from, to) {
		path, list := prefix+change.Path.String(), change.Field.Type
		before, after := change.Old.Items(), change.New.Items()
		arePairs := len(before) > 0 && len(before) == len(after) && len(list.Keys) == 0
		if !arePairs || slices.ContainsFunc(slices.Concat(before, after), isNoObject) {
			found = append(found, difference{path: path, isDropped: !change.New.Exists()})
			continue
		}
		for i := range before {
			found = append(found, walk(path+"[*].", list.Item(), before[i], after[i])...)
		}
	}
	return found
}

func isNoObject(value jsondoc.Node) bool { return value.Kind() != jsondoc.Object }

// changedFields names the fields that a write has changed.
func changedFields(before, after object) []string {
	var fields []string
	for _, d := range differences(before, document(after)) {
		fields = append(fields, d.path)
	}
	if len(fields) == 0 {
		return []string{"metadata.managedFields"} // which is all that is left
	}
	return fields
}

// requestedFields names the fields in which a write differs from what is stored.
// They are usually why the reconciler thought that it had to write.
func requestedFields(w write, stored object) []string {
	asked := parse(askedFor(w, stored))
	if asked.Kind() != jsondoc.Object || !w.isToObject() {
		return nil
	}
	isApply := strings.HasPrefix(w.contentType, "application/apply-patch")
	var fields []string
	for _, d := range differences(stored, asked) {
		top, _, _ := strings.Cut(d.path, ".")
		// The server takes the status from a write to that subresource, and the rest from any other write.
		isIgnored := (top == "status") != (w.subresource == "status") || top == "apiVersion" || top == "kind"
		isLeftToOthers := isApply && d.isDropped
		if !isIgnored && !isLeftToOthers {
			fields = append(fields, d.path)
		}
	}
	return fields
}

// askedFor returns the object that a write asks for, before the server fills in its defaults.
// It returns nil if that is unknown.
func askedFor(w write, stored object) []byte {
	if w.method == http.MethodDelete || w.body == nil || stored == nil {
		return nil
	}
	asked, original := w.body, document(stored).Raw()
	switch types.PatchType(w.contentType) {
	case types.MergePatchType:
		asked, _ = jsonpatch.MergePatch(original, w.body)
	case types.JSONPatchType:
		operations, _ := jsonpatch.DecodePatch(w.body)
		asked, _ = operations.Apply(original)
	case types.StrategicMergePatchType:
		typed, err := scheme.Scheme.New(stored.GroupVersionKind())
		if err != nil {
			return nil
		}
		asked, _ = strategicpatch.StrategicMergePatch(original, w.body, typed)
	}
	return asked
}
