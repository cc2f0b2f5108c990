package apply

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// Action says what a call did to an object.
type Action string

// The values of Action.
const (
	// Created means that there was no such object.
	Created Action = "created"
	// Patched means that the object, or only its last-applied annotation, was changed in place.
	Patched Action = "patched"
	// Unchanged means that the object is as it was.
	Unchanged Action = "unchanged"
	// Recreated means that the object replaces one that Recreate deleted, in this call or an earlier one.
	Recreated Action = "recreated"
	// Pruned means that a pass deleted a child that was no longer named.
	Pruned Action = "pruned"
)

// Result is the outcome of Apply. Printed, logged or as JSON, it shows only
// the name of Object, and none of a Secret's values.
type Result struct {
	// Ref names the object, also where a call of a pass has stored nothing and Object is nil.
	Ref    corev1.ObjectReference
	Action Action
	// Object is the object as stored, in desired's Go type.
	// The caller may change it, unless the cache has UnsafeDisableDeepCopy.
	Object client.Object
	// Before is the object that was patched or replaced, also by a Recreate that an earlier call began.
	// Otherwise it is nil.
	Before client.Object
	// Changes are the reasons for a patch. It is empty for a patch that only
	// refreshed the last-applied annotation.
	Changes []patch.Change
	// Overridden is what the server would not store as sent: Old is what it holds, and New what
	// is desired. A removal that the server undid is listed only by the call that sent it.
	Overridden []patch.Change
	// Contested lists the fields that this call had to repair for the third time, or more, within ten
	// minutes, and those whose desired value keeps changing.
	Contested []Contest
	// Terminating is true if the object is being deleted. It will be gone however it is patched.
	Terminating bool
	// RestartsPods is true if the write makes a workload's controller replace running pods. To know
	// that beforehand, ask an Applier on a dry-run client.
	RestartsPods bool
	// NotReady is set only in a pass. It is nil for a child that is ready, matches
	// ErrPending for one that is waited for or on hold, and is otherwise the failure.
	NotReady error
}

// referenceTo returns the reference to the object of a name. Stored is nil if there is none.
func referenceTo(name store.Name, stored client.Object) corev1.ObjectReference {
	ref := corev1.ObjectReference{Namespace: name.Key.Namespace, Name: name.Key.Name}
	ref.SetGroupVersionKind(name.Kind)
	if stored != nil { // whose namespace a client may have filled in, or the server dropped
		ref.Namespace, ref.UID = stored.GetNamespace(), stored.GetUID()
	}
	return ref
}

// followedBy returns the outcome of two steps on one object.
func (r Result) followedBy(next Result) Result {
	if next.Action == Unchanged || (next.Action == Patched && r.Action != Unchanged) {
		next.Action = r.Action
	}
	if r.Action != Unchanged {
		next.Before = r.Before
	}
	next.Changes = append(r.Changes, next.Changes...)
	next.RestartsPods = r.RestartsPods || next.RestartsPods
	return next
}

// Contest is a field that someone else keeps changing back. No merge can end that: one of
// the two writers has to give the field up, as by passing Path to patch.IgnorePaths.
// If Unsettled is true, it is the caller's own desired object that keeps changing.
type Contest struct {
	// Path is in the syntax of patch.IgnorePaths.
	Path string
	// Manager is the other writer, where managedFields name one.
	Manager string
	// Writes counts our repairs of this field for one desired value, or if Unsettled, the calls in a row that wrote it.
	Writes int
	// Unsettled is true if five calls in a row, or more, have each written another value. Desired may hold
	// a list made from a Go map or a salted hash, or two owners may want the same object.
	Unsettled bool `json:",omitempty"`
}

// String describes the contest on one line.
func (c Contest) String() string {
	if c.Unsettled {
		return fmt.Sprintf("%s: written by %d calls in a row, since desired itself keeps changing", c.Path, c.Writes)
	}
	return fmt.Sprintf("%s: repaired %d times against %s", c.Path, c.Writes, cmp.Or(c.Manager, "an unknown writer"))
}
