package applytest

import (
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
)

// This file deals with the writes that the server refuses.

// refused adds a write that the server has answered with an error.
func (j *journal) refused(name string, w write, stored object, answer error) {
	n := note{object: name, verb: "refused as " + refusal.Reason(answer)}
	if !isRoutine(answer) {
		n.fields = requestedFields(w, stored)
		for _, cause := range refusal.In(answer).Causes {
			n.fields = append(n.fields, cause.Field)
			if cause.SaysImmutable() {
				n.verb = "refused as immutable"
			}
		}
		part := objectPart{name, w.subresource}
		j.refusals[part] = append(j.refusals[part], n)
	}
	j.writes = append(j.writes, n)
}

// standingRefusals has an entry for each object whose refused write nothing has made up for.
func (j *journal) standingRefusals() []string {
	return entries(slices.Concat(slices.Collect(maps.Values(j.refusals))...))
}

// isRoutine reports whether a refusal is one that a healthy reconciler meets too.
func isRoutine(answer error) bool {
	return apierrors.IsNotFound(answer) || apierrors.IsAlreadyExists(answer) || apierrors.IsTooManyRequests(answer) ||
		isOutOfDate(answer)
}

// isOutOfDate reports whether a write was refused because it was for an earlier version of its object.
func isOutOfDate(answer error) bool {
	return apierrors.IsConflict(answer) && !apierrors.HasStatusCause(answer, metav1.CauseTypeFieldManagerConflict)
}

// withoutValues puts a summary in place of each refusal in a text, because the server quotes what it refuses.
// It goes by the text, since a reconciler may pass an error on without wrapping it, or panic with it.
func (j *journal) withoutValues(text string) string {
	// The longest goes first, since one answer may be the start of another.
	slices.SortFunc(j.answers, func(a, b error) int { return len(b.Error()) - len(a.Error()) })
	for _, answer := range j.answers {
		if answer.Error() != "" && !isRoutine(answer) {
			text = strings.ReplaceAll(text, answer.Error(), refusal.WithoutValues(answer))
		}
	}
	return text
}
