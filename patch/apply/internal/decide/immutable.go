package decide

import (
	"maps"
	"slices"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
)

// ImmutableFields returns the refused changes that can never be made to this object, if there are any.
//
// A change to a Pod's resources counts as one. The resize subresource needs a right of its own, and
// accepts sizes that no node has.
func (p *Plan) ImmutableFields() []string {
	r := *p.refused
	if fields := p.sentPaths(p.immutableBy(r)); len(fields) > 0 || p.mayBeTemporary(r) {
		return fields
	}
	// Validation names some fields otherwise than their JSON does, such as a volume's source.
	// The changes beside such a name then stand for it.
	return p.sentPaths(func(d *difference) bool {
		isBeside := func(c refusal.Cause) bool { return c.SaysImmutable() && c.IsBeside(d.Path.String()) }
		return slices.ContainsFunc(r.Causes, isBeside)
	})
}

// ImmutableFieldsLeftIn takes a plan for a part of the same write, and
// returns those of its changes that touch one of p's immutable fields.
func (p *Plan) ImmutableFieldsLeftIn(rest *Plan) []string {
	immutable := p.ImmutableFields()
	return rest.sentPaths(func(d *difference) bool {
		path := d.Path.String()
		overlaps := func(field string) bool { return isWithin(path, field) || isWithin(field, path) }
		return d.fate == toSend && slices.ContainsFunc(immutable, overlaps)
	})
}

// isWithin reports whether a path is another one, or leads through it.
func isWithin(path, outer string) bool {
	return path == outer || strings.HasPrefix(path, outer+".") || strings.HasPrefix(path, outer+"[")
}

func (p *Plan) sentPaths(matches func(*difference) bool) (paths []string) {
	for d := range p.each {
		if d.fate != held && matches(d) {
			paths = append(paths, d.Path.String())
		}
	}
	return paths
}

// immutableBy returns the test for whether a refusal shows that a difference can never be mended.
func (p *Plan) immutableBy(r refusal.Refusal) func(*difference) bool {
	isForGood, isDeclared := !p.mayBeTemporary(r), p.changesDeclaredPath()
	return func(d *difference) bool {
		if r.IsVerdict() && isDeclared(d) {
			return true
		}
		path, bySchema := d.Path.String(), p.Outcome.Root.Type.ImmutablePart(d.Path) != nil
		showsIt := func(c refusal.Cause) bool { return c.IsAbout(path) && (bySchema || c.SaysImmutable()) }
		return isForGood && slices.ContainsFunc(r.Causes, showsIt)
	}
}

// changesDeclaredPath returns the test for whether a difference changes what the caller has declared immutable.
func (p *Plan) changesDeclaredPath() func(*difference) bool {
	both, declared := []jsondoc.Node{p.Outcome.Live, p.Outcome.Merged}, map[jsondoc.Node]bool{}
	for _, path := range p.facts.Immutable {
		path.Mark(declared, both, both)
	}
	for selected := range maps.Clone(declared) {
		selected.Any(func(part jsondoc.Node) bool {
			declared[part] = true
			return false
		})
	}
	// A difference may be larger than the path, as when a whole list is replaced.
	declaredIn := func(value jsondoc.Node) (parts []jsondoc.Node) {
		value.Any(func(part jsondoc.Node) bool {
			if declared[part] {
				parts = append(parts, part)
			}
			return false
		})
		return parts
	}
	return func(d *difference) bool {
		return !slices.EqualFunc(declaredIn(d.Old), declaredIn(d.New), jsondoc.Node.Equal)
	}
}

// mayBeTemporary reports whether the object may be in a temporary state, such as an upgrade.
// That is the worst time to delete it, so one such cause is enough.
func (p *Plan) mayBeTemporary(r refusal.Refusal) bool {
	root := p.Outcome.Root
	return slices.ContainsFunc(r.Causes, func(c refusal.Cause) bool {
		switch {
		case slices.ContainsFunc(root.StatusRules, c.IsAt):
			return true
		case c.IsAt("") && !root.BuiltIn && !root.FromCRD: // without its CRD, this may be a rule on the status
			return true
		default:
			return c.SaysTemporary() && !p.isOfImmutableField(c)
		}
	})
}

// isOfImmutableField reports whether a cause comes from the rule self == oldSelf, whatever its message.
func (p *Plan) isOfImmutableField(c refusal.Cause) bool {
	return slices.ContainsFunc(p.differences, func(d difference) bool {
		part := p.Outcome.Root.Type.ImmutablePart(d.Path)
		return part != nil && c.IsWithin(part.String())
	})
}
