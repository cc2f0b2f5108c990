package children

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// A child may count as ready and yet not have taken over from the children that it replaces, as a load balancer
// without an address has not. Such a child spares some of those that were not named, even though the owner is Ready.

// Spares says which children that is.
type Spares uint8

// The values of Spares. Its zero value spares none.
const (
	// All is every child.
	All Spares = iota + 1
	// OlderServing is the serving children that are clearly older. One of the same age is no predecessor.
	OlderServing
	// Addressed is the children that have an address.
	Addressed
	// UsedByPods is ConfigMaps, Secrets and ServiceAccounts.
	UsedByPods
)

// sparer is a named child for whose sake others stay.
type sparer struct {
	ref     Ref
	created time.Time
	spares  Spares
}

// NoteSparer takes a named child and what its health says that it spares.
func (p *Progress) NoteSparer(child Ref, stored metav1.Object, spares Spares) {
	if spares != 0 {
		p.sparers = append(p.sparers, sparer{child, stored.GetCreationTimestamp().Time, spares})
	}
}

// NoteLeftover takes a child that was not named. Call it for all of them before any is deleted. If one that serves is
// spared, all are, since it may need the others, as a load balancer needs the Deployment behind it.
func (p *Progress) NoteLeftover(child Ref, live metav1.Object) {
	if len(p.sparers) == 0 || p.skipsWaiting(child.Kind) {
		return
	}
	if live.GetDeletionTimestamp() != nil || kinds.IsAnnotatedKeep(live) {
		return
	}
	_, showsNoStatus := live.(*metav1.PartialObjectMetadata) // and so may be serving
	read(live, func(object jsondoc.Node) {
		for i, s := range p.sparers {
			isOlder := s.created.Sub(live.GetCreationTimestamp().Time) > firstStatus
			asOlderServing := s.spares == OlderServing && isOlder && (isServing(object) || showsNoStatus)
			asAddressed := s.spares == Addressed && (hasAddress(object) || showsNoStatus)
			if asOlderServing || asAddressed {
				p.sparers[i].spares = All
			}
		}
	})
}

// NoteUnseenLeftovers says that some children could not be read. Any of them may be serving.
func (p *Progress) NoteUnseenLeftovers() {
	for i := range p.sparers {
		p.sparers[i].spares = All
	}
}

// SparedFor returns the named child for whose sake one that was not named stays, if there is one.
func (p *Progress) SparedFor(child Ref) (sake Ref, isSpared bool) {
	if p.skipsWaiting(child.Kind) {
		return Ref{}, false
	}
	for _, s := range p.sparers {
		if s.spares == All || (s.spares == UsedByPods && kinds.Of(child.Kind).UsedByPods) {
			return s.ref, true
		}
	}
	return p.lingeringUserOf(child)
}

// skipsWaiting reports whether a kind is pruned whatever the health of the named children. A broken workload must not
// hold up the revoking of a right.
func (p *Progress) skipsWaiting(kind kinds.Kind) bool {
	return kinds.Of(kind).GrantsAccess || slices.Contains(p.Early, kind)
}
