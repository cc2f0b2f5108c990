package compare

import (
	"reflect"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/merge"
)

// eventFields are the fields that no write sends, but whose changes a watch predicate must still see.
var eventFields = [][]string{
	{"status"},
	{"metadata", "generation"},
	{"metadata", "deletionTimestamp"},
	{"metadata", "deletionGracePeriodSeconds"},
}

// Event is for a watch predicate that passes the old version of an object as live and the new one as desired. The merge
// would hide some of their differences, such as a new status, because no write would send them. Event returns an
// outcome that has those too. It returns nil if there are none, or if desired is no stored version of live.
// The arguments are the objects that o compared.
func (o *Outcome) Event(live, desired runtime.Object) (*Outcome, error) {
	if !isStoredVersion(o.Live.Get("metadata"), o.Desired.Get("metadata")) {
		return nil, nil
	}
	before, after, err := o.views()
	if err != nil {
		return nil, err
	}
	from, to := o.Live, o.Merged
	// If nothing shows a write, desired may be a copy of live with a freshly built spec. That lacks the defaults,
	// and may lack a status, although nothing has changed. Only after a write does every difference count.
	written := wasWrittenSince(live, desired)
	if written {
		to = o.laterVersion(before, after)
	}
	for _, path := range eventFields {
		was, is := before.Filtered.At(path...), after.Filtered.At(path...)
		counts := written || after.Full.At(path...).Any(isScalar)
		if counts && !was.Equal(is) {
			from, to = with(from, was, path...), with(to, is, path...)
		}
	}
	if from == o.Live && to.Equal(o.Merged) {
		return nil, nil
	}
	event := *o
	event.unfoldedLive, event.Live, event.Merged = from, from, to
	if to.Equal(from) {
		event.Merged = from
	}
	return &event, nil
}

func isScalar(n node) bool { return n.Kind() != jsondoc.Null && !n.IsContainer() }

// isStoredVersion reports whether the metadata b is of the same stored object as a, and not of an earlier version.
func isStoredVersion(a, b node) bool {
	same := func(key string) bool { return a.Get(key).Equal(b.Get(key)) }
	if a.Get("uid").IsBlank() || !same("uid") || !same("creationTimestamp") {
		return false
	}
	x, y := a.Get("resourceVersion"), b.Get("resourceVersion")
	return x.IsBlank() || x.Equal(y) || isLater(y.Text(), x.Text())
}

// isLater orders two resourceVersions. It is false unless both are numbers.
func isLater(a, b string) bool {
	x, errA := strconv.ParseUint(a, 10, 64)
	y, errB := strconv.ParseUint(b, 10, 64)
	return errA == nil && errB == nil && x > y
}

// wasWrittenSince reports whether the server wrote the object between two versions. It goes by the
// fields that only the server sets.
func wasWrittenSince(before, after runtime.Object) bool {
	a, hasA := before.(metav1.Object)
	b, hasB := after.(metav1.Object)
	if !hasA || !hasB {
		return false
	}
	if b.GetGeneration() > a.GetGeneration() || isLater(b.GetResourceVersion(), a.GetResourceVersion()) {
		return true
	}
	// A cache may strip managedFields, and a caller may clear them in a copy.
	was, is := a.GetManagedFields(), b.GetManagedFields()
	return len(was) > 0 && len(is) > 0 && !reflect.DeepEqual(was, is)
}

// laterVersion returns after, with before's value wherever a filter hides the difference, and for versionNoise.
func (o *Outcome) laterVersion(before, after merge.View) node {
	w := o.arena.Writer()
	o.rules().Mask(w, after, before)
	later := o.arena.Index(w.Buf)
	for _, path := range versionNoise {
		later = with(later, before.Full.At(path.Keys()...), path.Keys()...)
	}
	return later
}

// with returns object with value at path, or with nothing there if value is missing.
func with(object, value node, path ...string) node {
	if object.At(path...).Equal(value) {
		return object
	}
	return jsondoc.With(object, value.Raw(), path...)
}
