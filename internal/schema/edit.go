package schema

import (
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
)

// rule is one row of the tables in defaults.go and rules.go.
type rule struct {
	// owner is a struct of builtin.txt such as "core/v1.PodSpec", or a kind such as "v1 Pod".
	owner string
	// path leads to a field. It passes through lists without naming them.
	path   string
	change func(*Field)
}

// reach says how widely a rule holds. Rules are applied from the widest to the narrowest.
type reach int

const (
	wholeStruct reach = iota
	pathInStruct
	pathInKind
)

func (r rule) reach() reach {
	switch {
	case strings.Contains(r.owner, " "):
		return pathInKind
	case len(fieldpath.MustParse(r.path).Keys()) > 1:
		return pathInStruct
	default:
		return wholeStruct
	}
}

// rulesOf makes a rule of each space-separated path in a table.
func rulesOf(table map[string]string, change func(*Field)) (rules []rule) {
	for owner, paths := range table {
		for path := range strings.FieldsSeq(paths) {
			rules = append(rules, rule{owner, path, change})
		}
	}
	return rules
}

func (c *catalog) owner(name string) *Type {
	if apiVersion, kind, isKind := strings.Cut(name, " "); isKind {
		return c.byKind[TypeMeta{apiVersion, kind}].Type
	}
	return c.structs[name]
}

func (c *catalog) apply(rules []rule, only reach) {
	for _, r := range rules {
		if r.reach() == only {
			c.owner(r.owner).edit(fieldpath.MustParse(r.path).Keys(), r.change)
		}
	}
}

// edit changes the field that keys lead to. It copies the field and each type on the
// way there, since other paths share them.
func (t *Type) edit(keys []string, change func(*Field)) {
	f := *t.Field(keys[0])
	f.Key = keys[0]
	if len(keys) == 1 {
		change(&f)
	} else {
		f.Type = f.Type.clone()
		inner := f.Type
		if inner.Kind == List {
			element := *inner.Elem
			element.Type = element.Type.clone()
			inner.Elem, inner = &element, element.Type
		}
		inner.edit(keys[1:], change)
	}
	if t.Fields == nil { // the first entry of a map to get rules of its own
		t.Fields = map[string]*Field{}
	}
	t.Fields[f.Key] = &f
	t.listDefaults()
}

// listRules returns the rules of f's list, to be changed for f alone.
func (f *Field) listRules() *ListRules {
	f.Type = f.Type.clone()
	return &f.Type.ListRules
}
