package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
)

const (
	argoAPIVersion = podtemplate.ArgoGroup + "/v1alpha1"
	argoKind       = "Rollout"
)

// UnknownFieldsError reports fields of a pod template that the linked k8s.io/api
// lacks. A change to such a field would go unseen, and a new set would be built without it.
type UnknownFieldsError struct {
	// Paths start at the template, as in "spec.resources".
	Paths []string
}

// Error names the fields.
func (e *UnknownFieldsError) Error() string {
	return "the pod template has fields that the linked k8s.io/api lacks: " + strings.Join(e.Paths, ", ") +
		"; upgrade it, or correct the names"
}

// FromArgo reads an argoproj.io Rollout. Workload is the object that its
// workloadRef names, and may be nil if it has none.
//
// A missing template or workload is an error, and so is another API group's Rollout.
// Two errors come with a Rollout:
//
//   - An *UnknownFieldsError, for template fields that the linked k8s.io/api lacks. The Rollout is
//     a partial view, unless you fill in its Raw.
//   - An invalid strategy, if that is the only fault. FindNewReplicaSet works on the Rollout, and
//     NewReplicaSet and PlanScaleDown return the error again.
func FromArgo(rollout, workload *unstructured.Unstructured) (*Rollout, error) {
	if rollout == nil {
		return nil, errors.New("FromArgo: the rollout is nil")
	}
	arena := jsondoc.NewArena()
	defer arena.Release()
	r := identify(rollout, rollout.GetAPIVersion(), rollout.GetKind())
	source, ref, err := r.readArgo(arena, rollout)
	if err == nil && ref != nil {
		source, err = r.readWorkload(arena, ref, workload)
	}
	if err != nil {
		return nil, r.errorf("%w", err)
	}
	var unknown []podtemplate.Unknown
	if template := podtemplate.In(source); template.Exists() {
		r.Template, unknown, err = podtemplate.Decode(template)
		if err != nil {
			return nil, r.errorf("template: %w", err)
		}
	}
	if err := r.checkTemplate(); err != nil {
		return nil, err
	}
	err = r.checkStrategyWasRead()
	switch {
	case len(unknown) == 0:
		return r, err
	case err != nil:
		return nil, err // a caller who goes on after this error would not know that the view is partial
	default:
		return r, r.errorf("%w", &UnknownFieldsError{podtemplate.Paths(unknown)})
	}
}

// FromTypedArgo reads a Rollout of Argo Rollouts' own Go type, or of one with the same JSON. Its kind may
// be cleared, as clients do. Give it the template and selector of the spec once any workloadRef is resolved:
//
//	r, err := rollout.FromTypedArgo(ro, &ro.Spec.Template, ro.Spec.Selector)
//
// They come apart because that type leaves resolved ones out of its JSON. Both are copied.
//
// It fails only for nil, another kind, or JSON of another shape, so a controller can look for its set before it
// validates. An invalid strategy or an empty template is an error of NewReplicaSet and PlanScaleDown.
func FromTypedArgo(rollout metav1.Object, template *corev1.PodTemplateSpec, selector *metav1.LabelSelector) (*Rollout, error) {
	if gotype.IsNil(rollout) || template == nil {
		return nil, errors.New("FromTypedArgo: the rollout or its template is nil")
	}
	arena := jsondoc.NewArena()
	defer arena.Release()
	var apiVersion, kind string
	if typed, ok := rollout.(interface{ GetObjectKind() schema.ObjectKind }); ok {
		apiVersion, kind = typed.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	}
	r := identify(rollout, cmp.Or(apiVersion, argoAPIVersion), cmp.Or(kind, argoKind))
	if _, _, err := r.readArgo(arena, rollout); err != nil {
		return nil, r.errorf("%w", err)
	}
	r.Template, r.Selector = template.DeepCopy(), selector.DeepCopy()
	return r, nil
}

func identify(owner metav1.Object, apiVersion, kind string) *Rollout {
	return &Rollout{
		APIVersion: apiVersion, Kind: kind, Namespace: owner.GetNamespace(), Name: owner.GetName(), UID: owner.GetUID(),
		Deleting: owner.GetDeletionTimestamp() != nil,
	}
}

// readArgo fills in all but the template. It returns the rollout's JSON, and its workloadRef if it has one.
func (r *Rollout) readArgo(arena *jsondoc.Arena, rollout metav1.Object) (object jsondoc.Node, ref *argoWorkloadRef, err error) {
	if r.Kind != argoKind {
		return object, nil, fmt.Errorf("its kind is %q, not %s", r.Kind, argoKind)
	}
	if r.APIVersion != "" && !strings.HasPrefix(r.APIVersion, podtemplate.ArgoGroup+"/") {
		return object, nil, fmt.Errorf("its apiVersion is %s, which is not of %s", r.APIVersion, podtemplate.ArgoGroup)
	}
	object, err = encode.Parse(arena, rollout, encode.Canonical)
	if err != nil {
		return object, nil, err
	}
	var argo argoRollout
	if err := utiljson.Unmarshal(object.Raw(), &argo); err != nil {
		return object, nil, err
	}
	argo.fill(r)
	return object, argo.Spec.WorkloadRef, nil
}

// readWorkload returns the JSON of the workload that ref names, and gives r its selector if r has none.
func (r *Rollout) readWorkload(arena *jsondoc.Arena, ref *argoWorkloadRef, workload *unstructured.Unstructured) (object jsondoc.Node, err error) {
	if workload == nil || workload.GetKind() != ref.Kind || workload.GetName() != ref.Name ||
		cmp.Or(workload.GetNamespace(), r.Namespace) != r.Namespace {
		return object, fmt.Errorf("the %s %s that spec.workloadRef names is missing", ref.Kind, ref.Name)
	}
	object, err = encode.Parse(arena, workload, encode.Canonical)
	if err != nil {
		return object, fmt.Errorf("workload: %w", err)
	}
	if selector := object.At("spec", "selector"); r.Selector == nil && selector.Exists() {
		r.Selector = new(metav1.LabelSelector)
		if err := utiljson.Unmarshal(selector.Raw(), r.Selector); err != nil {
			return object, fmt.Errorf("workload's selector: %w", err)
		}
	}
	return object, nil
}
