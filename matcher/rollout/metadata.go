package rollout

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/podhash"
)

// PodMetadata is ephemeral metadata: what pods carry only while their set has a role, such as canary.
type PodMetadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// SyncEphemeralMetadata returns a copy of set whose template carries metadata in
// place of what was injected before, and whether that changed anything. Empty
// metadata removes it all. An injected key that r's template also sets goes back to
// the template's value. Running pods are the caller's to update.
//
// It fails if the record of what was injected is unreadable, or if metadata would
// change a label that the set selects by.
func SyncEphemeralMetadata(r *Rollout, set *appsv1.ReplicaSet, metadata PodMetadata) (*appsv1.ReplicaSet, bool, error) {
	if r == nil || set == nil {
		return nil, false, errors.New("SyncEphemeralMetadata: the rollout or the ReplicaSet is nil")
	}
	injected, err := r.injectedMetadata(set)
	if err != nil {
		return nil, false, err
	}
	for _, key := range slices.Sorted(maps.Keys(metadata.Labels)) {
		if (key == r.keys().HashLabel || selectsBy(set.Spec.Selector, key)) && metadata.Labels[key] != set.Spec.Template.Labels[key] {
			return nil, false, r.errorf("ephemeral label %s would change a label that ReplicaSet %s selects by", key, set.Name)
		}
	}
	synced := set.DeepCopy()
	t, key := &synced.Spec.Template, r.keys().EphemeralMetadata
	r.removeMetadata(t, injected)
	t.Labels, t.Annotations = union(t.Labels, metadata.Labels), union(t.Annotations, metadata.Annotations)
	changed := !maps.Equal(t.Labels, set.Spec.Template.Labels) || !maps.Equal(t.Annotations, set.Spec.Template.Annotations)
	if maps.Equal(injected.Labels, metadata.Labels) && maps.Equal(injected.Annotations, metadata.Annotations) {
		return synced, changed, nil
	}
	delete(synced.Annotations, key)
	if len(metadata.Labels)+len(metadata.Annotations) > 0 {
		record, _ := json.Marshal(metadata) // maps of strings always marshal
		metav1.SetMetaDataAnnotation(&synced.ObjectMeta, key, string(record))
	}
	return synced, true, nil
}

func selectsBy(selector *metav1.LabelSelector, key string) bool {
	if selector == nil {
		return false
	}
	_, found := selector.MatchLabels[key]
	return found || slices.ContainsFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool { return e.Key == key })
}

func (r *Rollout) injectedMetadata(set *appsv1.ReplicaSet) (PodMetadata, error) {
	var injected PodMetadata
	key := r.keys().EphemeralMetadata
	if record := set.Annotations[key]; record != "" {
		if err := json.Unmarshal([]byte(record), &injected); err != nil {
			return PodMetadata{}, r.errorf("annotation %s of ReplicaSet %s: %w", key, set.Name, err)
		}
	}
	return injected, nil
}

// removeMetadata gives t new maps without what was injected.
func (r *Rollout) removeMetadata(t *corev1.PodTemplateSpec, injected PodMetadata) {
	own := podhash.OrEmpty(r.Template)
	t.Labels = restore(t.Labels, injected.Labels, own.Labels)
	t.Annotations = restore(t.Annotations, injected.Annotations, own.Annotations)
}

func restore(stored, injected, own map[string]string) map[string]string {
	if len(injected) == 0 {
		return stored
	}
	restored := union(injected, stored)
	for key := range injected {
		if value, ok := own[key]; ok {
			restored[key] = value
		} else {
			delete(restored, key)
		}
	}
	return union(restored, nil)
}

// union returns a new map in which b wins, or nil if both are empty.
func union(a, b map[string]string) map[string]string {
	if len(a)+len(b) == 0 {
		return nil
	}
	all := make(map[string]string, len(a)+len(b))
	maps.Copy(all, a)
	maps.Copy(all, b)
	return all
}
