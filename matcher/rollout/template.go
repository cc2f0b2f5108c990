package rollout

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
	"github.com/objectmatcher/objectmatcher/matcher"
	"github.com/objectmatcher/objectmatcher/patch"
)

// ReplicaSetTemplateMatchesRollout reports whether set's template equals r's, as
// matcher.PodTemplateEqualIgnoreHash judges, once the hash label, ephemeral metadata
// and the anti-affinity term are taken out. It does not look at the owner.
func ReplicaSetTemplateMatchesRollout(r *Rollout, set *appsv1.ReplicaSet) bool {
	if !r.hasTemplate() || set == nil {
		return false
	}
	d := newDesired(r)
	defer d.arena.Release()
	return d.matchesTemplate(set)
}

// TemplateChanges lists how r's template differs from set's, injected parts aside.
// It is the reason to log for a redeploy, and is nil if either is missing.
func TemplateChanges(r *Rollout, set *appsv1.ReplicaSet) []patch.Change {
	if !r.hasTemplate() || set == nil {
		return nil
	}
	return matcher.PodTemplateChanges(r.asWritten(set), r.withoutHashLabel(r.Template))
}

// Twins returns the groups of r's sets that have equal templates under different
// labels. Groups and their members are sorted by name.
func Twins(r *Rollout, sets []*appsv1.ReplicaSet) [][]*appsv1.ReplicaSet {
	sets = r.owned(sets)
	slices.SortFunc(sets, func(a, b *appsv1.ReplicaSet) int { return strings.Compare(a.Name, b.Name) })
	var groups [][]*appsv1.ReplicaSet
	places := map[string]int{}
	for _, set := range sets {
		arena := jsondoc.NewArena()
		if stored, err := podtemplate.Stored(arena, r.asWritten(set)); err == nil {
			at, seen := places[string(stored)]
			if !seen {
				at, places[string(stored)], groups = len(groups), len(groups), append(groups, nil)
			}
			groups[at] = append(groups[at], set)
		}
		arena.Release()
	}
	keys := r.keys()
	return slices.DeleteFunc(groups, func(group []*appsv1.ReplicaSet) bool {
		return !slices.ContainsFunc(group, func(set *appsv1.ReplicaSet) bool { return keys.label(set) != keys.label(group[0]) })
	})
}

func (d *desired) matchesTemplate(set *appsv1.ReplicaSet) bool {
	written, wanted := d.asWritten(set), d.withoutHashLabel(d.Template)
	if podtemplate.PlainlyDiffer(written, wanted) {
		return false
	}
	if d.stored == nil {
		d.stored, _ = podtemplate.Stored(d.arena, wanted) // nil matches nothing
	}
	stored, err := podtemplate.Stored(d.arena, written)
	return err == nil && bytes.Equal(stored, d.stored)
}

// asWritten returns set's template without what was injected. It shares memory with set.
func (r *Rollout) asWritten(set *appsv1.ReplicaSet) *corev1.PodTemplateSpec {
	t := *r.withoutHashLabel(&set.Spec.Template)
	injected, _ := r.injectedMetadata(set) // an unreadable record lists nothing
	r.removeMetadata(&t, injected)
	if affinity, found := r.withoutInjectedTerm(t.Spec.Affinity); found {
		t.Spec.Affinity = withEmptiesOf(r.affinity(), affinity)
	}
	return &t
}

func (r *Rollout) withoutHashLabel(t *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	if r.Keys.HashLabel == "" { // the comparison sets the default one aside itself
		return t
	}
	copied := *t
	copied.Labels = maps.Clone(t.Labels)
	delete(copied.Labels, r.Keys.HashLabel)
	return &copied
}
