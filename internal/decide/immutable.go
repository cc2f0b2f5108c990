package decide

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/objectmatcher/objectmatcher/internal/refusal"
)

// ImmutableFields returns the refused changes that can never be made to this object, if there are any.
func (p *Plan) ImmutableFields() []string {
	r := *p.refused
	if fields := p.sentPaths(func(d *difference) bool { return p.findsImmutable(r, d) }); len(fields) > 0 {
		return fields
	}
	// Validation names some fields otherwise than their JSON does, such as a volume's source.
	// The changes beside such a name then stand for it.
	return p.sentPaths(func(d *difference) bool {
		return slices.ContainsFunc(r.Causes, func(c refusal.Cause) bool { return c.SaysImmutable() && c.IsBeside(d.Path.String()) })
	})
}

func (p *Plan) sentPaths(matches func(*difference) bool) (paths []string) {
	for d := range p.each {
		if d.fate != held && matches(d) {
			paths = append(paths, d.Path.String())
		}
	}
	return paths
}

func (p *Plan) findsImmutable(r refusal.Refusal, d *difference) bool {
	path := d.Path.String()
	return slices.ContainsFunc(r.Causes, func(c refusal.Cause) bool { return c.IsAbout(path) && (d.Field.Immutable || c.SaysImmutable()) })
}

// FaultsObject reports whether the answer to a trial create says anything against the object.
// A full quota or a missing right does not.
func FaultsObject(err error) bool {
	isAboutCaller := apierrors.IsForbidden(err) && !refusal.In(err).ByAdmission
	return err != nil && !isAboutCaller
}
