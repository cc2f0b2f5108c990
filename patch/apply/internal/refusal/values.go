package refusal

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// aboutCaller matches the part of a refusal on the caller's rights or quota, which holds no value of the object.
var aboutCaller = regexp.MustCompile(`is forbidden: (User "[^"]*" cannot \w+ resource "[^"]*"|exceeded quota)`)

// WithoutValues returns the text of an error, with a summary in place of each answer of the server's in it.
// The server quotes the values that it refuses, such as all of a Job's variables.
func WithoutValues(err error) string {
	text := err.Error()
	for pending := []error{err}; len(pending) > 0; pending = pending[1:] {
		switch cause := pending[0].(type) { //nolint:errorlint // this loop is the unwrapping
		case apierrors.APIStatus:
			if message := cause.Status().Message; message != "" {
				text = strings.ReplaceAll(text, message, summary(pending[0], cause.Status()))
			}
		case interface{ Unwrap() error }:
			pending = append(pending, cause.Unwrap())
		case interface{ Unwrap() []error }:
			pending = append(pending, cause.Unwrap()...)
		}
	}
	return text
}

// summary gives the reason of an answer, and the field and type of each cause.
func summary(err error, status metav1.Status) string {
	r := In(err)
	if r.ByAdmission {
		return "admission refused it"
	}
	if found := aboutCaller.FindString(status.Message); found != "" {
		return "it " + found
	}
	var causes []string
	for _, c := range r.Causes {
		causes = append(causes, fmt.Sprintf(" %s (%s)", c.Field, c.Type))
	}
	slices.Sort(causes)
	return "the server answered " + Reason(err) + strings.Join(slices.Compact(causes), ",")
}

// Reason returns the server's reason for an error, if that is one word. A webhook may put a whole message there.
func Reason(err error) string {
	reason := string(apierrors.ReasonForError(err))
	if reason == "" || strings.ContainsFunc(reason, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return "error"
	}
	return reason
}
