package decide

import (
	"fmt"
	"slices"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/digest"
)

// Two operators that store last-applied under one key each take the other's for their own, and remove what it lists,
// for ever. They may have one program name, so managedFields do not show it. What does is a last-applied that
// replaced ours although our desired object stayed the same.
//
// That happens without a rival too: kubectl rollout undo brings back an old annotation, and two releases of one
// operator overlap during an upgrade. So only the third such write within a short time is refused.

// rivalWindow is that time, in seconds. A longer one would lock a new release out after the old one has gone.
const rivalWindow = 60

// erasesRival reports whether the write removes something that a rival's last-applied lists.
func (p *Plan) erasesRival(m Memory) bool {
	o := p.Outcome
	wasReplaced := o.Original != nil && m.lastApplied != digest.OfTexts(o.Original)
	if !wasReplaced || m.written != digest.OfTexts(o.Desired.Raw()) {
		return false
	}
	intent := o.Intent()
	return slices.ContainsFunc(p.differences, func(d difference) bool {
		applied, _ := intent(d.Path)
		return d.fate == toSend && !d.New.Exists() && applied.Exists()
	})
}

// CheckNoRival gives ErrOwned for the third write within rivalWindow that would erase a rival's fields.
func (p *Plan) CheckNoRival() error {
	m := p.facts.Memory.about(p.Outcome)
	if p.facts.Now.Unix()-m.erased[1] >= rivalWindow || !p.erasesRival(m) {
		return nil
	}
	const cure = "give one of the two its own with patch.WithAnnotator"
	return fmt.Errorf("%w: another operator keeps its last-applied under the same key; %s", ErrOwned, cure)
}

// noteRival remembers a write. It must come before m.written is brought up to date.
func (m *Memory) noteRival(sent, left *Plan) {
	if sent != nil && sent.erasesRival(*m) {
		m.erased = [2]int64{left.facts.Now.Unix(), m.erased[0]}
	}
	m.lastApplied = digest.OfTexts(left.Outcome.Original)
}
