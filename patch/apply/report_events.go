package apply

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/printable"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// The actions that are counted and are in no Result.
const (
	pending Action = "pending"
	failed  Action = "error"
)

// reporter turns what calls did into metrics and events. Its recorder and counters may be nil.
type reporter struct {
	store    *store.Store
	recorder record.EventRecorder
	counters *counters
}

// subject is the object that a report is about.
type subject struct {
	handle *store.Handle
	object client.Object
	// owner is the owner of the pass, if there is one, and set is the StatefulSet of a claim.
	owner *owner
	set   *appsv1.StatefulSet
}

// report takes what a call did, what went wrong, or both.
func (r reporter) report(s subject, result Result, err error) {
	if s.owner != nil && result.Object != nil && result.Action != Unchanged {
		s.owner.noteWrite(s.handle)
	}
	if s.handle.DryRun { // which did nothing
		return
	}
	if r.counters != nil {
		r.counters.count(s.handle.Name.Kind.Kind, result, err)
	}
	if r.recorder == nil {
		return
	}
	if result.Object != nil && result.Action != Unchanged && !s.owner.onlyMarked(result) {
		s.object = result.Object
		r.written(s, result)
	}
	if isRefusal(err) {
		r.event(s, corev1.EventTypeWarning, "Refused", refusal.WithoutValues(err))
	}
}

// written emits the events of a write. Whoever may read events need not be allowed to read the object, so they name
// paths and never values. They hold no counts either, since a text that repeats is stored as one event.
func (r reporter) written(s subject, result Result) {
	action := string(result.Action)
	reason := strings.ToUpper(action[:1]) + action[1:]
	r.event(s, corev1.EventTypeNormal, reason, fmt.Sprintf("%s %s%s", reason, s.handle.Name, why(result)))
	var contests []string
	for _, contest := range result.Contested {
		if contest.Unsettled {
			contests = append(contests, contest.Path+" is written on every call, since desired itself keeps changing")
		} else {
			writer := cmp.Or(contest.Manager, "an unknown writer")
			contests = append(contests, contest.Path+" keeps being changed back by "+writer)
		}
	}
	if contests != nil {
		r.event(s, corev1.EventTypeWarning, "Contested", s.handle.Name.String()+": "+strings.Join(contests, ", "))
	}
}

func (r reporter) claimsDiffer(s subject, differences []string) {
	if len(differences) > 0 && !s.handle.DryRun {
		list := strings.Join(differences, "; ")
		message := fmt.Sprintf("%s: %s. The claims that exist may differ from that.", s.handle.Name, list)
		r.event(s, corev1.EventTypeWarning, "ClaimsDiffer", message)
	}
}

func (r reporter) evicted(s subject, pod *corev1.Pod) {
	message := fmt.Sprintf("Evicted Pod %s: it was stuck on an old template of %s", pod.Name, s.handle.Name)
	r.event(s, corev1.EventTypeNormal, "Evicted", message)
}

func isRefusal(err error) bool {
	return errors.Is(err, ErrOwned) || errors.Is(err, errNotBound) || errors.As(err, new(apierrors.APIStatus))
}

func why(result Result) (text string) {
	switch {
	case len(result.Changes) > 0:
		text = ": " + pathsOf(result.Changes)
	case result.Action == Patched:
		text = ": its last-applied annotation was out of date"
	case result.Action == Pruned:
		text = ": it is no longer wanted"
	}
	if len(result.Overridden) > 0 {
		text += " (the server overrode " + pathsOf(result.Overridden) + ")"
	}
	return text
}

// pathsOf shortens each path, so that a long one does not crowd out the others.
func pathsOf(changes []patch.Change) string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = printable.Line(change.Path, 256)
	}
	return strings.Join(paths, ", ")
}

// event emits an event. In a pass it saves the event for endPass instead.
func (r reporter) event(s subject, severity, reason, message string) {
	e := event{severity, reason, message}
	switch {
	case r.recorder == nil:
	case s.owner != nil:
		s.owner.events = append(s.owner.events, e)
	default:
		r.emit(r.targetOf(s), e)
	}
}

type event struct{ severity, reason, message string }

func (r reporter) emit(target *corev1.ObjectReference, e event) {
	const longestMessage = 1024 // the server's limit
	r.recorder.Event(target, e.severity, e.reason, printable.Line(e.message, longestMessage))
}

// endPass emits the events of a pass: one for each reason, and then the warnings.
// client-go lets only 25 through for one owner, and one for each child would use those up.
func (r reporter) endPass(o *owner) {
	if o.isPreview {
		return
	}
	var normal, warnings []event
	for _, e := range o.events {
		same := slices.IndexFunc(normal, func(earlier event) bool { return earlier.reason == e.reason })
		switch {
		case e.severity == corev1.EventTypeWarning:
			warnings = append(warnings, e)
		case same >= 0:
			normal[same].message += "; " + e.message
		default:
			normal = append(normal, e)
		}
	}
	for _, e := range append(normal, warnings...) {
		r.emit(ptr.To(referenceTo(o.handle.Name, o.object)), e)
	}
}

// targetOf returns the object on which a person looks for a subject's events: its owner, or else the subject itself.
func (r reporter) targetOf(s subject) *corev1.ObjectReference {
	controlled := s.object
	if s.set != nil {
		controlled = s.set
	}
	ref := metav1.GetControllerOf(controlled)
	if ref == nil {
		return ptr.To(referenceTo(s.handle.Name, s.object))
	}
	target := &corev1.ObjectReference{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name, UID: ref.UID}
	namespaced, err := r.store.IsNamespaced(target.GroupVersionKind(), store.AssumeNamespaced)
	if err != nil || namespaced {
		target.Namespace = controlled.GetNamespace()
	}
	return target
}
