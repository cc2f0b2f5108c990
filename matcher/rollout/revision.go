package rollout

import (
	"math"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// SyncRevision returns a copy of the current set with a revision above those of
// r's other sets, and whether that is a change. The set's former revision joins
// its history. A revision that is no number counts as 0.
func SyncRevision(r *Rollout, current *appsv1.ReplicaSet, sets []*appsv1.ReplicaSet) (*appsv1.ReplicaSet, bool) {
	if current == nil {
		return nil, false
	}
	keys, highest := r.keys(), int64(0)
	for _, set := range r.owned(sets) {
		if n, _ := keys.revision(set); set.Name != current.Name {
			highest = max(highest, n)
		}
	}
	synced := current.DeepCopy()
	former, numbered := keys.revision(current)
	if former > highest {
		return synced, false
	}
	metav1.SetMetaDataAnnotation(&synced.ObjectMeta, keys.Revision, strconv.FormatInt(highest+1, 10))
	if numbered {
		history := strings.TrimPrefix(current.Annotations[keys.RevisionHistory]+","+strconv.FormatInt(former, 10), ",")
		for len(history) > longestHistory {
			_, history, _ = strings.Cut(history, ",")
		}
		synced.Annotations[keys.RevisionHistory] = history
	}
	return synced, true
}
