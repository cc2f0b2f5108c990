package decide

import (
	"slices"
	"time"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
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
// Sent is the plan that was written, or nil after a create. Left is the plan from AfterWrite: what still differs.
func (m *Memory) NoteWrite(sent, left *Plan) (contests []Contest) {
	m.noteOverrides(left)
	m.noteRival(sent, left)
	// Last-applied cannot show whether desired has changed, since another Applier may have overwritten it.
	desired, now := digest.OfTexts(left.Outcome.Desired.Raw()), left.facts.Now
	sameDesired := m.written == desired
	m.written = desired
	if sent == nil {
		return nil
	}
	earlier := slices.Clone(m.repairs)
	m.repairs = nil
	for _, field := range m.fieldsWrittenBy(sent, now) {
		r := repair{path: digest.Of(field.path), value: field.value}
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
		// A write is a repair only if we want nothing new there. A default that follows another field,
		// as imagePullPolicy follows the tag, is not repaired: it is written because that field has changed.
		isRepair := sameDesired || (field.isDesired && (field.asApplied || sameValue))
		if isRepair && r.count(now) {
			contests = append(contests, Contest{Path: field.path, Manager: field.otherWriter, Writes: r.writes})
		} else if r.inARow >= unsettledCalls {
			contests = append(contests, Contest{Path: field.path, Writes: r.inARow, Unsettled: true})
		}
		m.repairs = append(m.repairs, r)
	}
	m.carryOverRepairs(earlier, now)
	return contests
}

// writtenField is a field that a write has changed.
type writtenField struct {
	path string
	// value is the digest of what is desired there.
	value       digest.Digest
	isDesired   bool
	asApplied   bool
	otherWriter string
}

// fieldsWrittenBy leaves out the fields that the server then overrode, since those are not written again.
func (m *Memory) fieldsWrittenBy(sent *Plan, now time.Time) (fields []writtenField) {
	if o := sent.Outcome; o.Original == nil { // someone may keep stripping the annotation
		path := "metadata.annotations" + jsondoc.MemberStep(string(o.AnnotationKey()))
		fields = append(fields, writtenField{path: path, value: digest.OfTexts(o.Desired.Raw())})
	}
	for d := range sent.each {
		_, isOverridden := m.recall(d.fingerprint, now)
		if d.fate == toSend && !isOverridden && len(fields) < rememberedRepairs {
			fields = append(fields, writtenField{
				path: d.Path.String(), value: digest.OfTexts(d.desired.Raw()),
				isDesired: d.desired.Exists(), asApplied: d.asApplied, otherWriter: sent.otherWriterOf(d),
			})
		}
	}
	return fields
}

// carryOverRepairs goes on remembering the fields that this call did not write.
func (m *Memory) carryOverRepairs(earlier []repair, now time.Time) {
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

func (p *Plan) otherWriterOf(d *difference) string {
	if d.Owner == nil || p.isUs(d.Owner) {
		return ""
	}
	return d.Owner.Name
}
