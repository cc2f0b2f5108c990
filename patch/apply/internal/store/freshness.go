package store

import (
	"errors"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// longestRequest is how long the server may go on with a write whose caller has given up. Its own timeout is a minute.
const longestRequest = 70 * time.Second

// freshness tells whether a cache has caught up with our own writes to an object.
type freshness struct {
	// floor is the newest resourceVersion that the server has shown us.
	floor string
	// begun counts our writes, and open those that have not returned.
	begun, open int32
	// inDoubt is true after a write that failed, deleted, or overlapped another. The server must then be asked.
	inDoubt bool
	// doubtUntil is the Unix time until which a write that got no answer may still land.
	doubtUntil int64
}

// trusts reports whether a cached object, or nil for none, shows all our writes.
func (f freshness) trusts(cached client.Object) bool {
	switch {
	case f.open > 0 || f.inDoubt:
		return false
	case f.floor == "":
		return true
	default:
		return cached != nil && IsAtLeast(cached.GetResourceVersion(), f.floor)
	}
}

// IsAtLeast reports whether a resourceVersion is known to be no older than another of the same object.
func IsAtLeast(version, floor string) bool {
	a, errA := strconv.ParseUint(version, 10, 64)
	b, errB := strconv.ParseUint(floor, 10, 64)
	if errA != nil || errB != nil { // an aggregated server's versions need not be numbers
		return version == floor
	}
	return a >= b
}

// endRead notes what the server holds. Before is the state at the start of the read.
// If a write of ours overlapped the read, the read settles nothing.
func (f *freshness) endRead(before freshness, stored client.Object, now time.Time) {
	if before.open == 0 && before.begun == f.begun {
		f.floor = stored.GetResourceVersion()
		f.inDoubt = f.inDoubt && now.Unix() < f.doubtUntil
	}
}

func (f *freshness) beginWrite() { f.begun, f.open = f.begun+1, f.open+1 }

// endWrite notes the outcome of a write. Before is the state at its start, and stored is nil after a delete.
func (f *freshness) endWrite(before freshness, stored client.Object, err error, now time.Time) {
	alone := before.open == 0 && f.begun == before.begun+1
	switch {
	case err == nil && stored != nil && alone:
		// Every patch names the version that it is for, so no earlier one can land after this.
		*f = freshness{floor: stored.GetResourceVersion(), begun: f.begun}
	case err == nil || wasAnswered(err): // replies that crossed do not say which write came last
		f.inDoubt = true
	default:
		f.inDoubt, f.doubtUntil = true, now.Add(longestRequest).Unix()
	}
}

// wasAnswered reports whether the server has finished with a write that failed, so that it cannot land later.
func wasAnswered(err error) bool {
	return errors.As(err, new(apierrors.APIStatus)) && !apierrors.IsTimeout(err) && !apierrors.IsServerTimeout(err)
}

// Trusts reports whether a cached object, or nil for none, shows all our writes.
func (h *Handle) Trusts(cached client.Object) bool {
	if cached != nil && cached.GetDeletionTimestamp() == nil && h.store.HasDeleted(cached) {
		return false
	}
	return h.store.freshness.Get(h.Name).trusts(cached)
}

// MayStillWrite reports whether a write of ours to an object has had no answer, and may land yet.
func (s *Store) MayStillWrite(kind kinds.Kind, key client.ObjectKey) bool {
	f := s.freshness.Get(Name{kind.WithVersion(""), key})
	return f.open > 0 || s.now().Unix() < f.doubtUntil
}

// HasDeleted reports whether the server has accepted a delete of ours for this very object.
func (s *Store) HasDeleted(obj client.Object) bool {
	_, deleted := s.deleted.Get(obj.GetUID())
	return deleted
}
