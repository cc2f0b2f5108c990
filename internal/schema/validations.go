package schema

import (
	"regexp"
	"slices"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// This file reads what a CRD's validation rules say about which changes are possible.

// isImmutable reports whether a schema has the rule self == oldSelf.
func isImmutable(schema jsondoc.Node) bool {
	return slices.ContainsFunc(schema.Get("x-kubernetes-validations").Items(), func(validation jsondoc.Node) bool {
		rule := strings.Join(strings.Fields(validation.Get("rule").Text()), "")
		return rule == "self==oldSelf" || rule == "oldSelf==self"
	})
}

var readsStatus = regexp.MustCompile(`\b(self|oldSelf(\.value\(\))?)\s*\.\??status\b`)

// statusRulesOf returns the fieldPath of each rule at the root of a schema that reads status.
func statusRulesOf(root jsondoc.Node) (places []string) {
	for validation := range root.Get("x-kubernetes-validations").Children {
		if readsStatus.MatchString(validation.Get("rule").Text()) {
			places = append(places, validation.Get("fieldPath").Text())
		}
	}
	return places
}

// ImmutablePart returns the shortest start of path that leads to an Immutable field of t, or nil.
func (t *Type) ImmutablePart(path Path) Path {
	for i, step := range path {
		f := t.Element()
		if step.List == nil {
			f = t.Member(step.Key)
		}
		if f.Immutable {
			return path[:i+1]
		}
		t = f.Type
	}
	return nil
}
