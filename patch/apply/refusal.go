package apply

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// refusal is the server's answer to a write that failed, as far as it can be read.
type refusal struct {
	err error
	// byAdmission is true if a webhook or an admission policy refused, in words of its own.
	byAdmission bool
	// causes are the findings of the server's own validation.
	causes []cause
}

// cause is one finding of validation.
type cause struct {
	metav1.StatusCause
	// place is Field as member names alone. It is empty for the whole object.
	place string
	// detail is Message without the strings that it quotes, which may say anything.
	detail string
	// exempt are the places under place that the message says may change.
	exempt []string
}

// The API has no code for an immutable field, so the wording of its validation decides.
// These cover that of Kubernetes 1.29 to 1.37, and what CRD authors commonly write.
var (
	immutableWording = regexp.MustCompile(`(?i)\bimmutable\b|(may not|can ?not|must not)( be)? (change|modif|update)|` +
		`(can ?not be (cleared|set|unset|added|removed)|is required) once|updates to .* are forbidden|` +
		`may not (add|remove|be (added|removed))|can ?not be (decreased|less than (previous|status))|or equal to previous value|` +
		`must not update from|can only be modified in tandem|update from non-nil value to nil|` +
		`failed rule: (self\S* ?== ?oldSelf\S*|oldSelf\S* ?== ?self\S*)$`)
	admissionWording = regexp.MustCompile(`admission webhook "|AdmissionPolicy '`)
	// otherThan finds the fields that a refusal of a whole spec exempts.
	otherThan  = regexp.MustCompile(`(?:other than|except) (.*)`)
	fieldNames = regexp.MustCompile("['`]([^'`]+)['`]|([\\w.]+)")
	selectors  = regexp.MustCompile(`\[[^]]*\]`)
	quoted     = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

func refusalIn(err error) refusal {
	r := refusal{err: err}
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return r
	}
	status := answer.Status()
	r.byAdmission = admissionWording.MatchString(status.Message)
	if r.byAdmission || status.Details == nil || !apierrors.IsInvalid(err) {
		return r
	}
	for _, found := range status.Details.Causes {
		firstLine, _, _ := strings.Cut(found.Message, "\n") // a diff of the two objects may follow
		c := cause{StatusCause: found, place: placeOf(found.Field), detail: quoted.ReplaceAllString(firstLine, `"..."`)}
		if match := otherThan.FindStringSubmatch(c.detail); match != nil {
			for _, name := range fieldNames.FindAllStringSubmatch(match[1], -1) {
				c.exempt = append(c.exempt, c.place+strings.TrimPrefix(placeOf(name[1]+name[2]), c.place))
			}
		}
		r.causes = append(r.causes, c)
	}
	return r
}

// placeOf reduces a path to its member names, each with a dot after it, so that a prefix is a parent.
func placeOf(path string) string {
	if path == "" || path == "<nil>" { // how the server names the whole object
		return ""
	}
	return strings.ToLower(selectors.ReplaceAllString(path, "")) + "."
}

func (c cause) isAbout(path string) bool {
	place := placeOf(path)
	related := strings.HasPrefix(place, c.place) || strings.HasPrefix(c.place, place)
	return related && !slices.ContainsFunc(c.exempt, func(exempt string) bool { return strings.HasPrefix(place, exempt) })
}

func (c cause) saysImmutable() bool {
	return (c.Type == metav1.CauseTypeFieldValueInvalid || c.Type == metav1.CauseTypeForbidden || c.Type == metav1.CauseTypeFieldValueRequired) &&
		immutableWording.MatchString(c.detail)
}

// isAboutContent reports whether another patch might be accepted.
func (r refusal) isAboutContent() bool {
	return !errors.As(r.err, new(outdated)) && (r.byAdmission || apierrors.IsInvalid(r.err))
}

func (r refusal) names(path schema.Path) bool {
	text := path.String()
	return slices.ContainsFunc(r.causes, func(c cause) bool { return c.isAbout(text) })
}

func (r refusal) findsImmutable(d *difference) bool {
	text := d.Path.String()
	return slices.ContainsFunc(r.causes, func(c cause) bool { return c.isAbout(text) && (d.Field.Immutable || c.saysImmutable()) })
}

// among returns the blocks that an Invalid answer may be about: those it names, or else all.
func (r refusal) among(blocks []string) []string {
	if !r.isAboutContent() || !apierrors.IsInvalid(r.err) {
		return nil
	}
	named := slices.DeleteFunc(slices.Clone(blocks), func(path string) bool {
		return !slices.ContainsFunc(r.causes, func(c cause) bool { return c.isAbout(path) })
	})
	if len(named) == 0 {
		return blocks
	}
	return named
}
