package rollout

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/canonical"
)

// A set's stamp is two annotations that say which template it was built from: that template's digest, and
// a record of the template itself. Editing a set's template replaces no pod. Without the stamp, a
// set that was edited in place would pass for the new template, and its pods would never be updated.

// annotationBudget is half of the server's limit on annotations. The other half is left for later writers.
const annotationBudget = 128 << 10

// stamp marks set as built from the desired template. It leaves out a record that would exceed the budget.
func (d *desired) stamp(set *appsv1.ReplicaSet) {
	used := 0
	for key, value := range set.Annotations {
		used += len(key) + len(value)
	}
	record, err := canonical.Marshal(d.Template)
	if err == nil && used+len(record) <= annotationBudget {
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, d.keys.Template, string(record))
	}
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, d.keys.Digest, d.digestText())
}

// stampAdopted stamps a set that another controller built from r's template, and reports whether it did.
//
// Only the label shows what a set was built from. A set that matches by its template alone may have been edited
// in place already. A stamp would then be wrong, and would hide the set from the template that its pods run.
func (r *Rollout) stampAdopted(set *appsv1.ReplicaSet) bool {
	if !r.hasTemplate() || !r.controls(set) || set.Annotations[r.keys().Digest] != "" {
		return false
	}
	if r.byTemplateOnly {
		return false // the Deployment controller goes by the template alone, and we must pick the set that it picks
	}
	d := newDesired(r)
	defer d.arena.Release()
	if d.newer.Exists() {
		return false // the record would lack the fields that only Raw holds
	}
	if d.matchLabel(set) == ByNone {
		return false
	}
	d.stamp(set)
	return true
}
