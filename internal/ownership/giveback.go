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

	carried, givenUp := map[*Place]bool{}, map[*Place]bool{}
	eachCarried(before.Place, after.Place, before.value, after.value, func(was, now *Place) {
		carried[was] = true
		givenUp[now] = was.OwnedBy(getsBack) && !was.OwnedBy(us) // what was shared stays shared
	})
	givenBack := before.entries(func(w *Writer, p *Place) bool { return getsBack(w) && carried[p] })
	if givenBack == nil {
		return nil
	}
	return append(givenBack, after.entries(func(w *Writer, p *Place) bool { return !us(w) || !givenUp[p] })...)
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

// eachCarried visits both places of each value that went from the old object into the new one. A value that is
// owned whole must be unchanged for that. One whose parts have owners of their own only has to exist.
func eachCarried(was, now *Place, old, created jsondoc.Node, visit func(was, now *Place)) {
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
		place := was.Item(child)
		for item := range created.Children {
			if place != nil && was.Item(item) == place {
				eachCarried(place, now.Item(item), child, item, visit)
			}
		}
	}
}

// entries returns the version's managedFields, in which each writer has only those of its places that it keeps.
func (v version) entries(keeps func(*Writer, *Place) bool) (entries []any) {
	for i, w := range v.writers {
		fields := v.fieldsV1(func(p *Place) bool { return slices.Contains(p.owners, w) && keeps(w, p) })
		if len(fields) > 0 {
			entry := maps.Clone(v.content["metadata"].(object)["managedFields"].([]any)[i].(object))
			entry["fieldsV1"] = fields
			entries = append(entries, entry)
		}
	}
	return entries
}

// fieldsV1 lists the places under p that match, in the form that Read takes.
func (p *Place) fieldsV1(matches func(*Place) bool) object {
	fields := object{}
	for name, child := range p.children {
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
