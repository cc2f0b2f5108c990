package fieldpath

import (
	"strconv"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// Protocol is the one list key that manifests leave out, and DefaultProtocol is its
// value then. Paths are applied without a schema, and must select the same port
// before and after defaulting.
const (
	Protocol        = "protocol"
	DefaultProtocol = "TCP"
)

func (s *step) selects(parent jsondoc.Kind, index int, child jsondoc.Node) bool {
	switch s.kind {
	case byName:
		return parent == jsondoc.Object && string(child.Key()) == s.key
	case byIndex:
		return parent == jsondoc.List && index == s.index
	case byMembers:
		for _, c := range s.conditions {
			member := child.Get(c.Name)
			byDefault := member.IsBlank() && (c.Value == "" || c == Condition{Protocol, DefaultProtocol})
			if member.Text() != c.Value && !byDefault {
				return false
			}
		}
		return parent == jsondoc.List && child.Kind() == jsondoc.Object
	default:
		return true
	}
}

// Exists reports whether p selects anything in n.
func (p Path) Exists(n jsondoc.Node) bool {
	if len(p) == 0 {
		return n.Exists()
	}
	for i, child := 0, n.First(); child.Exists(); i, child = i+1, child.Next() {
		if p[0].selects(n.Kind(), i, child) && p[1:].Exists(child) {
			return true
		}
	}
	return false
}

// Descend follows paths one step, to the child at this index of a parent of this kind.
// It appends what is left of them to rest, and reports whether one ends at the child.
func Descend(rest, paths []Path, parent jsondoc.Kind, index int, child jsondoc.Node) (_ []Path, ends bool) {
	for _, p := range paths {
		if p[0].selects(parent, index, child) {
			rest, ends = append(rest, p[1:]), ends || len(p) == 1
		}
	}
	return rest, ends
}

// Mark marks each value that p selects in the nodes of one document, and the value at the same path
// in those of another. Where a value lies in a list item that the other lacks, it marks that item.
// It reports whether p selects anything in the first.
func (p Path) Mark(marks map[jsondoc.Node]bool, nodes, others []jsondoc.Node) (found bool) {
	mark := func(nodes []jsondoc.Node) {
		for _, n := range nodes {
			marks[n] = true
		}
	}
	if len(p) == 0 {
		mark(nodes)
		mark(others)
		return true
	}
	counterparts := p[0].byIdentity(others)
	for identity, selected := range p[0].byIdentity(nodes) {
		if !p[1:].Mark(marks, selected, counterparts[identity]) {
			continue
		}
		found = true
		if isItem := selected[0].Key() == nil; isItem && counterparts[identity] == nil {
			mark(selected)
		}
	}
	return found
}

// byIdentity groups the children that s selects by what tells them apart in any document.
func (s *step) byIdentity(parents []jsondoc.Node) map[string][]jsondoc.Node {
	groups := map[string][]jsondoc.Node{}
	for _, parent := range parents {
		for i, child := 0, parent.First(); child.Exists(); i, child = i+1, child.Next() {
			if s.selects(parent.Kind(), i, child) {
				identity := s.identityOf(parent.Kind(), i, child)
				groups[identity] = append(groups[identity], child)
			}
		}
	}
	return groups
}

// identityOf tells apart what a wildcard selects. Without a schema, a name is the best guess at an item's key.
func (s *step) identityOf(parent jsondoc.Kind, index int, child jsondoc.Node) string {
	switch name := child.Get("name"); {
	case s.kind != everything:
		return ""
	case parent == jsondoc.Object:
		return string(child.Key())
	case name.Exists():
		return "name=" + name.Text()
	default:
		return strconv.Itoa(index)
	}
}

// Keys returns the escaped member names on p, and leaves out its other steps.
func (p Path) Keys() (keys []string) {
	for _, s := range p {
		if s.kind == byName {
			keys = append(keys, s.key)
		}
	}
	return keys
}

// Remove copies n to w without what the paths select.
func Remove(w *jsondoc.Writer, n jsondoc.Node, paths ...Path) {
	kind := n.Kind()
	if len(paths) == 0 || kind < jsondoc.List {
		w.Value(n)
		return
	}
	raw := n.Raw()
	w.Open(raw[0])
	var scratch [4]Path
	for i, child := 0, n.First(); child.Exists(); i, child = i+1, child.Next() {
		deeper, removed := Descend(scratch[:0], paths, kind, i, child)
		switch {
		case removed:
		case len(deeper) == 0:
			w.Member(child)
		case kind == jsondoc.Object:
			w.Key(child.Key())
			fallthrough
		default:
			Remove(w, child, deeper...)
		}
	}
	w.Close(raw[len(raw)-1])
}
