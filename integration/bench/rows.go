package main

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"os"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"

	"github.com/objectmatcher/objectmatcher/canonical"
	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/matcher/rollout"
	"github.com/objectmatcher/objectmatcher/patch"
)

var objects = []string{"service", "deployment", "statefulset"}

// dataDir is relative to integration/.
var dataDir = "../testdata/bench"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(holds bool, what string) {
	if !holds {
		panic("the benchmark does not measure what it says: " + what)
	}
}

type object interface {
	runtime.Object
	metav1.Object
}

// subject is a desired object and its annotated live one.
type subject struct {
	live, desired object
	typed         bool
}

func load(name string, typed bool) subject {
	read := func(side string) object {
		text := must(os.ReadFile(fmt.Sprintf("%s/%s.%s.json", dataDir, name, side)))
		if typed {
			return must(runtime.Decode(scheme.Codecs.UniversalDeserializer(), text)).(object)
		}
		return must(runtime.Decode(unstructured.UnstructuredJSONScheme, text)).(object)
	}
	s := subject{read("live"), read("desired"), typed}
	s.annotateLive()
	return s
}

func (s subject) annotateLive() {
	original := must(canonical.Marshal(s.desired))
	check(patch.DefaultAnnotator.SetOriginalConfiguration(s.live, original) == nil, "annotated")
}

// changed has another image, or for a Service another target port.
func (s subject) changed() subject {
	content := must(runtime.DefaultUnstructuredConverter.ToUnstructured(s.desired.DeepCopyObject()))
	if containers, _, _ := unstructured.NestedFieldNoCopy(content, "spec", "template", "spec", "containers"); containers != nil {
		containers.([]any)[0].(map[string]any)["image"] = "example.com/other:2"
	} else {
		content["spec"].(map[string]any)["ports"].([]any)[0].(map[string]any)["targetPort"] = int64(8081)
	}
	s.desired = s.desired.DeepCopyObject().(object)
	check(runtime.DefaultUnstructuredConverter.FromUnstructured(content, s.desired) == nil, "converted")
	check(len(must(patch.CalculatePatch(s.live, s.desired)).Changes()) == 1, "one field changed")
	return s
}

// dropped no longer has one of its labels, so that managedFields are read.
func (s subject) dropped() subject {
	s.desired = s.desired.DeepCopyObject().(object)
	labels := s.desired.GetLabels()
	delete(labels, slices.Min(slices.Collect(maps.Keys(labels))))
	s.desired.SetLabels(labels)
	changes := must(patch.CalculatePatch(s.live, s.desired)).Changes()
	check(len(changes) == 1 && changes[0].Op == patch.Removed && changes[0].Manager != "", "one field dropped, with managedFields")
	return s
}

func (s subject) calculate(opts ...patch.CalculateOption) func() {
	return func() { must(patch.CalculatePatch(s.live, s.desired, opts...)) }
}

// threeWay is the baseline: marshal both objects, then ask apimachinery.
func (s subject) threeWay() {
	original := []byte(s.live.GetAnnotations()[patch.LastAppliedConfig])
	current, modified := must(json.Marshal(s.live)), must(json.Marshal(s.desired))
	if s.typed {
		must(strategicpatch.CreateThreeWayMergePatch(original, modified, current, must(strategicpatch.NewPatchMetaFromStruct(s.live)), true))
	} else {
		must(jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current))
	}
}

func rows() (all []row) {
	options := []patch.CalculateOption{patch.IgnoreStatusFields(), patch.IgnorePaths("spec.replicas", `metadata.annotations["storefront.example.com/tier"]`)}
	for _, name := range objects {
		for _, form := range []string{"typed", "unstructured"} {
			s := load(name, form == "typed")
			check(must(patch.CalculatePatch(s.live, s.desired)).IsEmpty(), "unchanged")
			changed, dropped, annotated := s.changed(), s.dropped(), s.desired.DeepCopyObject().(object)
			marshal, annotations := func() { must(json.Marshal(s.desired)) }, annotated.GetAnnotations()
			all = append(all,
				row{"CalculatePatch, unchanged, " + form, name, s.calculate(), s.threeWay},
				row{"CalculatePatch, with options, " + form, name, s.calculate(options...), s.threeWay},
				row{"CalculatePatch, one change, " + form, name, changed.calculate(), changed.threeWay},
				row{"CalculatePatch, one field dropped, " + form, name, dropped.calculate(), dropped.threeWay},
				row{"SetLastAppliedAnnotation, " + form, name, func() {
					annotated.SetAnnotations(annotations)
					check(patch.SetLastAppliedAnnotation(annotated) == nil, "annotated")
				}, marshal})
			if s.typed {
				all = append(all, s.applyRows(name)...)
				all = append(all,
					row{"CalculatePatch, unchanged, against a hash", name, s.calculate(), func() { s.hashOf() }},
					row{"canonical.Marshal, typed", name, func() { must(canonical.Marshal(s.desired)) }, marshal})
			}
		}
	}
	all = append(all, templateRows("deployment", &load("deployment", true).desired.(*appsv1.Deployment).Spec.Template)...)
	all = append(all, templateRows("statefulset", &load("statefulset", true).desired.(*appsv1.StatefulSet).Spec.Template)...)
	all = append(all, skipRows()...)
	first := func(r row) int { return slices.IndexFunc(all, func(o row) bool { return o.operation == r.operation }) }
	return slices.SortedStableFunc(slices.Values(all), func(a, b row) int { return first(a) - first(b) })
}

