package schema

import (
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// Path leads to one value of an object, through members and the items of keyed lists.
type Path []Step

// Step is a member's escaped Key, or else an Item of a keyed List.
type Step struct {
	Key  []byte
	Item jsondoc.Node
	List *Type
}

// String writes p in the syntax of package fieldpath.
func (p Path) String() string {
	var text strings.Builder
	for _, s := range p {
		if s.List == nil {
			text.WriteString(jsondoc.MemberStep(jsondoc.Unescape(s.Key)))
			continue
		}
		conditions := make([]fieldpath.Condition, len(s.List.Keys))
		for i, name := range s.List.Keys {
			conditions[i] = fieldpath.Condition{Name: name, Value: s.List.KeyPart(s.Item, name).Text()}
		}
		text.WriteString(fieldpath.ItemStep(conditions))
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Keys returns the escaped member names on p, and leaves out its items.
func (p Path) Keys() (keys []string) {
	for _, s := range p {
		if s.List == nil {
			keys = append(keys, string(s.Key))
		}
	}
	return keys
}

// Finder looks up paths in one document. It indexes each container that it passes
// once, so that a look-up for every change of a large object stays linear.
type Finder struct {
	top      jsondoc.Node
	children map[jsondoc.Node]map[string]jsondoc.Node
}

// NewFinder returns a Finder for top, which may be missing.
func NewFinder(top jsondoc.Node) Finder {
	return Finder{top, map[jsondoc.Node]map[string]jsondoc.Node{}}
}

// At returns the value that path leads to, or the zero Node.
func (f Finder) At(path Path) jsondoc.Node {
	n := f.top
	for _, s := range path {
		if s.List == nil {
			n = f.child(n.Only(jsondoc.Object), string(s.Key), func(m jsondoc.Node) string { return string(m.Key()) })
		} else {
			n = f.child(n.Only(jsondoc.List), s.List.KeyOf(s.Item), s.List.KeyOf)
		}
	}
	return n
}

func (f Finder) child(parent jsondoc.Node, key string, keyOf func(jsondoc.Node) string) jsondoc.Node {
	index, indexed := f.children[parent]
	if !indexed {
		index = map[string]jsondoc.Node{}
		for child := range parent.Children {
			index[keyOf(child)] = child
		}
		f.children[parent] = index
	}
	return index[key]
}
