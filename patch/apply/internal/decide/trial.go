package decide

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
)

// Trial is what the answer to a trial create shows. That is a dry run of creating an object anew.
type Trial uint8

// The values of Trial.
const (
	// Accepted means that the server would create the object.
	Accepted Trial = iota
	// ObjectRefused means that validation or admission has found a fault in the object.
	ObjectRefused
	// CallerRefused means a full quota or a missing right, which says nothing against the object.
	CallerRefused
	// Unanswered means that the server, or a webhook, has not judged the object.
	Unanswered
)

// TrialOf reads the answer to a trial create.
func TrialOf(answer error) Trial {
	switch {
	case answer == nil:
		return Accepted
	case refusal.In(answer).IsVerdict(), apierrors.IsBadRequest(answer), apierrors.IsRequestEntityTooLargeError(answer):
		return ObjectRefused
	case apierrors.IsForbidden(answer):
		return CallerRefused
	default:
		return Unanswered
	}
}
