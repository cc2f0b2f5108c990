package ownership

import (
	"cmp"
	"maps"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// object is a JSON object: an API object, an entry of its managedFields, or a part of that entry's FieldsV1.
type object = map[string]any

// GiveBack returns the managedFields for an object that a manager has created in place of an old one. The server gives
// all of a new object to its creator. Here each value that is as it was has its old owners again. The result is nil
// if there is nothing to give back.
func GiveBack(manager string, old, created object) []any {
	before, after := readVersion(old), readVersion(created)
	us := Named(manager)
	// Status is not carried over, and a writer that has written since has said anew what it owns.
	getsBack := func(w *Writer) bool { return !us(w) && !w.ByStatus && !slices.ContainsFunc(after.writers, w.isSameAs) }

	carried, givenUp := map[*FieldSet]bool{}, map[*FieldSet]bool{}
	eachCarried(before.FieldSet, after.FieldSet, before.value, after.value, func(was, now *FieldSet) {
		carried[was] = true
		givenUp[now] = was.OwnedBy(getsBack) && !was.OwnedBy(us) // what was shared stays shared
	})
	givenBack := before.entries(func(w *Writer, fs *FieldSet) bool { return getsBack(w) && carried[fs] })
	if givenBack == nil {
		return nil
	}
	return append(givenBack, after.entries(func(w *Writer, fs *FieldSet) bool { return !us(w) || !givenUp[fs] })...)
}

func (w *Writer) isSameAs(other *Writer) bool {
	return w.Name == other.Name && w.ByUpdate == other.ByUpdate && w.BySubresource == other.BySubresource &&
		w.ByScale == other.ByScale && w.ByStatus == other.ByStatus
}

// version is the old or the new object, with who wrote it.
type version struct {
	*Tree
	content object
	value   jsondoc.Node
}

func readVersion(content object) version {
	v := version{Tree: cmp.Or(Read(unstructuredEntries(content)), new(Tree)), content: content}
	if text, err := encode.Append(nil, content, encode.Object); err == nil { // as it is for all that a server sends
		v.value = jsondoc.MustParse(text)
	}
	return v
}

// eachCarried visits both field sets of each value that went from the old object into the new one. A value that is
// owned whole must be unchanged for that. One whose parts have owners of their own only has to exist.
func eachCarried(was, now *FieldSet, old, created jsondoc.Node, visit func(was, now *FieldSet)) {
	if was == nil || !created.Exists() || (was.IsWhole() && !old.Equal(created)) {
		return
	}
	visit(was, now)
	for child := range old.Children {
		if old.Kind() == jsondoc.Object {
			key := child.Key()
			eachCarried(was.Member(key), now.Member(key), child, created.Get(string(key)), visit)
			continue
		}
		fields := was.Item(child)
		for item := range created.Children {
			if fields != nil && was.Item(item) == fields {
				eachCarried(fields, now.Item(item), child, item, visit)
			}
		}
	}
}

// entries returns the version's managedFields, in which each writer has only those of its fields that it keeps.
func (v version) entries(keeps func(*Writer, *FieldSet) bool) (entries []any) {
	for i, w := range v.writers {
		fields := v.fieldsV1(func(fs *FieldSet) bool { return slices.Contains(fs.owners, w) && keeps(w, fs) })
		if len(fields) > 0 {
			entry := maps.Clone(v.content["metadata"].(object)["managedFields"].([]any)[i].(object))
			entry["fieldsV1"] = fields
			entries = append(entries, entry)
		}
	}
	return entries
}

// fieldsV1 lists the fields under fs that match, in the form that Read takes.
func (fs *FieldSet) fieldsV1(matches func(*FieldSet) bool) object {
	fields := object{}
	for name, child := range fs.children {
		below := child.fieldsV1(matches)
		if len(below) > 0 && matches(child) {
			below["."] = object{}
		}
		if len(below) > 0 || matches(child) {
			fields[name] = below
		}
	}
	return fields
}
