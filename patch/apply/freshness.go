package apply

import (
	"errors"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// longestRequest is how long the server may go on with a write whose caller has given up. Its own timeout is a minute.
const longestRequest = 70 * time.Second

// freshness tells whether a cache has caught up with our own writes to an object.
type freshness struct {
	// floor is the newest resourceVersion that the server has shown us.
	floor string
	// begun counts our writes, and open those that have not returned.
	begun, open int32
	// inDoubt is true after a write that failed, deleted, or overlapped another. Only the server can then say what it holds.
	inDoubt bool
	// doubtUntil is the Unix time until which a write that got no answer may still land.
	doubtUntil int64
}

// trusts reports whether a cached object, or nil for none, shows all our writes.
func (m *memory) trusts(cached client.Object) bool {
	m.Lock()
	defer m.Unlock()
	if m.open > 0 || m.inDoubt {
		return false
	}
	return m.floor == "" || cached != nil && atLeast(cached.GetResourceVersion(), m.floor)
}

func atLeast(version, floor string) bool {
	a, errA := strconv.ParseUint(version, 10, 64)
	b, errB := strconv.ParseUint(floor, 10, 64)
	if errA != nil || errB != nil { // an aggregated server's versions need not be numbers
		return version == floor
	}
	return a >= b
}

// beginRead returns a token for endRead.
func (m *memory) beginRead() int32 {
	m.Lock()
	defer m.Unlock()
	if m.open > 0 {
		return -1
	}
	return m.begun
}

// endRead notes what the server holds. That settles nothing if a write of ours overlapped the read.
func (m *memory) endRead(token int32, stored client.Object, now time.Time) {
	m.Lock()
	defer m.Unlock()
	if token != m.begun || stored == nil {
		return
	}
	m.floor, m.inDoubt = stored.GetResourceVersion(), m.inDoubt && now.Unix() < m.doubtUntil
}

// write sends one write. Request must pass the option on, and returns the stored object, or nil after a delete.
func (t *target) write(request func(dryRunProbe) (client.Object, error)) error {
	m, probe := t.memory, dryRunProbe{new(*[]string)}
	m.Lock()
	m.begun, m.open = max(0, m.begun+1), m.open+1
	turn, alone := m.begun, m.open == 1
	m.Unlock()
	var stored client.Object
	err := errors.ErrUnsupported // if request panics
	defer func() {
		t.preview = t.preview || probe.sawDryRun()
		m.Lock()
		defer m.Unlock()
		if m.open--; !t.preview {
			m.endWrite(stored, err, alone && turn == m.begun, t.now())
		}
	}()
	stored, err = request(probe)
	return err
}

// endWrite notes the outcome of a write. Alone says that no other write of ours overlapped it.
func (m *freshness) endWrite(stored client.Object, err error, alone bool, now time.Time) {
	var status apierrors.APIStatus
	switch answered := errors.As(err, &status) && !apierrors.IsTimeout(err) && !apierrors.IsServerTimeout(err); {
	case err == nil && stored != nil && alone:
		// Every patch names the version that it is for, so no earlier one can land after this.
		*m = freshness{floor: stored.GetResourceVersion(), begun: m.begun}
	case err == nil || answered: // replies that crossed do not say which write came last
		m.inDoubt = true
	default:
		m.inDoubt, m.doubtUntil = true, now.Add(longestRequest).Unix()
	}
}

// dryRunProbe is a write option that sets nothing. It keeps hold of the options that the
// client sends, which shows whether any wrapper around that made the write a dry run.
type dryRunProbe struct{ flags **[]string }

func (p dryRunProbe) ApplyToCreate(o *client.CreateOptions) { *p.flags = &o.DryRun }
func (p dryRunProbe) ApplyToPatch(o *client.PatchOptions)   { *p.flags = &o.DryRun }
func (p dryRunProbe) ApplyToDelete(o *client.DeleteOptions) { *p.flags = &o.DryRun }

func (p dryRunProbe) sawDryRun() bool { return *p.flags != nil && len(**p.flags) > 0 }
