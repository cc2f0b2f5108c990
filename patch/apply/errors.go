package apply

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/internal/secret"
	"github.com/objectmatcher/objectmatcher/patch"
)

// ErrImmutable matches every *ImmutableError under errors.Is.
var ErrImmutable = errors.New("immutable fields cannot be changed")

// ImmutableError means that the server refused to change fields of an existing
// object. Trying again will not help: the object has to be deleted and created anew,
// which is the caller's decision.
type ImmutableError struct {
	// Fields are the refused changes, in the syntax of patch.IgnorePaths.
	Fields []string
	// Err is the server's answer.
	Err error
}

func (e *ImmutableError) Error() string {
	return fmt.Sprintf("%v: %s; restore them, or delete the object to have it created anew", ErrImmutable, strings.Join(e.Fields, ", "))
}

// Unwrap returns ErrImmutable and the server's answer.
func (e *ImmutableError) Unwrap() []error { return []error{ErrImmutable, e.Err} }

// The API has no code for an immutable field, so the wording of its validation decides.
var (
	immutableWording = regexp.MustCompile(`(?i)immutable|(may not|cannot|can not|must not)( be)? (change|modif|update)|updates to .* are forbidden`)
	// otherThan finds the fields that a refusal of a whole spec exempts.
	otherThan  = regexp.MustCompile(`(?:other than|except) ([^\n]*)`)
	fieldNames = regexp.MustCompile("['`]([^'`]+)['`]|([\\w.]+)")
	selectors  = regexp.MustCompile(`\[[^]]*\]`)
)

func (c *call) isSecret() bool {
	return schema.TypeMeta{APIVersion: c.name.gvk.GroupVersion().String(), Kind: c.name.gvk.Kind}.IsSecret()
}

// explain turns the server's refusal of these changes into the error for the caller.
func (c *call) explain(err error, changes []patch.Change) error {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return err
	}
	var invalid, immutable []string
	if details := status.Status().Details; details != nil && apierrors.IsInvalid(err) {
		for _, cause := range details.Causes {
			invalid = append(invalid, cause.Field)
			if len(changes) > 0 && immutableWording.MatchString(cause.Message) {
				immutable = append(immutable, refused(cause, changes)...)
			}
		}
	}
	// A webhook's or a validator's message can quote the object.
	if c.isSecret() && !isAuthorizationFailure(err) {
		err = secret.Conceal(strings.TrimSpace(fmt.Sprintf("the server answered %d %s %s",
			status.Status().Code, status.Status().Reason, strings.Join(invalid, ", "))), err)
	}
	if len(immutable) == 0 {
		return err
	}
	slices.Sort(immutable)
	return &ImmutableError{Fields: slices.Compact(immutable), Err: err}
}

func isAuthorizationFailure(err error) bool {
	return apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) && strings.Contains(err.Error(), `is forbidden: User "`)
}

// refused narrows a cause, which may name all of spec, to the changes it is about.
func refused(cause metav1.StatusCause, changes []patch.Change) (fields []string) {
	var exempt []string
	if match := otherThan.FindStringSubmatch(cause.Message); match != nil {
		for _, name := range fieldNames.FindAllStringSubmatch(match[1], -1) {
			exempt = append(exempt, cause.Field+"."+strings.TrimPrefix(name[1]+name[2], cause.Field+"."))
		}
	}
	for _, change := range changes {
		related := within(change.Path, cause.Field) || within(cause.Field, change.Path)
		if related && !slices.ContainsFunc(exempt, func(field string) bool { return within(change.Path, field) }) {
			fields = append(fields, change.Path)
		}
	}
	if len(fields) == 0 {
		return []string{cause.Field}
	}
	return fields
}

// within reports whether path is parent or lies under it, whichever list items either selects.
func within(path, parent string) bool {
	return strings.HasPrefix(selectors.ReplaceAllString(path, "")+".", selectors.ReplaceAllString(parent, "")+".")
}
