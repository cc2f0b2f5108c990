package apply

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/objectmatcher/objectmatcher/internal/refusal"
)

func findsImmutable(r refusal.Refusal, d *difference) bool {
	text := d.Path.String()
	return slices.ContainsFunc(r.Causes, func(c refusal.Cause) bool { return c.IsAbout(text) && (d.Field.Immutable || c.SaysImmutable()) })
}

// suspects returns the blocks that an Invalid answer may be about: those it names, or else all.
func suspects(r refusal.Refusal, blocks []string) []string {
	if !apierrors.IsInvalid(r.Err) {
		return nil
	}
	if named := slices.DeleteFunc(slices.Clone(blocks), func(path string) bool { return !r.Names(path) }); len(named) > 0 {
		return named
	}
	return blocks
}
