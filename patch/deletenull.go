package patch

import (
	"encoding/json"
	"fmt"
)

// DeleteNullInJson drops the members of a JSON object that are null or "", at any
// depth, and the objects that this leaves empty. List items always stay. It returns
// the result as JSON and as a map whose numbers are float64.
//
// Deprecated: Compare objects as they are, since an empty string can mean something. To drop
// only the nulls of a document, use [github.com/objectmatcher/objectmatcher/canonical.Transform].
func DeleteNullInJson(doc []byte) ([]byte, map[string]any, error) { //nolint:revive // the older library's name
	var object map[string]any
	if err := json.Unmarshal(doc, &object); err != nil {
		return nil, nil, fmt.Errorf("DeleteNullInJson: %w", err)
	}
	if object == nil {
		object = map[string]any{}
	}
	prune(object)
	out, err := json.Marshal(object)
	return out, object, err
}

// prune cleans value in place, and reports whether it is to be dropped.
func prune(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		hadMembers := len(value) > 0
		for key, member := range value {
			if prune(member) {
				delete(value, key)
			}
		}
		return hadMembers && len(value) == 0
	case []any:
		for _, item := range value {
			prune(item)
		}
		return false
	default:
		return value == nil || value == ""
	}
}
