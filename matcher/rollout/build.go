package rollout

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// NewReplicaSet builds the set to create when FindNewReplicaSet finds none among
// sets. It has 0 replicas, the next revision, the template's digest, the anti-affinity
// term, and NewMetadata, or StableMetadata while there is no stable set. It fails if r
// lacks a template, a selector that matches it, or its own identity.
func NewReplicaSet(r *Rollout, sets []*appsv1.ReplicaSet) (*appsv1.ReplicaSet, error) {
	if err := r.checkBuildable(); err != nil {
		return nil, err
	}
	d := &desired{Rollout: r, keys: r.keys()}
	hash := d.computedHash()
	hashLabel := map[string]string{d.keys.HashLabel: hash}

	template, selector := r.Template.DeepCopy(), r.Selector.DeepCopy()
	template.Labels, selector.MatchLabels = union(template.Labels, hashLabel), union(selector.MatchLabels, hashLabel)
	template.Spec.Affinity = GenerateReplicaSetAffinity(r, hash)
	owner := &metav1.ObjectMeta{Name: r.Name, UID: r.UID}
	set, _ := SyncRevision(r, &appsv1.ReplicaSet{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "ReplicaSet"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       r.Namespace,
			Name:            setName(r.Name, hash),
			Labels:          union(template.Labels, nil),
			Annotations:     map[string]string{d.keys.Digest: d.digestText()},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, schema.FromAPIVersionAndKind(r.APIVersion, r.Kind))},
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: new(int32), MinReadySeconds: r.MinReadySeconds, Selector: selector, Template: *template},
	}, sets)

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

func setName(rollout, hash string) string {
	if room := validation.DNS1123SubdomainMaxLength - len("-"+hash); len(rollout) > room {
		rollout = strings.TrimRight(rollout[:max(room, 0)], ".-")
	}
	return rollout + "-" + hash
}
