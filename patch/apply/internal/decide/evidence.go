package decide

import (
	"slices"
	"time"

	"github.com/objectmatcher/objectmatcher/internal/change"
	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
)

// An override is a field that the server will not store as sent: admission rewrites it, a CRD prunes it, or
// a feature gate is closed. Writing it on every call would never end, and leaving any other difference out
// would be a change that never ships. So a difference is an override only on the evidence in this file.
//
// None of the three kinds can stand in for another. A dry run is not among them: it meets neither a
// create-only webhook nor one that is gone. Without evidence there is one write, and its reply decides.
type evidence uint8

const (
	// byReply means that the reply to our last write still differed. Nothing else shows a missing field, a
	// keyed list's order or items, a Secret's value, or anything on an object without managedFields.
	byReply evidence = iota + 1
	// byOwnership means that we last sent what is desired, and nobody has written there since. It outlives
	// a restart, also one under another program name.
	byOwnership
	// byRefusal means that the server finds the field immutable, and we have never asked for anything
	// else. It serves for objects that an earlier release wrote, under another manager.
	byRefusal
	// byGoneOwner is not the server's doing, but is reported alike. See OwnerIs.
	byGoneOwner
)

func (d *difference) hold(e evidence) { d.fate, d.evidence = held, e }

// weighEvidence holds the differences that are known to be overrides before anything is sent.
func (p *Plan) weighEvidence() {
	memory := p.facts.Memory.about(p.Outcome)
	_, p.annotationHeld = memory.recall(p.annotation, p.facts.Now)
	for d := range p.each {
		if known, found := memory.recall(d.fingerprint, p.facts.Now); found {
			d.hold(byReply)
			d.retryAt = known.retryAt
		} else if p.stillOwns(d) {
			d.hold(byOwnership)
		}
	}
}

// stillOwns reports whether the live value is the server's answer to what we last sent.
func (p *Plan) stillOwns(d *difference) bool {
	o := p.Outcome
	hasBothValues := d.desired.Exists() && d.Old.Exists() && !d.Old.IsEmpty()
	if !d.asApplied || !hasBothValues || o.Owners() == nil {
		return false
	}
	// Reordering a keyed list, or adding to it, leaves its owner as it was. So the value must be owned whole.
	fields := o.Owners().Covering(d.Path)
	return fields.IsWhole() && fields.OwnedBy(func(w *ownership.Writer) bool {
		return p.isUs(w) && (p.mayRestartPods(d) || !p.isOutOfStep(w))
	})
}

// longestAdmission is how long before an object's creationTimestamp the server may date the entry of its creator.
const longestAdmission = time.Minute

// isOutOfStep reports whether our entry in managedFields and the annotation may stem from different writes.
// Owning the annotation is no test of that, since a write that leaves the annotation as it is does not take it over.
func (p *Plan) isOutOfStep(ours *ownership.Writer) bool {
	if ours.Time.IsZero() {
		return false
	}
	// A backup tool restores the saved managedFields along with values of its own, such as 0 replicas.
	created := p.Outcome.Live.At("metadata", "creationTimestamp").Text()
	createdAt, _ := time.Parse(time.RFC3339, created) // zero if it is missing
	wasRestored := createdAt.Sub(ours.Time) > longestAdmission
	// kubectl rollout undo brings back an old annotation.
	fields := p.Outcome.AnnotationOwners()
	wroteLater := func(w *ownership.Writer) bool { return w.Time.After(ours.Time) }
	wasReplaced := !fields.OwnedBy(p.isUs) && fields.OwnedBy(wroteLater)
	return wasRestored || wasReplaced
}

// mayRestartPods reports whether sending a value again could restart pods, which a mere doubt does not justify.
// Any field of a custom kind may do that.
func (p *Plan) mayRestartPods(d *difference) bool {
	return !p.Outcome.Root.BuiltIn || p.facts.Kind == kinds.Pod || slices.Contains(d.Path.Keys(), "template")
}

// weighRefusal holds what a refusal shows to be an override, and reports whether there is any.
func (p *Plan) weighRefusal(r refusal.Refusal) (found bool) {
	isImmutable := p.immutableBy(r)
	for d := range p.each {
		if d.fate != held && d.asApplied && isImmutable(d) {
			d.hold(byRefusal)
			found = true
		}
	}
	return found
}

// prunedRetry is how long a field that the server pruned is left alone. Its CRD may be upgraded meanwhile.
const prunedRetry = 9 * time.Minute

// AfterWrite returns the plan for the reply to a write, in which whatever still differs is an override.
func AfterWrite(reply *compare.Outcome, facts Facts) *Plan {
	p := listDifferences(reply, facts)
	p.annotationHeld = true
	for d := range p.each {
		d.hold(byReply)
		if !d.Old.Exists() && !p.wasTakenByAdmission(d) {
			d.retryAt = facts.Now.Add(prunedRetry).Unix()
		}
	}
	return p
}

// wasTakenByAdmission reports whether admission removed a missing field, and so would remove it again. The server
// prunes before it works out managedFields, and runs admission after. So we own what admission took, and not
// what was pruned.
func (p *Plan) wasTakenByAdmission(d *difference) bool {
	owners := p.Outcome.Owners()
	return owners != nil && owners.At(d.Path).TouchedBy(p.isUs)
}

// OverriddenAfter is Overridden for a plan from AfterWrite. It adds the removals that the server took back, which no
// later comparison can find, as the annotation no longer lists the fields. Sent is nil after a create.
func (p *Plan) OverriddenAfter(sent *Plan) []change.Change {
	overridden := p.changes(held)
	if sent != nil {
		overridden = append(overridden, p.undone(sent)...)
	}
	return p.Outcome.Show(overridden)
}

func (p *Plan) undone(sent *Plan) (undone []compare.Change) {
	reply := p.Outcome
	stored, merged, intent := schema.NewFinder(reply.Live), schema.NewFinder(sent.Outcome.Merged), reply.Intent()
	stillDiffer := map[string]bool{}
	for d := range p.each {
		stillDiffer[d.Path.String()] = true
	}
	for _, d := range sent.differences {
		inReply := stored.At(d.Path)
		if d.fate != toSend || d.New.Exists() || !inReply.Exists() || stillDiffer[d.Path.String()] {
			continue
		}
		parent := d.Path[:len(d.Path)-1]
		_, desiredParent := intent(parent)
		// A default is filled in before managedFields are worked out, so unlike what admission adds it has an owner.
		hasOwner := reply.Owners() != nil && reply.Owners().At(d.Path).TouchedBy(ownership.Anyone)
		isDefault := hasOwner || d.Field.DefaultIn(desiredParent.Or(merged.At(parent))).Exists()
		if !isDefault && (inReply.Equal(d.Old) || inReply.Kind() == jsondoc.Object) {
			d.Old, d.Owner = inReply, nil
			undone = append(undone, d.Change)
		}
	}
	return undone
}
