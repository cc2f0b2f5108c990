package claims

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/digest"
)

// How long a pass over a set's claims that changed nothing is not repeated, while its inputs stay the same.
const (
	restAfterNothing = 5 * time.Minute
	restAfterRefusal = 30 * time.Second
)

// ClaimPass is the memory of such a pass. The zero ClaimPass stands for none.
type ClaimPass struct {
	// Err is what the pass returned.
	Err error

	inputs digest.Digest
	until  time.Time
}

// NewClaimPass returns what to remember of a pass that changed nothing, and had these problems.
func NewClaimPass(inputs digest.Digest, problems []error, now time.Time) ClaimPass {
	mayPass := func(err error) bool { return !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) }
	switch {
	case len(problems) == 0:
		return ClaimPass{nil, inputs, now.Add(restAfterNothing)}
	case slices.ContainsFunc(problems, mayPass):
		return ClaimPass{}
	default:
		return ClaimPass{errors.Join(problems...), inputs, now.Add(restAfterRefusal)}
	}
}

// Answers reports whether the pass stands for one with these inputs.
func (p ClaimPass) Answers(inputs digest.Digest, now time.Time) bool {
	return p.inputs == inputs && now.Before(p.until)
}

// Inputs stands for all that a pass depends on. Cached gives the resourceVersion of each of the set's claims in the cache.
func (c Claims) Inputs(cached map[string]string) digest.Digest {
	spec := c.Set.Spec
	text, _ := json.Marshal([]any{spec.VolumeClaimTemplates, spec.Replicas, spec.Ordinals, spec.Selector, cached}) // all of which can be
	return digest.OfTexts(text)
}
