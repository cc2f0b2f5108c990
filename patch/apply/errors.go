package apply

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
)

// ErrOwned means that the object is someone else's, and that nothing was written. It has another controller than
// desired names, or was made by a stranger, or another operator stores its last-applied under the same key.
// An owner of the same group, kind and name under a new UID counts as the same.
var ErrOwned = decide.ErrOwned

// ErrImmutable matches every *ImmutableError under errors.Is.
var ErrImmutable = errors.New("immutable fields cannot be changed")

// ErrPending means that the call has to wait, as for an old object that is still being deleted. Nothing
// is wrong, and a later call goes on. It never matches ErrImmutable.
var ErrPending = errors.New("it is pending")

// waiting is an ErrPending with its reason. The reason stays the same while the cause does, so it may go in a status.
type waiting struct {
	reason string
	// byOperator is true if it came from Waiting.
	byOperator bool
}

// Waiting returns the error by which the function of a pass, Children.Health or FromLive says that it has to wait.
// A pass then returns no error and emits no event, prunes only the kinds given to PruneEarly, and puts the reason in
// its Ready message. So give a reason that stays the same while the cause does, and that holds no secret.
//
// It matches ErrPending. You may wrap it, but if you join it with another error, the two count as an error.
func Waiting(reason string) error {
	return &waiting{reason: cmp.Or(reason, "waiting"), byOperator: true}
}

func (w *waiting) Error() string { return w.reason }

func (*waiting) Unwrap() error { return ErrPending }

// asWaiting returns the reason to wait that an error is, or nil. One that is joined
// with another error does not count, since that other error would be swallowed.
func asWaiting(err error) *waiting {
	for ; err != nil; err = errors.Unwrap(err) {
		if w, ok := err.(*waiting); ok { //nolint:errorlint // errors.As would look into joined errors too
			return w
		}
	}
	return nil
}

func waitingFor(format string, args ...any) error {
	return &waiting{reason: fmt.Sprintf(format, args...)}
}

// ImmutableError means that a change is valid, but can never be made to the existing object.
// Trying again will not help. Restore the fields, or use Applier.Recreate if the object may be deleted.
type ImmutableError struct {
	// Fields are the refused changes, in the syntax of patch.IgnorePaths.
	Fields []string
	// Err is the server's answer.
	Err error
}

// Error names the fields, and gives the server's own words less a Secret's values.
func (e *ImmutableError) Error() string {
	return fmt.Sprintf("%v: %s: %v", ErrImmutable, strings.Join(e.Fields, ", "), e.Err)
}

// Unwrap returns ErrImmutable and the server's answer.
func (e *ImmutableError) Unwrap() []error { return []error{ErrImmutable, e.Err} }

func immutableError(blocked *decide.Plan) error {
	return &ImmutableError{Fields: blocked.ImmutableFields(), Err: blocked.Err()}
}

// invalidAnew is the error for a change that neither a patch nor a new object can bring about.
func invalidAnew(blocked *decide.Plan, err error) error {
	fields := strings.Join(blocked.ImmutableFields(), ", ")
	return fmt.Errorf("the change to %s was refused, and so would a new object be: %w", fields, err)
}

// stillDeleting is the error for an old object that has not gone yet.
func stillDeleting(old client.Object) error {
	return waitingFor("the old object is still being deleted, and has the finalizers %q", old.GetFinalizers())
}

// namingRight adds the cure to the error of a request for a ControllerRevision, if a right is missing.
func namingRight(err error) error {
	if !apierrors.IsForbidden(err) {
		return err
	}
	return fmt.Errorf("the operator needs get, create and delete on controllerrevisions: %w", err)
}
