// Package refusal reads the server's answer to a write that failed: which fields it is about, and
// whether it calls them immutable. What follows from that is for package decide.
package refusal

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Refusal is the server's answer, as far as it can be read.
type Refusal struct {
	Err error
	// ByAdmission is true if a webhook or an admission policy refused, in words of its own.
	ByAdmission bool
	// Causes are the findings of the server's own validation.
	Causes []Cause
	code   int32
}

// Cause is one finding of validation.
type Cause struct {
	metav1.StatusCause
	// bare is the barePath of Field. It is empty for the whole object.
	bare string
	// detail is Message without the strings that it quotes, which may say anything.
	detail string
	// exempt holds the bare paths inside the field that the message says may change.
	exempt []string
}

// The API has no code for an immutable field, so the wording of its validation decides.
// These cover that of Kubernetes 1.29 to 1.37, and what CRD authors commonly write.
var (
	immutableWording = regexp.MustCompile(`(?i)\bimmutable\b|(may not|can ?not|must not)( be)? (change|modif|update)|` +
		`(can ?not be (cleared|set|unset|added|removed)|is required) once|updates to .* are forbidden|` +
		`may not (add|remove|be (added|removed))|can ?not be (decreased|less than (previous|status))|` +
		`or equal to previous value|` +
		`must not update from|can only be modified in tandem|update from non-nil value to nil|` +
		`only (deletion is|additions( to \S+)? are) allowed|no additions/deletions|` +
		`failed rule: (self\S* ?== ?oldSelf\S*|oldSelf\S* ?== ?self\S*)$`)
	temporaryWording = regexp.MustCompile(`(?i)\b(while|during|until|unless)\b`)
	admissionWording = regexp.MustCompile(`admission webhook "|AdmissionPolicy '`)
	// otherThan finds the fields that a refusal of a whole spec exempts.
	otherThan = regexp.MustCompile(`(?:other than|except) (.*)`)
	// rareException finds an exemption for a value that no valid object has, such as a negative grace period.
	rareException = regexp.MustCompile("`[^`]+` \\(allow it to be set to [^)]*\\)")
	fieldNames    = regexp.MustCompile("['`]([^'`]+)['`]|([\\w.]+)")
	selectors     = regexp.MustCompile(`\[[^]]*\]`)
	separators    = regexp.MustCompile(`[].'[]+`)
	quoted        = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// In reads an error, which need not come from the server.
func In(err error) Refusal {
	r := Refusal{Err: err}
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return r
	}
	status := answer.Status()
	r.code, r.ByAdmission = status.Code, admissionWording.MatchString(status.Message)
	if r.ByAdmission || status.Details == nil || !apierrors.IsInvalid(err) {
		return r
	}
	for _, found := range status.Details.Causes {
		r.Causes = append(r.Causes, readCause(found))
	}
	return r
}

func readCause(found metav1.StatusCause) Cause {
	firstLine, _, _ := strings.Cut(found.Message, "\n") // a diff of the two objects may follow
	c := Cause{StatusCause: found, bare: barePath(found.Field), detail: quoted.ReplaceAllString(firstLine, `"..."`)}
	if match := otherThan.FindStringSubmatch(c.detail); match != nil {
		for _, name := range fieldNames.FindAllStringSubmatch(rareException.ReplaceAllString(match[1], ""), -1) {
			c.exempt = append(c.exempt, c.bare+strings.TrimPrefix(barePath(name[1]+name[2]), c.bare))
		}
	}
	return c
}

// barePath reduces a path to its member names, each with a dot after it, so that a prefix is a parent.
func barePath(path string) string {
	if path == "" || path == "<nil>" { // how the server names the whole object
		return ""
	}
	return strings.ToLower(selectors.ReplaceAllString(path, "")) + "."
}

// IsAboutContent reports whether another patch might be accepted.
func (r Refusal) IsAboutContent() bool { return r.ByAdmission || apierrors.IsInvalid(r.Err) }

// IsVerdict is IsAboutContent, but false where a webhook has failed or is overloaded, and so has not judged the write.
func (r Refusal) IsVerdict() bool {
	return r.IsAboutContent() && r.code < http.StatusInternalServerError && r.code != http.StatusTooManyRequests
}

// IsDefinite reports whether the server has said that it stored nothing. After a lost reply or a 500 it may have.
func (r Refusal) IsDefinite() bool { return r.code != 0 && r.code < http.StatusInternalServerError }

// Names reports whether any cause is about a path.
func (r Refusal) Names(path string) bool {
	return slices.ContainsFunc(r.Causes, func(c Cause) bool { return c.IsAbout(path) })
}

// IsAbout reports whether a path leads to the cause's field, into it, or to something around it.
func (c Cause) IsAbout(path string) bool {
	bare := barePath(path)
	isWithin := func(outer string) bool { return strings.HasPrefix(bare, outer) }
	// Validation leaves out the spec before some fields, such as a volume's nodeAffinity.
	isRelated := isWithin(c.bare) || isWithin("spec."+c.bare) || strings.HasPrefix(c.bare, bare)
	return isRelated && !slices.ContainsFunc(c.exempt, isWithin)
}

// IsBeside is IsAbout for the parent of the cause's field. It is false for a cause that lists exceptions.
func (c Cause) IsBeside(path string) bool {
	c.bare = c.bare[:strings.LastIndexByte(strings.TrimSuffix(c.bare, "."), '.')+1]
	return len(c.exempt) == 0 && c.IsAbout(path)
}

// SaysImmutable reports whether the cause is worded as one about a field that cannot change.
func (c Cause) SaysImmutable() bool {
	types := []metav1.CauseType{
		metav1.CauseTypeFieldValueInvalid, metav1.CauseTypeForbidden, metav1.CauseTypeFieldValueRequired,
	}
	return slices.Contains(types, c.Type) && immutableWording.MatchString(c.detail)
}

// SaysTemporary reports whether the cause is worded as one that holds only in some states.
func (c Cause) SaysTemporary() bool { return temporaryWording.MatchString(c.detail) }

// IsWithin reports whether the cause's field is at a path, or inside what is there.
func (c Cause) IsWithin(path string) bool { return strings.HasPrefix(c.bare, barePath(path)) }

// IsAt reports whether the cause's field is the fieldPath of a CRD's rule, which is "" for the whole object.
func (c Cause) IsAt(fieldPath string) bool {
	if c.bare == "" {
		return fieldPath == ""
	}
	// The rule's .spec['a'] is spec.a or spec[a] in a refusal.
	dotted := func(path string) string { return separators.ReplaceAllString("."+path+".", ".") }
	return dotted(c.Field) == dotted(fieldPath)
}

// NamesObject reports whether an answer is about one object, rather than about a path that the server does not serve.
func NamesObject(err error) bool {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	details := answer.Status().Details
	return details != nil && details.Name != ""
}
