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

// SyncRevision returns a copy of the current set with its annotations up to date, and
// whether that is a change to write. It changes no spec and no label.
//
// The set gets a revision above those of r's other sets, unless it has one. Its former revision
// then joins its history. A revision that is no number counts as 0.
//
// If another controller built the set and its label is a known hash of r's template, it also gets the
// template's digest and a record of it, as from NewReplicaSet. A Deployment's set never does.
func SyncRevision(r *Rollout, current *appsv1.ReplicaSet, sets []*appsv1.ReplicaSet) (*appsv1.ReplicaSet, bool) {
	if current == nil {
		return nil, false
	}
	synced := current.DeepCopy()
	renumbered := r.renumber(synced, sets)
	stamped := r.stampAdopted(synced)
	return synced, renumbered || stamped
}

// renumber gives set a revision above those of r's other sets, and reports whether it needed one.
func (r *Rollout) renumber(set *appsv1.ReplicaSet, sets []*appsv1.ReplicaSet) bool {
	keys := r.keys()
	next := history.Next(r.owned(sets), keys.number, set.Name)
	former, numbered := keys.revision(set)
	if former >= next {
		return false
	}
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, keys.Revision, strconv.FormatInt(next, 10))
	if numbered {
		past := strings.TrimPrefix(set.Annotations[keys.RevisionHistory]+","+strconv.FormatInt(former, 10), ",")
		for len(past) > longestHistory {
			_, past, _ = strings.Cut(past, ",")
		}
		set.Annotations[keys.RevisionHistory] = past
	}
	return true
}
