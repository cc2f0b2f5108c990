package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/digest"
)

// Memory is what is known of one object between calls. The zero Memory is that of a process
// that has just started. Its methods replace its slices, so a copy stays as it was.
type Memory struct {
	// uid says which life of the object the overrides and repairs are about.
	uid       digest.Digest
	overrides []override // sorted by fingerprint
	repairs   []repair
	// written is the digest of desired at our last write, and lastApplied that of the annotation which the write left.
	written, lastApplied digest.Digest
	// erased holds the Unix times of our last two writes that removed a rival's fields, the later first.
	erased [2]int64
}

// override is a difference that a write did not mend.
type override struct {
	fingerprint digest.Digest
	retryAt     int64
}

// about returns m without what was learned of an earlier object with the same name.
func (m Memory) about(o *compare.Outcome) Memory {
	if uid := digest.OfTexts(o.Live.At("metadata", "uid").Raw()); uid != m.uid {
		return Memory{uid: uid, written: m.written, lastApplied: m.lastApplied}
	}
	return m
}

// recall finds a remembered override, unless it is due to be sent again.
func (m Memory) recall(fingerprint digest.Digest, now time.Time) (override, bool) {
	byFingerprint := func(o override, f digest.Digest) int { return cmp.Compare(o.fingerprint, f) }
	i, found := slices.BinarySearchFunc(m.overrides, fingerprint, byFingerprint)
	if !found {
		return override{}, false
	}
	known := m.overrides[i]
	return known, known.retryAt == 0 || now.Unix() < known.retryAt
}

// NoteUnchanged remembers a call that wrote nothing.
func (m *Memory) NoteUnchanged(p *Plan) {
	m.noteOverrides(p)
	earlier := m.repairs
	m.repairs = nil
	m.carryOverRepairs(earlier, p.facts.Now)
}

// noteOverrides remembers the differences of a plan that needs no write.
func (m *Memory) noteOverrides(p *Plan) {
	*m = m.about(p.Outcome)
	m.overrides = nil
	for d := range p.each {
		m.overrides = append(m.overrides, override{d.fingerprint, d.retryAt})
	}
	if p.annotation != 0 {
		m.overrides = append(m.overrides, override{fingerprint: p.annotation})
	}
	slices.SortFunc(m.overrides, func(a, b override) int { return cmp.Compare(a.fingerprint, b.fingerprint) })
}

// LeavesNothingToNote reports whether a call that wrote nothing would leave the memory as it is.
func (p *Plan) LeavesNothingToNote() bool { return p.IsQuiet() && len(p.facts.Memory.repairs) == 0 }
