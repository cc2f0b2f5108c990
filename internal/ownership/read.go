package ownership

import (
	"slices"
	"strings"

	jsoniter "github.com/json-iterator/go"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// Read parses managedFields. It returns nil if there are none, or if any part is malformed.
func Read(entries []Entry) *Tree {
	if len(entries) == 0 {
		return nil
	}
	tree, r := &Tree{FieldSet: new(FieldSet)}, reader{tokens: jsoniter.NewIterator(jsoniter.ConfigDefault)}
	for _, e := range entries {
		r.writer = []*Writer{{
			Name: e.Manager, ByUpdate: e.Operation == "Update", Time: e.Time,
			BySubresource: e.Subresource != "", ByScale: e.Subresource == "scale", ByStatus: e.Subresource == "status",
		}}
		tree.writers = append(tree.writers, r.writer...)
		r.tokens.ResetBytes(e.Fields)
		if !r.fill(tree.FieldSet) || r.tokens.Error != nil {
			return nil
		}
	}
	return tree
}

// reader reads FieldsV1 token by token. The server does not write it in canonical
// order, and making it canonical first would take longer than the whole comparison.
type reader struct {
	// json-iterator is archived, so only its tokenizer is used.
	tokens *jsoniter.Iterator
	// writer is the author of the entry, in a slice that all the field sets which it alone owns can share.
	writer []*Writer
	key    jsondoc.Doc
}

// fill reads the next object into fs, and reports whether it is well-formed.
func (r *reader) fill(fs *FieldSet) bool {
	// A value with nothing listed under it is owned. Otherwise the member "." says so.
	empty := true
	isObject := r.tokens.WhatIsNext() == jsoniter.ObjectValue
	wellFormed := isObject && r.tokens.ReadObjectCB(func(_ *jsoniter.Iterator, name string) bool {
		empty = false
		if name == "." {
			return r.fill(fs)
		}
		child := r.child(fs, name)
		return child != nil && r.fill(child)
	})
	switch {
	case empty && fs.owners == nil:
		fs.owners = r.writer
	case empty:
		fs.owners = slices.Concat(fs.owners, r.writer)
	}
	return wellFormed
}

// child finds or adds the field set that a member of FieldsV1 names. It returns nil for a malformed name.
func (r *reader) child(fs *FieldSet, name string) *FieldSet {
	switch prefix, text, _ := strings.Cut(name, ":"); prefix {
	case "f", "i":
	case "k", "v":
		key, err := r.key.Parse([]byte(text))
		if err != nil {
			return nil
		}
		if prefix == "k" {
			fs.learnKeys(key)
		}
		if !key.Is(text) {
			name = prefix + ":" + string(key.Raw())
		}
	default:
		return nil
	}
	if fs.children == nil {
		fs.children = map[string]*FieldSet{}
	}
	child := fs.children[name]
	if child == nil {
		child = new(FieldSet)
		fs.children[name] = child
	}
	return child
}

func (fs *FieldSet) learnKeys(key jsondoc.Node) {
	for part := range key.Children {
		if at, known := slices.BinarySearch(fs.keys, string(part.Key())); !known {
			fs.keys = slices.Insert(fs.keys, at, string(part.Key()))
		}
	}
}
