package rollout

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
	"github.com/objectmatcher/objectmatcher/matcher/internal/history"
)

// NewReplicaSet builds the set to create when FindNewReplicaSet finds none among
// sets. It has 0 replicas, the next revision, the template's digest and a record of it, the
// anti-affinity term, and NewMetadata, or StableMetadata while there is no stable set. It fails if r
// lacks a template, a selector that matches it, or its own identity, or if it was read from an
// Argo Rollout whose strategy is invalid. For a field that only r.Raw holds, the error is an *UnknownFieldsError.
func NewReplicaSet(r *Rollout, sets []*appsv1.ReplicaSet) (*appsv1.ReplicaSet, error) {
	if err := r.checkBuildable(); err != nil {
		return nil, err
	}
	d := newDesired(r)
	defer d.arena.Release()
	if d.newer.Exists() {
		unknown, _ := podtemplate.UnknownFields(d.raw) // a bad quantity only cuts the list short
		return nil, r.errorf("a typed ReplicaSet cannot hold all of Raw.Desired: %w", &UnknownFieldsError{podtemplate.Paths(unknown)})
	}
	hash := d.computedHash()
	hashLabel := map[string]string{d.keys.HashLabel: hash}

	template, selector := r.Template.DeepCopy(), r.Selector.DeepCopy()
	template.Labels, selector.MatchLabels = union(template.Labels, hashLabel), union(selector.MatchLabels, hashLabel)
	template.Spec.Affinity = GenerateReplicaSetAffinity(r, hash)
	set := &appsv1.ReplicaSet{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "ReplicaSet"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       r.Namespace,
			Name:            history.Name(r.Name, hash),
			Labels:          union(template.Labels, nil),
			OwnerReferences: []metav1.OwnerReference{r.ownerReference()},
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: new(int32), MinReadySeconds: r.MinReadySeconds, Selector: selector, Template: *template},
	}
	d.stamp(set)
	r.renumber(set, sets)

	metadata := r.Strategy.NewMetadata
	if r.Status.StableRS == "" || r.Status.StableRS == hash {
		metadata = r.Strategy.StableMetadata
	}
	set, _, err := SyncEphemeralMetadata(r, set, metadata)
	return set, err
}

func (r *Rollout) checkBuildable() error {
	if err := r.checkTemplate(); err != nil {
		return err
	}
	if err := r.checkStrategyWasRead(); err != nil {
		return err // the set would lack the strategy's metadata and affinity
	}
	if r.APIVersion == "" || r.Kind == "" || r.Name == "" || r.UID == "" {
		return r.errorf("APIVersion, Kind, Name and UID are needed for the owner reference")
	}
	selector, err := metav1.LabelSelectorAsSelector(r.Selector)
	if err != nil {
		return r.errorf("selector: %w", err)
	}
	if !selector.Matches(labels.Set(r.Template.Labels)) {
		return r.errorf("the selector is missing, or does not match the template's labels")
	}
	return nil
}
