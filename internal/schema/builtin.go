package schema

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// builtinText lists the stable kinds and their structs. A test in integration/
// generates it, and fails when it is out of date.
//
//go:embed builtin.txt
var builtinText string

// leaves are the types without members, by their names in builtin.txt.
var leaves = map[string]*Type{
	"scalar":      {Kind: Scalar},
	"intorstring": {Kind: IntOrString},
	"quantity":    {Kind: Quantity},
	"milli":       {Kind: MilliQuantity},
	"bytes":       {Kind: Bytes},
	"time":        {Kind: Time},
	"microtime":   {Kind: MicroTime},
	"opaque":      {Kind: Opaque, Atomic: true},
}

type catalog struct {
	structs map[string]*Type // by names such as core/v1.Pod
	byName  map[string]*Root
	byKind  map[TypeMeta]*Root
	// byGroup serves the alpha and beta versions of kinds that have a stable one.
	byGroup  map[TypeMeta]*Root
	metadata *Field
	// schemaless describes an object of any other kind.
	schemaless *Type
}

var builtins = sync.OnceValue(func() *catalog {
	c := &catalog{
		structs: map[string]*Type{},
		byName:  map[string]*Root{},
		byKind:  map[TypeMeta]*Root{},
		byGroup: map[TypeMeta]*Root{},
	}
	var kinds [][]string
	var current *Type
	for line := range strings.Lines(builtinText) {
		switch words := strings.Fields(line); {
		case line[0] == '\t':
			current.Fields[words[0]] = c.parseField(words)
		case words[0] == "struct":
			current = c.named(words[1])
		case words[0] == "kind":
			kinds = append(kinds, words[1:])
		}
	}
	c.addDefaults()
	c.addRules()
	c.metadata = c.rootMetadata()
	c.schemaless = c.asRoot(Any, false)
	for _, kind := range kinds {
		meta, name := TypeMeta{kind[0], kind[1]}, kind[2]
		root := &Root{TypeMeta: meta, Type: c.asRoot(c.structs[name], false), BuiltIn: true}
		c.byName[name], c.byKind[meta], c.byGroup[meta.unversioned()] = root, root, root
	}
	return c
})

// BuiltIn returns a struct of builtin.txt, such as "core/v1.PodTemplateSpec".
func BuiltIn(name string) *Type { return builtins().structs[name] }

func (c *catalog) named(name string) *Type {
	if c.structs[name] == nil {
		c.structs[name] = &Type{Kind: Struct, Fields: map[string]*Field{}}
	}
	return c.structs[name]
}

// parseField reads: key, type, and optionally the patch strategy and merge key.
func (c *catalog) parseField(words []string) *Field {
	words = append(words, "", "")
	spec, pointer := strings.CutPrefix(words[1], "*")
	f := &Field{Key: words[0], Type: c.parseType(spec), Whole: pointer, ZeroIsUnset: !pointer}
	f.setPatchTags(words[2], words[3])
	return f
}

func (c *catalog) parseType(spec string) *Type {
	if elem, ok := strings.CutPrefix(spec, "[]"); ok {
		return container(List, c.parseType(elem))
	}
	if elem, ok := strings.CutPrefix(spec, "{}"); ok {
		return container(Map, c.parseType(elem))
	}
	if leaf := leaves[spec]; leaf != nil {
		return leaf
	}
	return c.named(spec)
}

// setPatchTags applies a field's patchStrategy and patchMergeKey tags.
func (f *Field) setPatchTags(strategy, mergeKey string) {
	f.Replaces = strategy == "replace"
	if f.Type.Kind != List || !slices.Contains(strings.Split(strategy, ","), "merge") {
		return
	}
	rules := ListRules{Merges: true, MergeKey: mergeKey}
	if mergeKey != "" {
		rules.Keys = []string{mergeKey}
	} else {
		rules.Set = f.Type.Item().Kind == Scalar
	}
	f.Type = f.Type.clone()
	f.Type.ListRules = rules
}

// edit returns the fields that a space-separated list of paths names in a struct,
// for the tables to change. Types along a dotted path are copied first, so the
// change holds for that path only.
func (c *catalog) edit(name, paths string) (fields []*Field) {
	for path := range strings.FieldsSeq(paths) {
		t := c.structs[name]
		steps := strings.Split(path, ".")
		f := t.Fields[steps[0]]
		for _, step := range steps[1:] {
			f.Type = f.Type.clone()
			t = f.Type
			if t.Kind == List {
				t.Elem = &Field{Type: t.Item().clone(), Whole: true}
				t = t.Item()
			}
			copied := *t.Fields[step]
			f, t.Fields[step] = &copied, &copied
		}
		fields = append(fields, f)
	}
	return fields
}
