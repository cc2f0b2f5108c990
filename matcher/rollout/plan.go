package rollout

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Verb says what an Action does.
type Verb string

// The values of Verb.
const (
	// Scale lowers spec.replicas. Scaling to 0 also drops the deadline.
	Scale         Verb = "scale"
	SetDeadline   Verb = "set-deadline"
	ClearDeadline Verb = "clear-deadline"
	Delete        Verb = "delete"
)

// Plan is the answer of PlanScaleDown.
type Plan struct {
	// Actions has at most one entry for each set. Their order carries no meaning.
	Actions []Action
	// RequeueAt is the earliest deadline that is still to pass, or the zero time.
	RequeueAt time.Time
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

// Updated returns a copy of the set with the action carried out, ready for Update.
// For Delete the copy is unchanged.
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
	if a.Verb == ClearDeadline || a.Verb == Scale && a.Replicas == 0 {
		delete(set.Annotations, key)
	}
	return set
}
