package claims

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/digest"
)

// These say how long an IdleCall is not repeated, while its inputs stay the same.
const (
	restAfterNothing = 5 * time.Minute
	restAfterRefusal = 30 * time.Second
)

// IdleCall is what is remembered of a call of GrowClaims that changed nothing. It spares
// the next calls the same requests. The zero IdleCall stands for none.
type IdleCall struct {
	// Err is what the call returned.
	Err error

	inputs digest.Digest
	until  time.Time
}

// NewIdleCall returns what to remember of a call that changed nothing, and had these problems.
func NewIdleCall(inputs digest.Digest, problems []error, now time.Time) IdleCall {
	mayBeTemporary := func(err error) bool { return !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) }
	switch {
	case len(problems) == 0:
		return IdleCall{nil, inputs, now.Add(restAfterNothing)}
	case slices.ContainsFunc(problems, mayBeTemporary):
		return IdleCall{}
	default:
		return IdleCall{errors.Join(problems...), inputs, now.Add(restAfterRefusal)}
	}
}

// Answers reports whether a new call with these inputs would come out the same, and can be left out.
func (c IdleCall) Answers(inputs digest.Digest, now time.Time) bool {
	return c.inputs == inputs && now.Before(c.until)
}

// Inputs stands for all that a call depends on. Cached has the resourceVersions of the set's cached claims.
func (c Claims) Inputs(cached map[string]string) digest.Digest {
	spec := c.Set.Spec
	inputs := []any{spec.VolumeClaimTemplates, spec.Replicas, spec.Ordinals, spec.Selector, cached}
	text, _ := json.Marshal(inputs) // which cannot fail for these types
	return digest.OfTexts(text)
}
