package rollout

import (
	"crypto/sha256"
	"encoding/hex"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/podhash"
	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
)

// MatchedBy says how a ReplicaSet is known to run the desired template.
type MatchedBy string

// The values of MatchedBy.
const (
	// ByHash means that the set has the computed hash, or the template's full digest.
	ByHash MatchedBy = "hash"
	// ByLegacyHash means that the set has a label that another known algorithm gives.
	ByLegacyHash MatchedBy = "legacy-hash"
	// ByTemplate means that ReplicaSetTemplateMatchesRollout holds.
	ByTemplate MatchedBy = "template"
	// ByNone means that no set matches, so a new one is needed.
	ByNone MatchedBy = "none"
)

// Match is the answer of FindNewReplicaSet.
type Match struct {
	// ReplicaSet is one of the sets passed in, or nil.
	ReplicaSet *appsv1.ReplicaSet
	By         MatchedBy
}

// FindNewReplicaSet returns the set that runs r's template.
//
// Among matches the set in CurrentPodHash wins, then the stable one, then a label
// match, then the oldest, so an upgrade never wakes an idle twin. A label match holds
// even if admission changed the stored template, unless the set's digest shows a
// collision. A template match does not hold if the set's record shows that it was built
// from another template and edited since. A rollout without a template matches nothing.
func FindNewReplicaSet(r *Rollout, sets []*appsv1.ReplicaSet) Match {
	if !r.hasTemplate() {
		return Match{By: ByNone}
	}
	d := newDesired(r)
	defer d.arena.Release()
	sets = r.owned(sets)
	if r.byTemplateOnly {
		return d.oldestWithTemplate(sets)
	}
	for _, hash := range []string{r.Status.CurrentPodHash, r.Status.StableRS} {
		for _, set := range sets {
			if !d.keys.labelled(set, hash) {
				continue
			}
			if by := d.matchLabel(set); by != ByNone {
				return Match{set, by}
			}
			if d.matchesTemplate(set) {
				return Match{set, ByTemplate}
			}
		}
	}
	for _, set := range sets {
		if by := d.matchLabel(set); by != ByNone {
			return Match{set, by}
		}
	}
	return d.oldestWithTemplate(sets)
}

func (d *desired) oldestWithTemplate(sets []*appsv1.ReplicaSet) Match {
	for _, set := range sets {
		if d.matchesTemplate(set) {
			return Match{set, ByTemplate}
		}
	}
	return Match{By: ByNone}
}

// PodHash returns the stored label of the found set, or the computed hash if found
// is nil. Use it wherever a name or selector needs the hash: an adopted set keeps
// its old label for good.
func PodHash(r *Rollout, found *appsv1.ReplicaSet) string {
	if found != nil && r.keys().label(found) != "" {
		return r.keys().label(found)
	}
	if !r.hasTemplate() {
		return ""
	}
	d := newDesired(r)
	defer d.arena.Release()
	return d.computedHash()
}

// CheckPodSpecChange reports whether PodHash is other than CurrentPodHash, so that
// a new revision starts. It is false while CurrentPodHash is empty.
func CheckPodSpecChange(r *Rollout, found *appsv1.ReplicaSet) bool {
	return r.hasTemplate() && r.Status.CurrentPodHash != "" && PodHash(r, found) != r.Status.CurrentPodHash
}

// IsHashCollision reports whether CollisionCount should go up after creating a set
// failed because existing has its name. It should not if existing is r's own and its
// digest or template matches: then a cache was behind. Nor should it if that holds of a set
// that Orphans would adopt. The label is never consulted.
func IsHashCollision(r *Rollout, existing *appsv1.ReplicaSet) bool {
	if !r.hasTemplate() || existing == nil {
		return false
	}
	d := newDesired(r)
	defer d.arena.Release()
	if ours := r.controls(existing) || r.mayAdopt(existing); !ours {
		return true
	}
	return existing.Annotations[d.keys.Digest] != d.digestText() && !d.matchesTemplate(existing)
}

// desired holds what one call has worked out about the rollout's template, each
// part only once it is needed.
type desired struct {
	*Rollout
	keys  Keys
	arena *jsondoc.Arena
	// raw and newer are set if the template has fields that the linked types lack.
	raw, newer jsondoc.Node

	digest                          *podhash.Digest
	computed, before, after, dumped string
	stored                          []byte
}

func newDesired(r *Rollout) *desired {
	d := &desired{Rollout: r, keys: r.keys(), arena: jsondoc.NewArena()}
	d.raw, d.newer = r.rawDesired()
	return d
}

func (d *desired) templateDigest() *podhash.Digest {
	switch {
	case d.digest != nil:
	case d.newer.Exists():
		d.digest = ptr.To(podhash.Digest(sha256.Sum256(podtemplate.ByValue(d.raw))))
	default:
		d.digest = ptr.To(podhash.TemplateDigest(d.Template))
	}
	return d.digest
}

func (d *desired) digestText() string { return hex.EncodeToString(d.templateDigest()[:]) }

func (d *desired) computedHash() string {
	switch {
	case d.computed != "":
	case d.Hash != nil && !d.newer.Exists():
		d.computed = d.Hash(d.Template, d.Status.CollisionCount)
	default:
		d.computed = d.templateDigest().Label(d.Status.CollisionCount)
	}
	return d.computed
}

func (d *desired) matchLabel(set *appsv1.ReplicaSet) MatchedBy {
	label, digest := d.keys.label(set), set.Annotations[d.keys.Digest]
	builtFromAnother := digest != "" && digest != d.digestText()
	switch {
	case label == "" || builtFromAnother:
		return ByNone
	case label == d.computedHash():
		return ByHash
	case d.isDefaultHash(label) || d.isJSONHash(label):
		return ByLegacyHash
	case digest != "":
		// It was built from this very template, whatever gave its label. Asking this
		// before the Deployment's hash spares a stamped set the slow struct dump.
		return ByHash
	case d.isDeploymentHash(label):
		return ByLegacyHash
	default:
		return ByNone
	}
}

// isDefaultHash reports whether label is the one that a set would get without Rollout.Hash.
func (d *desired) isDefaultHash(label string) bool {
	return label == d.templateDigest().Label(d.Status.CollisionCount)
}

func (d *desired) isJSONHash(label string) bool {
	if !d.mayBeLegacy(label) {
		return false
	}
	if d.before == "" {
		d.before, d.after = podhash.JSON(d.Template, d.Status.CollisionCount)
	}
	return label == d.before || label == d.after
}

func (d *desired) isDeploymentHash(label string) bool {
	if !d.mayBeLegacy(label) {
		return false
	}
	if d.dumped == "" {
		d.dumped = podhash.Deployment(d.Template, d.Status.CollisionCount)
	}
	return label == d.dumped
}

// mayBeLegacy is false for a template with newer fields, since the older hashes would see only a part of it.
func (d *desired) mayBeLegacy(label string) bool {
	return podhash.MayBeLegacy(label) && !d.newer.Exists()
}
