package apply

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/refusal"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/patch"
)

// fate says what a write does about a difference.
type fate uint8

const (
	// toSend is a reason for the write.
	toSend fate = iota
	// held is an override: the server will not store it as sent, so it is left out.
	held
	// resent is an override that goes along with a write, in case its cause is gone.
	resent
)

// difference is one change between the live and the merged object.
type difference struct {
	compare.Change
	fate fate
	// fingerprint covers the path and both real values, so it recurs only while all three stay the same.
	fingerprint uint64
	desired     jsondoc.Node
	// asApplied is true if desired is here what we last applied, so that the difference is not of our making.
	asApplied bool
	// retryAt is the Unix time at which an override is to be sent again, or 0 for never.
	retryAt int64
}

// plan is what a write would do.
type plan struct {
	*compare.Outcome
	differences []difference
	// annotation is the fingerprint of an annotation that is stale, or 0. Admission can override that too.
	annotation     uint64
	annotationHeld bool
}

func (c *call) newPlan(o *compare.Outcome) *plan {
	p, intent := &plan{Outcome: o}, o.Intent()
	for _, change := range o.Changes() {
		last, desired := intent(change.Path)
		p.differences = append(p.differences, difference{
			Change: change, desired: desired, asApplied: o.Original != nil && last.Equal(desired),
			fingerprint: fingerprintOf([]byte(change.Path.String()), change.Old.Raw(), change.New.Raw()),
		})
	}
	if o.NeedsAnnotation() {
		p.annotation = fingerprintOf(o.Original, o.Desired.Raw())
	}
	return p
}

// plan parts the differences that a write can mend from the overrides.
func (c *call) plan(o *compare.Outcome, uid types.UID) *plan {
	p, recall := c.newPlan(o), c.recall(uid)
	_, p.annotationHeld = recall(p.annotation)
	changedParts := map[string]bool{}
	for i := range p.differences {
		d := &p.differences[i]
		if known, found := recall(d.fingerprint); found || c.showsOverride(o, d) {
			d.fate, d.retryAt = held, known.retryAt
		} else if c.isRealChange(d) {
			changedParts[partOf(d.Path)] = true
		}
	}
	// Sending an override again may change it, as when a tag has moved to another digest. That
	// is harmless where pods restart anyway, and it is how an override ends when its cause has.
	for i := range p.differences {
		if d := &p.differences[i]; d.fate == held && (changedParts[partOf(d.Path)] || len(changedParts) > 0 && !d.Old.Exists()) {
			d.fate = resent
		}
	}
	return p
}

// isRealChange is false for a difference that may yet turn out to be an override.
func (c *call) isRealChange(d *difference) bool {
	return !d.asApplied || d.Owner != nil && !ownership.Named(c.manager)(d.Owner)
}

// partOf names the member of spec, or else of the object, that path lies in.
func partOf(path schema.Path) string {
	keys := path.Keys()
	if keys[0] == "spec" {
		return strings.Join(keys[:min(2, len(keys))], ".")
	}
	return keys[0]
}

func (p *plan) needsWrite() bool {
	return p.annotation != 0 && !p.annotationHeld || slices.ContainsFunc(p.differences, func(d difference) bool { return d.fate == toSend })
}

func (p *plan) changes(f fate) (changes []compare.Change) {
	for _, d := range p.differences {
		if d.fate == f {
			changes = append(changes, d.Change)
		}
	}
	return changes
}

func (p *plan) show(f fate) []patch.Change {
	return p.Show(p.changes(f))
}

// hold leaves the differences that match out of the write, and reports whether there were any.
func (p *plan) hold(matches func(*difference) bool) (found bool) {
	for i := range p.differences {
		if d := &p.differences[i]; d.fate != held && matches(d) {
			d.fate, found = held, true
		}
	}
	return found
}

// holdBackAfter takes overrides out of a write that was refused, and reports whether to try it again.
func (p *plan) holdBackAfter(r refusal.Refusal) bool {
	if !r.IsAboutContent() {
		return false
	}
	return p.hold(func(d *difference) bool { return d.fate == resent && r.Names(d.Path.String()) }) ||
		// Someone made a field so that can no longer be changed, and we have never asked for anything else.
		p.hold(func(d *difference) bool { return d.asApplied && findsImmutable(r, d) }) ||
		p.hold(func(d *difference) bool { return d.fate == resent })
}
