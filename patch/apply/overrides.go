package apply

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// An override is a field that the server will not store as sent: admission rewrites it, a
// CRD prunes it, or a feature gate is closed. Writing it on every call would never end.

// prunedRetry is how long a field that the server pruned is left alone. Its CRD may be upgraded meanwhile.
const prunedRetry = 9 * time.Minute

// override is a difference that a write did not mend.
type override struct {
	fingerprint uint64
	retryAt     int64
}

// showsOverride reports whether the live object itself proves d to be an override, which
// it does after a restart too: we last sent what is desired, and nobody has written there since.
func (c *call) showsOverride(o *compare.Outcome, d *difference) bool {
	if !d.asApplied || !d.desired.Exists() || !d.Old.Exists() || d.Old.IsEmpty() || o.Owners() == nil {
		return false
	}
	if o.Root.IsSecret() && d.Path.Keys()[0] != "metadata" {
		return false // the annotation does not say which value was sent
	}
	// Reordering a keyed list, or adding to it, leaves its owner as it was. So only a value that is owned whole will do.
	place := o.Owners().Covering(d.Path)
	return place.IsWhole() && place.OwnedBy(ownership.Named(c.manager))
}

// settled returns the plan for the reply to a write, in which whatever still differs is an override.
func (c *call) settled(o *compare.Outcome) *plan {
	p := c.newPlan(o)
	p.annotationHeld = true
	for i := range p.differences {
		d := &p.differences[i]
		d.fate = held
		// Pruning comes before managedFields are worked out, and admission after. So a
		// missing field that we own was taken by admission, which would only take it again.
		if !d.Old.Exists() && (o.Owners() == nil || !o.Owners().At(d.Path).TouchedBy(ownership.Named(c.manager))) {
			d.retryAt = c.now().Add(prunedRetry).Unix()
		}
	}
	return p
}

// overrides returns what to remember of a plan that needs no write.
func (p *plan) overrides() (all []override) {
	for _, d := range p.differences {
		all = append(all, override{d.fingerprint, d.retryAt})
	}
	if p.annotation != 0 {
		all = append(all, override{fingerprint: p.annotation})
	}
	slices.SortFunc(all, func(a, b override) int { return cmp.Compare(a.fingerprint, b.fingerprint) })
	return all
}

func (c *call) remember(uid types.UID, overrides []override) {
	c.memory.Lock()
	defer c.memory.Unlock()
	c.memory.about(uid)
	c.memory.overrides = overrides
}

// recall returns a function that finds a remembered override, unless it is due to be sent again.
func (c *call) recall(uid types.UID) func(fingerprint uint64) (override, bool) {
	c.memory.Lock()
	defer c.memory.Unlock()
	var known []override
	if c.memory.uid == uid {
		known = c.memory.overrides
	}
	now := c.now().Unix()
	return func(fingerprint uint64) (override, bool) {
		i, found := slices.BinarySearchFunc(known, fingerprint, func(o override, f uint64) int { return cmp.Compare(o.fingerprint, f) })
		if !found || known[i].retryAt != 0 && known[i].retryAt <= now {
			return override{}, false
		}
		return known[i], true
	}
}

// undoneIn returns the removals of p that the server took back in its reply. The next
// comparison cannot find them, as the annotation no longer lists the fields.
func (p *plan) undoneIn(reply *compare.Outcome) (undone []compare.Change) {
	if p == nil {
		return nil
	}
	stored, merged, intent := schema.NewFinder(reply.Live), schema.NewFinder(p.Merged), reply.Intent()
	stillDiffer := map[string]bool{}
	for _, c := range reply.Changes() {
		stillDiffer[c.Path.String()] = true
	}
	for _, d := range p.differences {
		now := stored.At(d.Path)
		if d.fate != toSend || d.New.Exists() || !now.Exists() || stillDiffer[d.Path.String()] {
			continue
		}
		parent := d.Path[:len(d.Path)-1]
		_, desiredParent := intent(parent)
		// A default is filled in before managedFields are worked out, so unlike what admission adds it has an owner.
		isDefault := d.Field.DefaultIn(desiredParent.Or(merged.At(parent))).Exists() ||
			reply.Owners() != nil && reply.Owners().At(d.Path).TouchedBy(ownership.Anyone)
		if !isDefault && (now.Equal(d.Old) || now.Kind() == jsondoc.Object) {
			d.Old, d.Owner = now, nil
			undone = append(undone, d.Change)
		}
	}
	return undone
}
