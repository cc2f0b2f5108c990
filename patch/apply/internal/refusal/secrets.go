package refusal

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/objectmatcher/objectmatcher/internal/secret"
)

var (
	// harmlessWording matches the answers that the server gives without looking at a Secret's values.
	harmlessWording = regexp.MustCompile(`^(namespaces "[^"]*" not found|Unauthorized|` +
		`secrets ("[^"]*" )?(not found|already exists|` +
		`is forbidden: (User "|exceeded quota|unable to create new content in namespace)).*|` +
		`Operation cannot be fulfilled on secrets .*)$`)
	// A value that validation shows is in quotes, or else a number, a list or an object before the next colon.
	quotedCharacter = regexp.MustCompile(`'(?:[^'\\]|\\.+?)'`)
	shownValue      = regexp.MustCompile(
		`^((?:Invalid|Unsupported|Duplicate) value|Not found): (?:"\.\.\."|.*[]}]|[^:]*)`)
)

// WithoutSecrets returns the server's answer to a write of a Secret in a form that quotes none of it.
// It repeats only words that are known to be the server's own, since a webhook's can hold anything.
func WithoutSecrets(err error) error {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return err
	}
	r, status := In(err), answer.Status()
	isTerminating := apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
	isHarmless := isTerminating || harmlessWording.MatchString(status.Message)
	if isHarmless && !r.ByAdmission {
		return err
	}
	summary := fmt.Sprintf("the server answered %d %s", status.Code, status.Reason)
	if r.ByAdmission {
		summary += " from admission"
	}
	for _, c := range r.Causes {
		detail := quotedCharacter.ReplaceAllString(shownValue.ReplaceAllString(c.detail, "$1"), "'...'")
		summary += " " + c.Field + ": " + detail + ";"
	}
	return secret.Conceal(strings.TrimRight(summary, "; "), err)
}
