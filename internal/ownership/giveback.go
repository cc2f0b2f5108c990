package ownership

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// object is a JSON object: an API object, an entry of its managedFields, or a part of that entry's FieldsV1.
type object = map[string]any

// GiveBack returns the managedFields for an object that a manager has created in place of an old one. The server gives
// all of a new object to its creator. Here each value that is as it was has its old owners again. The result is nil
// if there is nothing to give back.
func GiveBack(manager string, old, created object) (entries []any) {
	var givenBack []object
	for _, entry := range entriesIn(old) {
		hasWrittenSince := slices.ContainsFunc(entriesIn(created), func(e object) bool { return sameWriter(e, entry) })
		if !isAnothers(manager, entry) || hasWrittenSince {
			continue
		}
		if fields := unchanged(fieldsOf(entry), old, created); fields != nil {
			givenBack, entries = append(givenBack, fields), append(entries, withFields(entry, fields))
		}
	}
	if entries == nil {
		return nil
	}
	for _, entry := range entriesIn(old) {
		for i := range givenBack {
			if isOf(manager, entry) { // what was shared stays shared
				givenBack[i] = without(givenBack[i], fieldsOf(entry))
			}
		}
	}
	for _, entry := range entriesIn(created) {
		fields := fieldsOf(entry)
		for _, theirs := range givenBack {
			if isOf(manager, entry) {
				fields = without(fields, theirs)
			}
		}
		if fields != nil {
			entries = append(entries, withFields(entry, fields))
		}
	}
	return entries
}

func entriesIn(obj object) (entries []object) {
	metadata, _ := obj["metadata"].(object)
	items, _ := metadata["managedFields"].([]any)
	for _, item := range items {
		if entry, ok := item.(object); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

func isOf(manager string, entry object) bool {
	return entry["manager"] == manager && entry["subresource"] == nil
}

// isAnothers leaves out the writers of status, which is not carried over.
func isAnothers(manager string, entry object) bool {
	return !isOf(manager, entry) && entry["subresource"] != "status"
}

func sameWriter(a, b object) bool {
	return a["manager"] == b["manager"] && a["operation"] == b["operation"] && a["subresource"] == b["subresource"]
}

func fieldsOf(entry object) object {
	fields, _ := entry["fieldsV1"].(object)
	return fields
}

func withFields(entry, fields object) object {
	entry = maps.Clone(entry)
	entry["fieldsV1"] = fields
	return entry
}

// self is the name under which FieldsV1 lists a value that has something else listed under it too.
const self = "."

// unchanged returns the part of fields whose values are the same in old and in created, or nil for none.
func unchanged(fields object, old, created any) (part object) {
	if old == nil || created == nil {
		return nil
	}
	if len(fields) == 0 && reflect.DeepEqual(old, created) {
		return object{}
	}
	for name, value := range fields {
		below, _ := value.(object)
		if name != self {
			below = unchanged(below, childOf(old, name), childOf(created, name))
		}
		part = with(part, name, below)
	}
	return part
}

// without returns fields less those in taken, or nil for none.
func without(fields, taken object) (rest object) {
	if fields == nil || taken == nil {
		return fields
	}
	listed := func(fields object) object {
		if len(fields) == 0 {
			return object{self: object{}}
		}
		return fields
	}
	taken = listed(taken)
	for name, value := range listed(fields) {
		below, _ := value.(object)
		if theirs, _ := taken[name].(object); name != self {
			rest = with(rest, name, without(below, theirs))
		} else if theirs == nil {
			rest = with(rest, name, below)
		}
	}
	return rest
}

func with(fields object, name string, below object) object {
	if below == nil {
		return fields
	}
	if fields == nil {
		fields = object{}
	}
	fields[name] = below
	return fields
}

// childOf returns the member or item that a name in FieldsV1 stands for, or nil.
func childOf(parent any, name string) any {
	prefix, text, _ := strings.Cut(name, ":")
	if members, ok := parent.(object); ok && prefix == "f" {
		return members[text]
	}
	var key any
	if err := utiljson.Unmarshal([]byte(text), &key); err != nil {
		return nil
	}
	items, _ := parent.([]any)
	for _, item := range items {
		if (prefix == "v" && reflect.DeepEqual(item, key)) || (prefix == "k" && hasMembers(item, key)) {
			return item
		}
	}
	return nil
}

func hasMembers(item, key any) bool {
	members, _ := item.(object)
	parts, _ := key.(object)
	for name, value := range parts {
		if !reflect.DeepEqual(members[name], value) {
			return false
		}
	}
	return true
}
