// Package history holds the rules that revisions follow whether they are kept in
// ReplicaSets or in ControllerRevisions: whose they are, how they are named and numbered, and which go.
package history

import (
	"cmp"
	"math"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
)

// Controls reports whether the owner with this UID is obj's controller.
func Controls(owner types.UID, obj metav1.Object) bool {
	if owner == "" || gotype.IsNil(obj) {
		return false
	}
	ref := metav1.GetControllerOfNoCopy(obj)
	return ref != nil && ref.UID == owner
}

// Name joins an owner's name and a hash. It shortens the name, never the hash, to fit.
func Name(owner, hash string) string {
	if room := validation.DNS1123SubdomainMaxLength - len("-"+hash); len(owner) > room {
		owner = strings.TrimRight(owner[:max(room, 0)], ".-")
	}
	return owner + "-" + hash
}

// ByAge orders objects from the oldest. Times are in whole seconds, so the name settles a tie.
func ByAge[T metav1.Object](a, b T) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), strings.Compare(a.GetName(), b.GetName()))
}

// SortHighestFirst orders revisions by falling number. Of two with one number the newer comes first.
func SortHighestFirst[T metav1.Object](revisions []T, number func(T) int64) {
	slices.SortFunc(revisions, func(a, b T) int { return cmp.Or(cmp.Compare(number(b), number(a)), ByAge(b, a)) })
}

// Next returns the number above those of all revisions but the one with this name.
func Next[T metav1.Object](revisions []T, number func(T) int64, except string) int64 {
	highest := int64(0)
	for _, r := range revisions {
		if r.GetName() != except {
			highest = max(highest, number(r))
		}
	}
	return min(highest, math.MaxInt64-1) + 1
}

// Beyond returns the old revisions that a limit leaves over. They must be sorted highest first. A negative limit keeps all.
func Beyond[T any](old []T, limit int) []T {
	if limit < 0 || limit >= len(old) {
		return nil
	}
	return old[limit:]
}
