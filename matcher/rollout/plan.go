package rollout

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/canonical"
	"github.com/objectmatcher/objectmatcher/internal/diff"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// Verb says what an Action does.
type Verb string

// The values of Verb.
const (
	// Scale lowers spec.replicas. Scaling to 0 also drops the deadline.
	Scale Verb = "scale"
	// SetDeadline annotates an old set with the time until which it keeps running.
	SetDeadline Verb = "set-deadline"
	// ClearDeadline removes that annotation from a set that no longer waits to stop.
	ClearDeadline Verb = "clear-deadline"
	// Delete removes a stopped set that is past the history limit.
	Delete Verb = "delete"
)

// Plan is the answer of PlanScaleDown.
type Plan struct {
	// Actions has at most one entry for each set. Their order carries no meaning.
	Actions []Action
	// RequeueAt is the earliest deadline that is still to pass, or the zero time.
	RequeueAt time.Time

	// DecidesAbortedSize says that the update is aborted, and that only Actions may shrink its set.
	// While it is false, the controller sizes the current set by its own rules. That includes an
	// aborted set that the active Service still selects, and one whose AbortScaleDownDelay is 0.
	// A canary without routing has no abort delay, so the plan always decides for its aborted set.
	DecidesAbortedSize bool
	// AbortedPodsNeeded is how many pods the aborted set needs for the traffic that Status records for it.
	// That is its share by weight, or all replicas while the active Service selects it.
	// A plan never scales up, so the controller must grow the set if it has fewer. It is 0 without an abort.
	AbortedPodsNeeded int32
}

// Action is one write to one ReplicaSet.
type Action struct {
	// ReplicaSet is one of the sets passed in.
	ReplicaSet *appsv1.ReplicaSet
	Verb       Verb
	Replicas   int32     // for Scale
	Deadline   time.Time // for SetDeadline
	Reason     string

	deadlineKey string
}

// Patch returns a JSON merge patch that carries the action out. It holds the set's UID and
// resourceVersion, so the server refuses it if the set has changed. For Delete it changes
// nothing: delete the set, with those two as preconditions. It is nil without a ReplicaSet.
func (a Action) Patch() []byte {
	if a.ReplicaSet == nil {
		return nil
	}
	// Only the parts that an action touches are compared, and the first side lacks the two preconditions.
	before := appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Annotations: a.ReplicaSet.Annotations},
		Spec:       appsv1.ReplicaSetSpec{Replicas: a.ReplicaSet.Spec.Replicas},
	}
	set := a.ReplicaSet
	a.ReplicaSet = &before
	after := a.Updated()
	after.UID, after.ResourceVersion = set.UID, set.ResourceVersion
	text := func(set *appsv1.ReplicaSet) jsondoc.Node {
		object, _ := canonical.Marshal(set) // strings and a number always have a JSON form
		// With the map there on both sides, the patch names the one annotation and not all.
		if len(set.Annotations) == 0 {
			return jsondoc.With(jsondoc.MustParse(object), jsondoc.EmptyObject.Raw(), "metadata", "annotations")
		}
		return jsondoc.MustParse(object)
	}
	return diff.MergePatch(text(&before), text(after))
}

// Updated returns a copy of the set with the action carried out. For Delete the copy is
// unchanged. Prefer Patch for writing: an Update drops the template fields that your Go types lack.
func (a Action) Updated() *appsv1.ReplicaSet {
	set := a.ReplicaSet.DeepCopy()
	if set == nil {
		return nil
	}
	key := Keys{ScaleDownDeadline: a.deadlineKey}.WithDefaults().ScaleDownDeadline
	if a.Verb == Scale {
		set.Spec.Replicas = &a.Replicas
	}
	if a.Verb == SetDeadline {
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, key, a.Deadline.UTC().Format(time.RFC3339))
	}
	if stops := a.Verb == Scale && a.Replicas == 0; stops || a.Verb == ClearDeadline {
		delete(set.Annotations, key)
	}
	return set
}
