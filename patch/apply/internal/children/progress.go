package children

import (
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/printable"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// Progress is what one pass over an owner's children has found. It says what may be pruned, and what to report.
type Progress struct {
	// Complete is true if the operator has named all that it wants. Early are the kinds for which that holds anyway.
	Complete bool
	Early    []kinds.Kind
	// Erred is true after any error, and BadInput after one in the operator's own arguments.
	Erred, BadInput bool
	// OwnerIsStale is true if the owner was not as the server holds it.
	OwnerIsStale bool
	// IsPreview is true for a pass that stores nothing, and HasWritten if it has made or would make a write.
	IsPreview, HasWritten bool
	// OperatorWaits is true if the operator's own code has said that it waits for something.
	OperatorWaits bool
	// InDoubt is true after NoteInDoubt. No watch fires when that doubt ends.
	InDoubt bool
	// FarChildrenGo is true if the owner is being deleted, and takes its far children with it.
	FarChildrenGo bool

	named       map[Ref]bool
	withOptions []withOptions
	// lingeringUsers is filled by the first call of lingeringUserOf.
	lingeringUsers map[Ref]Ref
	sparers        []sparer
	hasFailedChild bool
	// These hold the items of the Ready message.
	waits, unready, onHold, going, superseded []string
}

// Name notes a child that the owner wants, and reports whether this is the first time.
func (p *Progress) Name(child Ref) (first bool) {
	if p.named == nil {
		p.named = map[Ref]bool{}
	}
	first = !p.named[child]
	p.named[child] = true
	return first
}

// IsNamed reports whether the owner wants a child. One whose scope was not known is wanted in any namespace.
func (p *Progress) IsNamed(child Ref) bool {
	return p.named[child] || p.named[Ref{Kind: child.Kind, Name: child.Name}]
}

func describe(child Ref) string {
	return child.Kind.Kind + " " + path.Join(child.Namespace, child.Name)
}

// Note takes the health of a named child, and reports whether that is ready.
func (p *Progress) Note(child Ref, health Health) (ready bool) {
	switch {
	case health.Reason == "":
		return true
	case health.OnHold:
		p.onHold = append(p.onHold, describe(child)+" ("+health.Reason+")")
	default:
		p.unready = append(p.unready, describe(child)+" ("+health.Reason+")")
		p.hasFailedChild = p.hasFailedChild || health.Failed
	}
	return false
}

// NoteWait takes the reason for which the function that names the children waits.
func (p *Progress) NoteWait(reason string) {
	p.OperatorWaits = true
	p.waits = append(p.waits, reason)
}

// NoteGoing takes a child that was not named, and is being deleted.
func (p *Progress) NoteGoing(child Ref) { p.going = append(p.going, describe(child)) }

// NoteInDoubt takes an unnamed far child that does not exist, but that an unanswered write may yet create.
func (p *Progress) NoteInDoubt(child Ref) {
	p.InDoubt = true
	p.superseded = append(p.superseded, describe(child)+" (a write to it has had no answer)")
}

// NoteSpared takes a leftover that cannot be pruned yet. Sake is the named child that it stays for, or zero.
func (p *Progress) NoteSpared(child, sake Ref) {
	text := describe(child)
	if sake != (Ref{}) {
		text += " (for the sake of " + describe(sake) + ")"
	}
	if p.Complete { // otherwise it may just not have had its turn
		p.superseded = append(p.superseded, text)
	}
}

// MayLookForLeftovers reports whether it is safe to look for children to prune. After bad input, or for
// a stale owner, the named children say nothing about what the owner wants.
func (p *Progress) MayLookForLeftovers() bool { return !p.BadInput && !p.OwnerIsStale }

// isWhole reports whether the operator has named all that it wants, and nothing has gone wrong.
func (p *Progress) isWhole() bool { return p.Complete && !p.Erred && !p.OperatorWaits }

func (p *Progress) isReady() bool {
	return p.MayLookForLeftovers() && p.isWhole() && len(p.unready) == 0
}

// Condition returns the Ready condition of an owner, which may be nil.
func (p *Progress) Condition(owner metav1.Object) metav1.Condition {
	c := metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse}
	if owner != nil {
		c.ObservedGeneration = owner.GetGeneration()
	}
	switch {
	case owner != nil && owner.GetDeletionTimestamp() != nil:
		c.Reason, c.Message = "Deleting", "The owner is being deleted."
	case p.Erred:
		c.Reason, c.Message = "Failed", "There was an error; see the events and the operator's log."
	case p.hasFailedChild:
		c.Reason, c.Message = "Failed", "A child has failed."
	case p.IsPreview && p.HasWritten:
		c.Reason, c.Message = "Preview", "A real pass would write."
	case p.IsPreview && !p.OwnerIsStale:
		c.Status, c.Reason, c.Message = metav1.ConditionTrue, "Ready", "A real pass would write nothing."
	case p.isReady() && len(p.onHold) > 0:
		c.Status, c.Reason, c.Message = metav1.ConditionTrue, "Ready", "All children are ready or on hold."
	case p.isReady():
		c.Status, c.Reason, c.Message = metav1.ConditionTrue, "Ready", "All children are ready."
	default:
		c.Reason, c.Message = "Progressing", "Work is under way."
	}
	c.Message += sentence("Waiting", p.waits) + sentence("Not ready", p.unready) + sentence("On hold", p.onHold) +
		sentence("Being deleted", p.going) + sentence("Waiting to be pruned", p.superseded)
	const longest = 1024
	c.Message = printable.Line(c.Message, longest)
	return c
}

// sentence sorts its items, since a new order would cause a write of the status, and so another pass.
func sentence(title string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	slices.Sort(items)
	return " " + title + ": " + strings.Join(slices.Compact(slices.Clone(items)), ", ") + "."
}
