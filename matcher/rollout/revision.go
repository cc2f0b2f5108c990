package rollout

import (
	"math"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/matcher/internal/history"
)

// longestHistory keeps a set that is reused for years within the annotation limit.
const longestHistory = 2000

// revision returns a set's revision, or 0 and false if it has none that is a number.
func (k Keys) revision(set *appsv1.ReplicaSet) (int64, bool) {
	n, err := strconv.ParseInt(set.Annotations[k.Revision], 10, 64)
	if err != nil || n < 0 || n == math.MaxInt64 {
		return 0, false
	}
	return n, true
}

// number is revision for sorting.
func (k Keys) number(set *appsv1.ReplicaSet) int64 {
	n, _ := k.revision(set)
	return n
}

// SyncRevision returns a copy of the current set with a revision above those of
// r's other sets, and whether that is a change. The set's former revision joins
// its history. A revision that is no number counts as 0.
func SyncRevision(r *Rollout, current *appsv1.ReplicaSet, sets []*appsv1.ReplicaSet) (*appsv1.ReplicaSet, bool) {
	if current == nil {
		return nil, false
	}
	keys, synced := r.keys(), current.DeepCopy()
	next := history.Next(r.owned(sets), keys.number, current.Name)
	former, numbered := keys.revision(current)
	if former >= next {
		return synced, false
	}
	metav1.SetMetaDataAnnotation(&synced.ObjectMeta, keys.Revision, strconv.FormatInt(next, 10))
	if numbered {
		past := strings.TrimPrefix(current.Annotations[keys.RevisionHistory]+","+strconv.FormatInt(former, 10), ",")
		for len(past) > longestHistory {
			_, past, _ = strings.Cut(past, ",")
		}
		synced.Annotations[keys.RevisionHistory] = past
	}
	return synced, true
}
