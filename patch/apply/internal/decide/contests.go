package decide

import (
	"slices"
	"time"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/digest"
)

const (
	// contestWindow is the time, in seconds, within which three repairs of one field make a contest.
	contestWindow = 10 * 60
	// unsettledCalls is how many calls in a row must write a new value to one field to show that desired never settles.
	unsettledCalls = 5
	// rememberedRepairs bounds the fields of one object whose repairs are counted.
	rememberedRepairs = 64
)

// Contest is apply.Contest.
type Contest struct {
	Path      string
	Manager   string
	Writes    int
	Unsettled bool
}

// repair counts our writes of one desired value to one field.
type repair struct {
	path, value digest.Digest
	writes      int
	// times are the Unix times of the last two repairs, the later first.
	times [2]int64
	// inARow counts the calls in a row that have each written another value here, the last of them at writtenAt.
	inARow    int
	writtenAt int64
}

// NoteWrite remembers a write, and returns the fields that are contested.
// Sent is nil after a create, and left is the plan from AfterWrite.
func (m *Memory) NoteWrite(sent, left *Plan) (contests []Contest) {
	m.noteOverrides(left)
	m.noteRival(sent, left)
	// Two appliers that share an annotation each find the other's record there, so that cannot tell alone.
	desired, now := digest.OfTexts(left.Outcome.Desired.Raw()), left.facts.Now
	sameDesired := m.written == desired
	m.written = desired
	if sent == nil {
		return nil
	}
	earlier := slices.Clone(m.repairs)
	m.repairs = nil
	for d := range sent.each {
		if _, overridden := m.recall(d.fingerprint, now); overridden || d.fate != toSend || len(m.repairs) == rememberedRepairs {
			continue
		}
		path := d.Path.String()
		r := repair{path: digest.Of(path), value: digest.OfTexts(d.desired.Raw())}
		var before repair
		if at := slices.IndexFunc(earlier, func(e repair) bool { return e.path == r.path }); at >= 0 {
			before = earlier[at]
			earlier = slices.Delete(earlier, at, at+1)
		}
		sameValue := before.value == r.value
		if sameValue && before.isRecent(now) {
			r = before
		}
		r.inARow, r.writtenAt = 1, now.Unix()
		if !sameValue && before.isRecent(now) {
			r.inARow += before.inARow
		}
		isRepair := d.asApplied || sameDesired || sameValue
		if isRepair && r.count(now) {
			contests = append(contests, Contest{Path: path, Manager: sent.rival(d), Writes: r.writes})
		} else if r.inARow >= unsettledCalls {
			contests = append(contests, Contest{Path: path, Writes: r.inARow, Unsettled: true})
		}
		m.repairs = append(m.repairs, r)
	}
	m.keepRepairs(earlier, now)
	return contests
}

// keepRepairs goes on remembering the fields that this call did not write.
func (m *Memory) keepRepairs(earlier []repair, now time.Time) {
	for _, r := range earlier {
		if r.isRecent(now) && len(m.repairs) < rememberedRepairs {
			r.inARow = 0
			m.repairs = append(m.repairs, r)
		}
	}
}

func (r *repair) isRecent(now time.Time) bool { return now.Unix()-r.writtenAt <= contestWindow }

// count notes a repair, and reports whether it is the third within the window.
func (r *repair) count(now time.Time) bool {
	twoAgo := r.times[1]
	r.writes, r.times = r.writes+1, [2]int64{now.Unix(), r.times[0]}
	return r.writes >= 3 && now.Unix()-twoAgo <= contestWindow
}

func (p *Plan) rival(d *difference) string {
	if d.Owner == nil || d.Owner.Name == p.facts.Manager {
		return ""
	}
	return d.Owner.Name
}
