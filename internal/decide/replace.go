package decide

import (
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// The kinds that have rules of their own.
var (
	StatefulSet = Kind{Group: appsv1.GroupName, Kind: "StatefulSet"}
	service     = Kind{Kind: "Service"}
)

// CheckReplaceable says why the live object must not be deleted to make room for its successor.
func (p *Plan) CheckReplaceable(live metav1.Object, successor jsondoc.Node) error {
	o, kind := p.Outcome, p.facts.Kind
	if HoldsData(kind) {
		return fmt.Errorf("data would go with a %s", kind.Kind)
	}
	if IsKept(live) {
		return errors.New("it is annotated " + KeepAnnotation)
	}
	if err := checkSoleOwner(o); err != nil {
		return err
	}
	switch {
	case slices.ContainsFunc(p.differences, func(d difference) bool { return d.evidence == byDeadOwner }):
		return errors.New("its owner is gone, and the garbage collector would take the new object")
	case o.HoldsSetOnce():
		return errors.New("it holds the only copy of a SetOnce value, which a crash half way would lose")
	case kind == service:
		return checkAddresses(o.Live.Get("spec"), successor.Get("spec"))
	case kind == StatefulSet:
		return checkPodsFit(o.Live, successor)
	default:
		return nil
	}
}

// Propagation says what becomes of the pods of an object that is replaced.
func (p *Plan) Propagation() metav1.DeletionPropagation {
	if p.facts.Kind == StatefulSet {
		return metav1.DeletePropagationOrphan // the new set adopts them
	}
	return metav1.DeletePropagationBackground
}

// checkAddresses fails if a Service's new spec pins an address that the old one does not hold.
func checkAddresses(old, spec jsondoc.Node) error {
	addresses := func(spec jsondoc.Node) []jsondoc.Node {
		return append(spec.Get("clusterIPs").Items(), spec.Get("clusterIP"))
	}
	for _, address := range addresses(spec) {
		if !address.IsBlank() && !address.Is(`"None"`) && !slices.ContainsFunc(addresses(old), address.Equal) {
			return fmt.Errorf("a dry run does not show whether the cluster IP %s is free", address.Text())
		}
	}
	return nil
}

// WithoutNodePortsOf leaves out of a new Service the node ports that the old one still holds.
func WithoutNodePortsOf(old, service jsondoc.Node) jsondoc.Node {
	held := []jsondoc.Node{old.At("spec", "healthCheckNodePort")}
	for port := range old.At("spec", "ports").Children {
		held = append(held, port.Get("nodePort"))
	}
	var paths []fieldpath.Path
	for _, port := range held {
		if port.Kind() != jsondoc.Number {
			continue
		}
		paths = append(paths, fieldpath.MustParse("spec.ports[nodePort="+port.Text()+"].nodePort"))
		if service.At("spec", "healthCheckNodePort").Equal(port) {
			paths = append(paths, fieldpath.Member("spec", "healthCheckNodePort"))
		}
	}
	var w jsondoc.Writer
	fieldpath.Remove(&w, service, paths...)
	return jsondoc.MustParse(w.Buf)
}

// checkPodsFit fails if the old set's pods would wedge the new one, which can neither use them nor take their names.
func checkPodsFit(oldText, newText jsondoc.Node) error {
	var old, next appsv1.StatefulSet
	if err := errors.Join(utiljson.Unmarshal(oldText.Raw(), &old), utiljson.Unmarshal(newText.Raw(), &next)); err != nil {
		return err
	}
	claimNames := func(templates []corev1.PersistentVolumeClaim) (names []string) {
		for _, t := range templates {
			names = append(names, t.Name)
		}
		return slices.Sorted(slices.Values(names))
	}
	switch {
	case old.Spec.ServiceName != next.Spec.ServiceName:
		return errors.New("its pods cannot take another serviceName")
	case !slices.Equal(claimNames(old.Spec.VolumeClaimTemplates), claimNames(next.Spec.VolumeClaimTemplates)):
		return errors.New("its pods cannot take other claim templates")
	case !selectsPodsOf(&old, next.Spec.Selector):
		return errors.New("the new selector may not select its pods")
	default:
		return nil
	}
}

// selectsPodsOf reports whether a selector is sure to select every pod of a set.
func selectsPodsOf(set *appsv1.StatefulSet, selector *metav1.LabelSelector) bool {
	before, errBefore := metav1.LabelSelectorAsSelector(set.Spec.Selector)
	after, errAfter := metav1.LabelSelectorAsSelector(selector)
	if errBefore != nil || errAfter != nil {
		return false
	}
	// In the middle of an update some pods lack the template's labels, and all that is known of them is the old selector.
	status := set.Status
	if status.CurrentRevision == status.UpdateRevision && (status.ObservedGeneration == 0 || status.ObservedGeneration >= set.Generation) {
		return after.Matches(labels.Set(set.Spec.Template.Labels))
	}
	known, _ := before.Requirements()
	asked, _ := after.Requirements()
	return !slices.ContainsFunc(asked, func(r labels.Requirement) bool { return !slices.ContainsFunc(known, r.Equal) })
}
