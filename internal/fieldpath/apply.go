package fieldpath

import "github.com/objectmatcher/objectmatcher/internal/jsondoc"

// omitted holds the values of list keys that manifests leave out. Paths are
// applied without a schema, and must select the same port before and after defaulting.
var omitted = map[string]string{"protocol": "TCP"}

func (s *step) selects(parent jsondoc.Kind, index int, child jsondoc.Node) bool {
	switch s.kind {
	case byName:
		return parent == jsondoc.Object && string(child.Key()) == s.key
	case byIndex:
		return parent == jsondoc.List && index == s.index
	case byMembers:
		for _, c := range s.conditions {
			member := child.Get(c.Name)
			if member.Text() != c.Value && (!member.IsBlank() || omitted[c.Name] != c.Value) {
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
		deeper, removed := scratch[:0], false
		for _, p := range paths {
			if p[0].selects(kind, i, child) {
				deeper, removed = append(deeper, p[1:]), removed || len(p) == 1
			}
		}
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
