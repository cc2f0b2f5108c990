package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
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
// A missing template, strategy or workload is an error, and so is another API group's Rollout. So are template fields that
// the linked k8s.io/api lacks: that error is an *UnknownFieldsError, and is the only
// one that comes with a Rollout, for callers who accept a partial view.
func FromArgo(rollout, workload *unstructured.Unstructured) (*Rollout, error) {
	if rollout == nil {
		return nil, errors.New("FromArgo: the rollout is nil")
	}
	r := &Rollout{
		APIVersion: rollout.GetAPIVersion(), Kind: rollout.GetKind(),
		Namespace: rollout.GetNamespace(), Name: rollout.GetName(), UID: rollout.GetUID(),
		Deleting: rollout.GetDeletionTimestamp() != nil,
	}
	arena := jsondoc.NewArena()
	defer arena.Release()
	unknown, err := r.readArgo(arena, rollout, workload)
	if err != nil {
		return nil, r.errorf("%w", err)
	}
	if err := r.checkTemplate(); err != nil {
		return nil, err
	}
	if len(unknown) > 0 {
		return r, r.errorf("%w", &UnknownFieldsError{podtemplate.Paths(unknown)})
	}
	return r, nil
}

func (r *Rollout) readArgo(arena *jsondoc.Arena, rollout, workload *unstructured.Unstructured) (unknown []podtemplate.Unknown, err error) {
	if r.Kind != "Rollout" {
		return nil, fmt.Errorf("its kind is %q, not Rollout", r.Kind)
	}
	if r.APIVersion != "" && !strings.HasPrefix(r.APIVersion, podtemplate.ArgoGroup+"/") {
		return nil, fmt.Errorf("its apiVersion is %s, which is not of %s", r.APIVersion, podtemplate.ArgoGroup)
	}
	object, err := encode.Parse(arena, rollout, encode.Canonical)
	if err != nil {
		return nil, err
	}
	var argo argoRollout
	if err := utiljson.Unmarshal(object.Raw(), &argo); err != nil {
		return nil, err
	}
	if err := argo.fill(r); err != nil {
		return nil, err
	}
	source := object
	if ref := argo.Spec.WorkloadRef; ref != nil {
		if workload == nil || workload.GetKind() != ref.Kind || workload.GetName() != ref.Name ||
			cmp.Or(workload.GetNamespace(), r.Namespace) != r.Namespace {
			return nil, fmt.Errorf("the %s %s that spec.workloadRef names is missing", ref.Kind, ref.Name)
		}
		if source, err = encode.Parse(arena, workload, encode.Canonical); err != nil {
			return nil, fmt.Errorf("workload: %w", err)
		}
		if selector := source.Get("spec").Get("selector"); r.Selector == nil && selector.Exists() {
			r.Selector = new(metav1.LabelSelector)
			if err := utiljson.Unmarshal(selector.Raw(), r.Selector); err != nil {
				return nil, fmt.Errorf("workload's selector: %w", err)
			}
		}
	}
	if template := podtemplate.In(source); template.Exists() {
		if r.Template, unknown, err = podtemplate.Decode(template); err != nil {
			return nil, fmt.Errorf("template: %w", err)
		}
	}
	return unknown, nil
}