func templateRows(name string, t *corev1.PodTemplateSpec) []row {
	ours := func() { hash.ComputePodTemplateHash(t, nil) }
	return []row{
		{"ComputePodTemplateHash against DeploymentHash", name, ours, func() { hash.DeploymentHash(t, nil) }},
		{"ComputePodTemplateHash against FNV of JSON", name, ours, func() { must(fnv.New32a().Write(must(json.Marshal(t)))) }},
		stampedRow(name, t),
		unknownLabelRow(name, t),
		unrecordedRow(name, t),
	}
}

func defaulted(t *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	holder := corev1.PodTemplate{Template: *t.DeepCopy()}
	coredefaults.SetObjectDefaults_PodTemplate(&holder)
	return &holder.Template
}

const hashLabel = "rollouts-pod-template-hash"

// unknownLabel looks like the label of an older hash, but no algorithm gives it.
func unknownLabel(i int) string { return fmt.Sprintf("6b7c8d9f%d%d", 4+i/6, 4+i%6) }

// search is a rollout with 11 sets that another controller built. The last has the template.
type search struct {
	*rollout.Rollout
	sets []*appsv1.ReplicaSet
}

// newSearch gives the last set this label. Age makes each earlier set's template differ.
func newSearch(t *corev1.PodTemplateSpec, label string, age func(*corev1.Container, int)) search {
	s := search{Rollout: &rollout.Rollout{UID: "uid", Template: t}}
	add := func(label string) *appsv1.ReplicaSet {
		set := &appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Template: *defaulted(t)}}
		set.Name, set.Spec.Template.Labels[hashLabel] = "web-"+label, label
		set.Labels = set.Spec.Template.Labels
		set.OwnerReferences = []metav1.OwnerReference{{UID: s.UID, Controller: new(true)}}
		s.sets = append(s.sets, set)
		return set
	}
	for i := range 10 {
		age(&add(unknownLabel(i)).Spec.Template.Spec.Containers[0], i)
	}
	add(label)
	return s
}

// recordedSearch is a search whose status names the last set.
func recordedSearch(t *corev1.PodTemplateSpec, label string) search {
	s := newSearch(t, label, func(c *corev1.Container, i int) { c.Image += fmt.Sprint(i) })
	s.Status.CurrentPodHash, s.Status.StableRS = label, label
	return s
}

// stampedRow labels the set with the Deployment's hash, which is the slowest to compute.
func stampedRow(name string, t *corev1.PodTemplateSpec) row {
	s := recordedSearch(t, hash.DeploymentHash(t, nil))
	s.sets[10], _ = rollout.SyncRevision(s.Rollout, s.sets[10], s.sets)
	return s.row("FindNewReplicaSet, adopted and stamped set", name, rollout.ByHash)
}

func unknownLabelRow(name string, t *corev1.PodTemplateSpec) row {
	return recordedSearch(t, unknownLabel(10)).row("FindNewReplicaSet, label of unknown origin", name, rollout.ByTemplate)
}

func unrecordedRow(name string, t *corev1.PodTemplateSpec) row {
	s := newSearch(t, unknownLabel(10), func(c *corev1.Container, i int) { c.WorkingDir = fmt.Sprint("/", i) })
	return s.row("FindNewReplicaSet, no set recorded", name, rollout.ByTemplate)
}

func (s search) row(operation, name string, by rollout.MatchedBy) row {
	return row{operation, name, func() {
		match := rollout.FindNewReplicaSet(s.Rollout, s.sets)
		check(match == rollout.Match{ReplicaSet: s.sets[10], By: by}, "found in the expected way")
	}, func() {
		want := defaulted(s.Template)
		check(slices.IndexFunc(s.sets, func(set *appsv1.ReplicaSet) bool {
			have := defaulted(&set.Spec.Template)
			delete(have.Labels, hashLabel)
			return equality.Semantic.DeepEqual(have, want)
		}) == 10, "found by the baseline")
	}}
}

// reversedEnv compares a Deployment with n environment variables with its reverse.
func reversedEnv(n int) func() {
	env := make([]corev1.EnvVar, n)
	for i := range env {
		env[i] = corev1.EnvVar{Name: fmt.Sprintf("VARIABLE_%05d", i), Value: "value"}
	}
	live := new(appsv1.Deployment)
	live.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Env: env}}
	s := subject{live: live, desired: live.DeepCopy()}
	s.annotateLive()
	slices.Reverse(s.desired.(*appsv1.Deployment).Spec.Template.Spec.Containers[0].Env)
	return s.calculate()
}
