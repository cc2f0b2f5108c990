package rollout

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
	"github.com/objectmatcher/objectmatcher/matcher"
	"github.com/objectmatcher/objectmatcher/patch"
)

// ReplicaSetTemplateMatchesRollout reports whether set's template equals r's, as
// matcher.PodTemplateEqualIgnoreHash judges, once the hash label, ephemeral metadata
// and the anti-affinity term are taken out. If the set has a record of the template that
// it was built from, that must be equal too. It does not look at the owner.
func ReplicaSetTemplateMatchesRollout(r *Rollout, set *appsv1.ReplicaSet) bool {
	if !r.hasTemplate() || set == nil {
		return false
	}
	d := newDesired(r)
	defer d.arena.Release()
	return d.matchesTemplate(set)
}

// TemplateChanges lists how r's template differs from set's, injected parts aside.
// It is the reason to log for a redeploy, and is nil if either is missing. For a set that
// was edited in place to have r's template, it lists the differences from the set's record.
func TemplateChanges(r *Rollout, set *appsv1.ReplicaSet) []patch.Change {
	if !r.hasTemplate() || set == nil {
		return nil
	}
	d := newDesired(r)
	defer d.arena.Release()
	changes := slices.Concat(matcher.PodTemplateChanges(r.asWritten(set), r.withoutHashLabel(r.Template)), newerChanges(r.newerIn(set), d.newer))
	if record := d.record(set); len(changes) == 0 && record != nil && d.whole() != nil {
		o := compare.Between(podtemplate.Root(), d.arena.Index(record), d.arena.Index(d.whole()))
		return o.Show(o.Changes())
	}
	return changes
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
			template := string(stored) + string(r.newerIn(set).Raw())
			at, seen := places[template]
			if !seen {
				at, places[template], groups = len(groups), len(groups), append(groups, nil)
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
	stored, err := podtemplate.Stored(d.arena, d.asWritten(set))
	if err != nil || !bytes.Equal(stored, d.asStored()) || !d.newerIn(set).Equal(d.newer) {
		return false
	}
	// Editing a set's template replaces no pod, so its pods run what the record says.
	record := d.record(set)
	return record == nil || bytes.Equal(record, d.whole())
}

// asStored returns the typed template as a server would store it, or nil, which matches nothing.
func (d *desired) asStored() []byte {
	if d.stored == nil {
		d.stored, _ = podtemplate.Stored(d.arena, d.withoutHashLabel(d.Template))
	}
	return d.stored
}

// whole is asStored with the fields that the linked types lack.
func (d *desired) whole() []byte {
	if d.newer.Exists() {
		return d.storedJSON(d.raw)
	}
	return d.asStored()
}

// record returns, as a server would store it, the template that a set was built from. It
// returns nil if the set has none that can be read, so that damage alone redeploys nothing.
func (d *desired) record(set *appsv1.ReplicaSet) []byte {
	text := set.Annotations[d.keys.Template]
	if text == "" {
		return nil
	}
	template, err := d.arena.Doc().Parse([]byte(text))
	if err != nil || template.Kind() != jsondoc.Object {
		return nil
	}
	return d.storedJSON(template)
}

func (d *desired) storedJSON(template jsondoc.Node) []byte {
	return podtemplate.StoredJSON(d.arena, jsondoc.With(template, nil, "metadata", "labels", d.keys.HashLabel))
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
