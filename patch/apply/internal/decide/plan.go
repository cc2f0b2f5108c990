// Package decide holds the rules for what to write, refuse or delete. A comparison, what is
// remembered and the time go in. It sends no request and reads no clock, so every rule is tested
// without a server. Where a rule needs a fact from the cluster, it asks its caller to fetch that.
package decide

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/change"
	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/digest"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
)

// Facts are what a plan rests on besides the comparison.
type Facts struct {
	Kind kinds.Kind
	// Manager is the field manager that we write under.
	Manager string
	// Immutable are the paths of patch.WithImmutablePaths.
	Immutable []fieldpath.Path
	// FromServer is true if the live object was read past the cache.
	FromServer bool
	Memory     Memory
	Now        time.Time
}

// Plan says what to do about an object that exists. Take the step that Next gives, tell
// the plan what came of it, and ask again.
type Plan struct {
	Outcome *compare.Outcome

	facts       Facts
	differences []difference
	// annotation is the fingerprint of an annotation that is stale, or 0. Admission can override that too.
	annotation     digest.Digest
	annotationHeld bool
	// ownersRead holds the UIDs that OwnerIs has been told about.
	ownersRead []string
	// refused is the refusal that no smaller write can get round.
	refused *refusal.Refusal
}

// Step is what a plan needs next.
type Step uint8

// The values of Step.
const (
	// Nothing means that no write is needed.
	Nothing Step = iota
	// ReadServer means to start again with the object as the server holds it.
	ReadServer
	// ReadOwner means to read OwnerToRead past the cache, and to pass the answer to OwnerIs.
	ReadOwner
	// Write means to send Request, and to pass an error to Refused.
	Write
	// DropBlocks means to start again with a comparison in which SuspectBlocks go whole.
	DropBlocks
	// Refuse means that the write is refused for good: see Err and ImmutableFields.
	Refuse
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
	// evidence is what shows the difference to be an override.
	evidence evidence
	// fingerprint covers the path and both real values, so it recurs only while all three stay the same.
	fingerprint digest.Digest
	desired     jsondoc.Node
	// asApplied is true if desired is here what we last sent, so that the difference is not of our making.
	asApplied bool
	// retryAt is the Unix time at which an override is to be sent again, or 0 for never.
	retryAt int64
}

// NewPlan lists the differences, and separates those that a write can mend from the overrides.
func NewPlan(o *compare.Outcome, facts Facts) *Plan {
	p := listDifferences(o, facts)
	p.weighEvidence()
	p.chooseWhatGoesAlong()
	return p
}

func listDifferences(o *compare.Outcome, facts Facts) *Plan {
	p := &Plan{Outcome: o, facts: facts}
	if o.Stale {
		p.annotation = digest.OfTexts(o.Original, o.Desired.Raw())
	}
	if o.Quiet() { // as on most calls, which need not parse the annotation
		return p
	}
	intent := o.Intent()
	for _, c := range o.Changes() {
		last, desired := intent(c.Path)
		p.differences = append(p.differences, difference{
			Change: c, desired: desired, asApplied: o.Original != nil && annotation.Matches(last, desired),
			fingerprint: digest.OfTexts([]byte(c.Path.String()), c.Old.Raw(), c.New.Raw()),
		})
	}
	return p
}

// each yields the differences in a form that can be changed.
func (p *Plan) each(yield func(*difference) bool) {
	for i := range p.differences {
		if !yield(&p.differences[i]) {
			return
		}
	}
}

// chooseWhatGoesAlong picks the overrides to send again. Sending one again is how it ends once its cause is gone.
// But it may also change the stored value, as when a tag has moved to another digest. So an override goes along
// only with a real change to the same part of the object, where pods restart anyway. A missing field goes with any.
func (p *Plan) chooseWhatGoesAlong() {
	changedParts := map[string]bool{}
	for d := range p.each {
		byAnother := d.Owner != nil && !p.isUs(d.Owner)
		mayBeOverride := d.asApplied && !byAnother
		if d.fate == toSend && !mayBeOverride {
			changedParts[partOf(d.Path)] = true
		}
	}
	for d := range p.each {
		goesWithAnyChange := len(changedParts) > 0 && !d.Old.Exists()
		if d.fate == held && (goesWithAnyChange || changedParts[partOf(d.Path)]) {
			d.fate = resent
		}
	}
}

func (p *Plan) isUs(w *ownership.Writer) bool { return p.Outcome.IsApplier(w) }

// partOf names the member of spec, or else of the object, that path lies in.
func partOf(path schema.Path) string {
	keys := path.Keys()
	if keys[0] == "spec" {
		return strings.Join(keys[:min(2, len(keys))], ".")
	}
	return keys[0]
}

// Next returns the step to take.
func (p *Plan) Next() Step {
	switch {
	case len(p.SuspectBlocks()) > 0:
		return DropBlocks
	case p.refused != nil:
		return Refuse
	case !p.needsWrite():
		return Nothing
	case p.doubtsCache():
		return ReadServer
	case p.ownerToRead().Exists():
		return ReadOwner
	default:
		return Write
	}
}

// IsQuiet reports whether nothing differs, so that the verdict rests on the comparison alone.
func (p *Plan) IsQuiet() bool { return len(p.differences) == 0 && p.annotation == 0 }

func (p *Plan) needsWrite() bool {
	needsAnnotation := p.annotation != 0 && !p.annotationHeld
	return needsAnnotation || slices.ContainsFunc(p.differences, func(d difference) bool { return d.fate == toSend })
}

// doubtsCache reports whether the write may rest on something that a cache has stripped.
func (p *Plan) doubtsCache() bool {
	switch {
	case p.facts.FromServer:
		return false
	case p.Outcome.Owners() == nil: // managedFields decide what a removal takes, and what is an override
		return true
	case p.Outcome.IsTLSSecret() && slices.ContainsFunc(p.differences, difference.writesEmptyData):
		return true // it is a placeholder if the server has a value there
	default: // an option such as SetOnce would have left alone a value that the cache does not show
		return len(p.Outcome.Call.Filters) > 0 && slices.ContainsFunc(p.differences, difference.fillsGap)
	}
}

func (d difference) writesEmptyData() bool {
	return d.fate != held && d.New.Is(`""`) && partOf(d.Path) == "data"
}

func (d difference) fillsGap() bool {
	return d.fate != held && d.New.Exists() && (d.Old.IsBlank() || d.Old.IsEmpty())
}

// Request returns the patch to send. Its error is to be treated as the server's.
func (p *Plan) Request() (types.PatchType, []byte, error) {
	if err := p.checkRemovals(); err != nil {
		return "", nil, err
	}
	o := p.Outcome.Without(p.changes(held))
	if o.SetsNull() {
		body, err := o.JSONPatch()
		return types.JSONPatchType, body, err
	}
	body, err := o.Request()
	return o.PatchType(), body, err
}

// Changes lists the reasons for the write.
func (p *Plan) Changes() []change.Change { return p.Outcome.Show(p.changes(toSend)) }

// Overridden lists what is left out of the write.
func (p *Plan) Overridden() []change.Change { return p.Outcome.Show(p.changes(held)) }

func (p *Plan) changes(f fate) (changes []compare.Change) {
	for d := range p.each {
		if d.fate == f {
			changes = append(changes, d.Change)
		}
	}
	return changes
}
