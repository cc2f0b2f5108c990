package compare

import (
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// An object that other code wrote has no last-applied, so nothing would ever be removed from it. Where we know which
// writer we succeed, that writer's fields stand in for last-applied until our first write.

// inherited returns what stands in for a missing last-applied, or the zero Node.
func (o *Outcome) inherited() node {
	mayInherit := o.Call.Inherits || len(o.comparer.Takeover) > 0
	if !mayInherit || o.Owners() == nil {
		return node{}
	}
	isNamed := ownership.Named(o.comparer.Takeover...)
	former := o.formerController(o.Owners())
	isNamedOrFormer := func(w *ownership.Writer) bool { return w == former || isNamed(w) }
	if former == nil || !former.ByUpdate {
		return o.appliedBy(isNamedOrFormer)
	}

	// An Update also owns what its program generated once, or set at run time, such as an ID or a partition. Those
	// must stay. Only a Service is broken by leftovers: a selector with a stale key matches no pod.
	last := o.appliedBy(isNamed)
	if o.Root.TypeMeta != (schema.TypeMeta{APIVersion: "v1", Kind: "Service"}) {
		return last
	}
	written := o.appliedBy(isNamedOrFormer)
	for _, key := range []string{"selector", "ports"} {
		if o.Desired.At("spec", key).Len() > 0 {
			last = with(last, written.At("spec", key), "spec", key)
		}
	}
	return last
}

// appliedBy returns the part of the live object that the matching writers own.
func (o *Outcome) appliedBy(former func(*ownership.Writer) bool) node {
	w := o.arena.Writer()
	o.rules().AppliedBy(w, former, o.Owners(), o.Desired, o.Live)
	return o.arena.Index(w.Buf)
}

// formerController returns the writer that the caller's earlier code used, if Call.Inherits asks for that, or nil.
// It is recognised as the only owner of the live object's controller reference. Desired must name
// the same controller, or none, as a child does that is to outlive its owner.
func (o *Outcome) formerController(owners *ownership.Tree) *ownership.Writer {
	if !o.Call.Inherits || o.Original != nil {
		return nil
	}
	wanted, stored := schema.ControllerOf(o.Desired), schema.ControllerOf(o.Live)
	namesAnother := wanted.Exists() && !wanted.Get("uid").Equal(stored.Get("uid"))
	if !stored.Exists() || namesAnother {
		return nil
	}
	return owners.Member([]byte("metadata")).Member([]byte("ownerReferences")).Item(stored).SoleOwner()
}
