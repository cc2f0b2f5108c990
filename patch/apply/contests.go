package apply

import (
	"time"

	"github.com/objectmatcher/objectmatcher/internal/ownership"
)

// contestWindow is the time within which three repairs of one field make a contest.
const contestWindow = 10 * time.Minute

// rememberedRepairs bounds the fields of one object whose repairs are counted.
const rememberedRepairs = 64

// repair counts our writes of one desired value to one field.
type repair struct {
	path, value uint64 // fingerprints
	writes      int
	// times are the Unix times of the last two repairs, the later first.
	times [2]int64
}

// countRepairs notes a write, and returns the fields that are contested. Left is what the write did not mend.
func (c *call) countRepairs(sent, left *plan) (contests []Contest) {
	m := c.memory
	m.Lock()
	defer m.Unlock()
	// Two appliers that share an annotation each find the other's record there, so that cannot tell alone.
	sameDesired := m.written == c.digest
	if m.written = c.digest; sent == nil {
		return nil
	}
	now, window := c.now().Unix(), int64(contestWindow.Seconds())
	before, overridden := map[uint64]repair{}, map[uint64]bool{}
	for _, r := range m.repairs {
		before[r.path] = r
	}
	for _, d := range left.differences {
		overridden[d.fingerprint] = true
	}
	var after []repair
	for _, d := range sent.differences {
		if d.fate != toSend || overridden[d.fingerprint] || len(after) == rememberedRepairs {
			continue
		}
		path := d.Path.String()
		r := repair{path: fingerprintOf([]byte(path)), value: fingerprintOf(d.desired.Raw())}
		earlier, found := before[r.path]
		delete(before, r.path)
		sameValue := found && earlier.value == r.value
		if sameValue && now-earlier.times[0] <= window {
			r = earlier
		}
		if d.asApplied || sameDesired || sameValue {
			if r.writes++; r.writes >= 3 && now-r.times[1] <= window {
				contests = append(contests, Contest{Path: path, Manager: c.rival(d.Owner), Writes: r.writes})
			}
			r.times = [2]int64{now, r.times[0]}
		}
		after = append(after, r)
	}
	for _, r := range m.repairs {
		if _, untouched := before[r.path]; untouched && now-r.times[0] <= window && len(after) < rememberedRepairs {
			after = append(after, r)
		}
	}
	m.repairs = after
	return contests
}

func (c *call) rival(owner *ownership.Writer) string {
	if owner == nil || owner.Name == c.manager {
		return ""
	}
	return owner.Name
}
