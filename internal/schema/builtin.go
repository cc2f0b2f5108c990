package schema

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// builtinText lists the stable kinds and their structs. A test in integration/
// generates it, and fails when it is out of date.
//
//go:embed builtin.txt
var builtinText string

// leaves are the types without members, by their names in builtin.txt.
var leaves = map[string]*Type{
	"string":      {Kind: Scalar, Zero: literal(`""`)},
	"int":         {Kind: Scalar, Zero: literal(`0`)},
	"bool":        {Kind: Scalar, Zero: literal(`false`)},
	"float":       {Kind: Float, Zero: literal(`0`)},
	"duration":    {Kind: Duration},
	"intorstring": {Kind: IntOrString, Zero: literal(`0`)},
	"quantity":    {Kind: Quantity, Zero: literal(`"0"`)},
	"milli":       {Kind: MilliQuantity, Zero: literal(`"0"`)},
	"bytes":       {Kind: Bytes, Zero: literal(`""`)},
	"time":        {Kind: Time},
	"microtime":   {Kind: MicroTime},
	"opaque":      opaque,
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
			current.Fields[words[0]] = c.parseField(line)
		case words[0] == "struct":
			current = c.named(words[1])
		case words[0] == "kind":
			kinds = append(kinds, words[1:])
		}
	}
	// Path rules and roots copy structs, so what holds for a whole struct comes first.
	c.addChoices()
	rules := slices.Concat(defaultRules(), fieldRules(), serverSideRules())
	c.apply(rules, wholeStruct)
	c.apply(rules, pathInStruct)
	c.metadata = c.rootMetadata()
	c.schemaless = c.asRoot(Any, ignoresStatus)
	for _, kind := range kinds {
		meta, name := TypeMeta{kind[0], kind[1]}, kind[2]
		root := &Root{TypeMeta: meta, Type: c.asRoot(c.structs[name], ignoresStatus), BuiltIn: true, KnowsDefaults: true}
		c.byName[name], c.byKind[meta], c.byGroup[meta.unversioned()] = root, root, root
	}
	c.apply(rules, pathInKind)
	for kind := range strings.SplitSeq(labelsFromTemplate, ", ") {
		c.owner(kind).LabelsFollow = true
	}
	return c
})

// BuiltIn returns a struct of builtin.txt, such as "core/v1.PodTemplateSpec".
func BuiltIn(name string) *Type { return builtins().structs[name] }

func (c *catalog) named(name string) *Type {
	if c.structs[name] == nil {
		c.structs[name] = &Type{Kind: Struct, Zero: jsondoc.EmptyObject, Indivisible: !slices.Contains(sharedBlocks, name), Fields: map[string]*Field{}}
	}
	return c.structs[name]
}

// parseField reads: key, type, and optionally the patch strategy and merge key. What follows a bar is for server-side apply.
func (c *catalog) parseField(line string) *Field {
	declaration, marks, _ := strings.Cut(line, "|")
	words := append(strings.Fields(declaration), "", "")
	spec, pointer := strings.CutPrefix(words[1], "*")
	f := &Field{Key: words[0], Type: c.parseType(spec), Whole: pointer, ZeroIsUnset: !pointer}
	isTime := f.Type.Kind == Time || f.Type.Kind == MicroTime
	f.ZeroMayVanish = pointer && isTime // Go writes the zero time as null
	f.setPatchTags(words[2], words[3])
	f.setServerSide(marks)
	return f
}

func (c *catalog) parseType(spec string) *Type {
	if elem, ok := strings.CutPrefix(spec, "[]"); ok {
		return container(List, c.parseType(elem), NullIsZero)
	}
	if elem, ok := strings.CutPrefix(spec, "{}"); ok {
		return container(Map, c.parseType(elem), NullIsZero)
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
