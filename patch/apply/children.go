package apply

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/children"
)

// Children manages all the children of an owner: it writes them, marks them as the owner's, works out whether they
// are ready, and deletes those that are no longer wanted once that is safe. It is safe for concurrent use.
type Children struct {
	Applier *Applier
	// Domain, such as "sites.example.com", begins the keys of the label, the annotations and the finalizer.
	// Two controllers of one owner need two. It is stored in the cluster, so it may never change.
	Domain string
	// Kinds has an empty object, such as &corev1.Service{}, for every kind that the operator can create.
	// Leave a kind here after the operator has stopped creating it, or those objects are left behind.
	// Claims, volumes, Namespaces and CRDs may be left out, since they are never deleted.
	Kinds []client.Object
	// Adopt, if set, says whether to take an existing object that has no controller and
	// is not annotated as anyone's child. Otherwise that is ErrOwned. It must change neither argument.
	Adopt func(owner, live client.Object) bool
	// Health, if set, has the last word on whether a stored child is ready. It gets the library's verdict, in the form
	// of Result.NotReady, and must not change live. It returns that verdict, nil, Waiting, or any other error
	// for a child that has failed. The text of that error goes into the Ready message.
	Health func(live client.Object, verdict error) error
	// GrowClaims makes the claims of each named StatefulSet follow the templates that are stored, as Applier.GrowClaims
	// does. It is off by default, since it needs rights on claims, and a volume that has grown cannot shrink.
	GrowClaims bool
}

// Report is the outcome of a pass.
type Report struct {
	// Ready is for meta.SetStatusCondition. Its reason is Ready, Progressing, Failed, Deleting or Preview. Its message
	// names the children that are waited for. It holds no error's text but that of Children.Health,
	// so it stays the same while the cause does.
	Ready metav1.Condition
	// RequeueAfter is ten seconds while Ready is false and there is no error, and otherwise 0.
	RequeueAfter time.Duration
	// Results has the Result of each call, in order, with those of the claims that it changed after it.
	// Then come the children that were not named and were pruned, or patched to keep them, the near ones first.
	Results []Result
}

// Reconcile runs one pass for an owner, as it was read from the cluster. Name passes each child that the
// owner wants to Pass.Apply or Pass.Recreate, and returns true if it has named them all.
//
// The other children are deleted only if name returned true, there was no error, and every named child is ready.
// RBAC objects do not wait for readiness. Claims, volumes, Namespaces, CRDs, a Secret applied with patch.SetOnce
// or FromLive, and an object annotated objectmatcher/keep: "true" are never pruned.
//
// A child that cannot have an owner reference, such as a ClusterRole, is far. The owner lists its far children in an
// annotation, and gets a finalizer and a witness: an empty ControllerRevision that shows how the owner was deleted.
// Reconcile patches the owner for that, and updates the annotations, finalizers and resourceVersion of the one that
// you passed. Call it for an owner that is being deleted too: it then deletes the far children and removes the
// finalizer, without calling name.
//
// On an Applier with a dry-run client the pass is a preview. Report.Results then lists what would be written,
// and Report.Ready is true if that is nothing.
//
// The error joins those of all calls with that of name. The Report is valid with an error too.
func (c Children) Reconcile(
	ctx context.Context, owner client.Object, name func(*Pass) (complete bool, err error),
) (Report, error) {
	p := &Pass{config: c}
	switch err := p.begin(owner); {
	case err != nil:
		p.reject(err)
	case name == nil:
		p.reject(errors.New("the function that names the children is nil"))
	case owner.GetDeletionTimestamp() != nil:
		p.finalize(ctx)
	default:
		p.nameChildren(name)
		p.prune(ctx)
		if err := p.owner.witnessErr; err != nil { // only now, since an earlier error would stop the pruning
			p.warn(err)
		}
	}
	if p.owner != nil {
		c.Applier.reporter.endPass(p.owner)
		p.progress.IsPreview, p.progress.HasWritten = p.owner.isPreview, p.owner.hasWritten
	}
	report := Report{Ready: p.progress.Condition(orNil(owner)), Results: p.results}
	if report.Ready.Status != metav1.ConditionTrue && len(p.problems) == 0 {
		report.RequeueAfter = 10 * time.Second // some of what is waited for cannot be watched
	}
	return report, errors.Join(p.problems...)
}

// Owner returns the request for a child's owner, or none. Unlike Owns, it also
// serves the children that have no owner reference:
//
//	Watches(&rbacv1.ClusterRole{}, handler.EnqueueRequestsFromMapFunc(children.Owner))
func (c Children) Owner(_ context.Context, child client.Object) []reconcile.Request {
	if gotype.IsNil(child) {
		return nil
	}
	owner, ok := children.ParseRef(child.GetAnnotations()[children.ChildKey(c.Domain)])
	if !ok {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: owner.Namespace, Name: owner.Name}}}
}
