package rollout

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/objectmatcher/objectmatcher/internal/diff"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
	"github.com/objectmatcher/objectmatcher/patch"
)

// RawTemplates holds pod templates as the JSON that the cluster has. A program whose
// k8s.io/api is older than the cluster gives them, so that the fields which its Go types lack
// still count in hashes and comparisons. Each must be the source of the typed template beside it.
//
// They are for programs that read: finding a set, explaining a change and planning all work. A typed
// ReplicaSet cannot hold such a field, so NewReplicaSet fails while Desired has one, and
// Rollout.Hash is not used then. A controller that creates sets must upgrade k8s.io/api.
type RawTemplates struct {
	// Desired is the rollout's template.
	Desired []byte
	// Sets are the ReplicaSets' templates, by the name of the set.
	Sets map[string][]byte
}

// rawDesired returns the rollout's template in JSON, if that has more than the typed one.
func (r *Rollout) rawDesired() (template, newer jsondoc.Node) {
	if r.Raw == nil {
		return template, newer
	}
	return withNewerFields(r.Raw.Desired)
}

// newerIn returns the fields of a set's template that the linked types lack, or the zero Node.
func (r *Rollout) newerIn(set *appsv1.ReplicaSet) (newer jsondoc.Node) {
	if r.Raw != nil {
		_, newer = withNewerFields(r.Raw.Sets[set.Name])
	}
	return newer
}

func withNewerFields(text []byte) (template, newer jsondoc.Node) {
	template, _ = jsondoc.Parse(text) // what is no JSON adds nothing to the typed template
	newer = podtemplate.NewerFields(template)
	if !newer.Exists() {
		template = jsondoc.Node{}
	}
	return template, newer
}

// newerChanges lists the differences between two results of podtemplate.NewerFields.
func newerChanges(from, to jsondoc.Node) (changes []patch.Change) {
	for j := jsondoc.NewJoin(from, to); j.Next(); {
		if !j.A.Equal(j.B) {
			op := diff.Change{Old: j.A, New: j.B}.Op()
			changes = append(changes, patch.Change{Path: cmp.Or(j.A, j.B).Name(), Op: op, Old: j.A.Value(), New: j.B.Value()})
		}
	}
	return changes
}
