package decide

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
)

// Refused tells the plan that its write failed. Where overrides may be the cause, it leaves them out of the next one.
func (p *Plan) Refused(err error) {
	r := refusal.In(err)
	named := func(d *difference) bool { return r.Names(d.Path.String()) }
	anyOne := func(*difference) bool { return true }
	hasSmallerWrite := r.IsAboutContent() && (p.withdraw(named) || p.weighRefusal(r) || p.withdraw(anyOne))
	if !hasSmallerWrite {
		p.refused = &r
	}
}

// withdraw takes the overrides that match out of the write, and reports whether there were any.
func (p *Plan) withdraw(matches func(*difference) bool) (found bool) {
	for d := range p.each {
		if d.fate == resent && matches(d) {
			d.fate, found = held, true
		}
	}
	return found
}

// Err returns the refusal that ended the plan.
func (p *Plan) Err() error { return p.refused.Err }

// SuspectBlocks returns the dropped blocks that an Invalid answer may be about: those it names, or
// else all. What another writer has in such a block may be invalid without our members.
func (p *Plan) SuspectBlocks() []string {
	if p.refused == nil || !apierrors.IsInvalid(p.Err()) || len(p.Outcome.Call.GoWhole) > 0 {
		return nil
	}
	blocks := p.Outcome.KeptBlocks
	isUnnamed := func(path string) bool { return !p.refused.Names(path) }
	if named := slices.DeleteFunc(slices.Clone(blocks), isUnnamed); len(named) > 0 {
		return named
	}
	return blocks
}

// checkRemovals answers for the server where that would accept a removal and silently undo it.
// The annotation would then forget the field, and the change would never be reported again.
func (p *Plan) checkRemovals() error {
	var problems field.ErrorList
	merged := schema.NewFinder(p.Outcome.Merged)
	for d := range p.each {
		isRemoved := d.fate != held && !d.New.Exists()
		if isRemoved && d.Field.Irremovable != nil && d.Field.Irremovable(d.Old, merged.At(d.Path[:len(d.Path)-1])) {
			detail := "may not change once set: the server keeps " + d.Old.Text()
			problems = append(problems, field.Forbidden(field.NewPath(d.Path.String()), detail))
		}
	}
	if problems == nil {
		return nil
	}
	return apierrors.NewInvalid(p.facts.Kind, p.Outcome.Live.At("metadata", "name").Text(), problems)
}
