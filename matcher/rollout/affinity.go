package rollout

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// AntiAffinity asks for a pod anti-affinity term that keeps a new ReplicaSet's pods
// off the nodes of the stable set, which is the one that was last promoted.
type AntiAffinity struct {
	// Required makes the term a hard rule. Otherwise it is a preference with Weight.
	Required bool
	Weight   int32
}

// GenerateReplicaSetAffinity returns the affinity for the ReplicaSet whose hash label is
// podHash. That is a copy of the template's own, with the term that [AntiAffinity] asks
// for appended, unless that set is the stable one or there is no stable one yet.
func GenerateReplicaSetAffinity(r *Rollout, podHash string) *corev1.Affinity {
	affinity := r.affinity().DeepCopy()
	if !r.wantsTerm(podHash) {
		return affinity
	}
	affinity = withEmptiesOf(&corev1.Affinity{PodAntiAffinity: new(corev1.PodAntiAffinity)}, affinity)
	anti, term := affinity.PodAntiAffinity, r.term(r.Status.StableRS)
	if setting := r.Strategy.AntiAffinity; setting.Required {
		anti.RequiredDuringSchedulingIgnoredDuringExecution = append(anti.RequiredDuringSchedulingIgnoredDuringExecution, term)
	} else {
		anti.PreferredDuringSchedulingIgnoredDuringExecution = append(anti.PreferredDuringSchedulingIgnoredDuringExecution,
			corev1.WeightedPodAffinityTerm{Weight: setting.Weight, PodAffinityTerm: term})
	}
	return affinity
}

// IfInjectedAntiAffinityRuleNeedsUpdate reports whether affinity, from the ReplicaSet whose
// hash label is podHash, lacks the term that [GenerateReplicaSetAffinity] adds or has an outdated one.
// It is false for the stable set, whose template is left as it is.
func IfInjectedAntiAffinityRuleNeedsUpdate(r *Rollout, affinity *corev1.Affinity, podHash string) bool {
	if r == nil || r.Status.StableRS == "" || podHash == r.Status.StableRS {
		return false
	}
	return !equality.Semantic.DeepEqual(r.injectedTerms(affinity), r.injectedTerms(GenerateReplicaSetAffinity(r, podHash)))
}

// RemoveInjectedAntiAffinityRule returns a copy of affinity without the term that
// [GenerateReplicaSetAffinity] adds, and without the structs that this leaves empty. It knows
// the term by its shape, so it also works after [AntiAffinity] is no longer asked for.
func RemoveInjectedAntiAffinityRule(r *Rollout, affinity *corev1.Affinity) *corev1.Affinity {
	if r != nil {
		affinity, _ = r.withoutInjectedTerm(affinity)
	}
	return affinity.DeepCopy()
}

func (r *Rollout) affinity() *corev1.Affinity {
	if !r.hasTemplate() {
		return nil
	}
	return r.Template.Spec.Affinity
}

func (r *Rollout) wantsTerm(podHash string) bool {
	return r != nil && r.Strategy.AntiAffinity != nil && r.Status.StableRS != "" && podHash != r.Status.StableRS
}

func (r *Rollout) term(stable string) corev1.PodAffinityTerm {
	return corev1.PodAffinityTerm{
		LabelSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: r.keys().HashLabel, Operator: metav1.LabelSelectorOpIn, Values: []string{stable}},
		}},
		Namespaces:  []string{r.Namespace},
		TopologyKey: corev1.LabelHostname,
	}
}

func (r *Rollout) looksInjected(term corev1.PodAffinityTerm) bool {
	s := term.LabelSelector
	return s != nil && len(s.MatchExpressions) == 1 && len(s.MatchExpressions[0].Values) == 1 &&
		equality.Semantic.DeepEqual(term, r.term(s.MatchExpressions[0].Values[0]))
}

// split parts affinity's anti-affinity terms into the user's own and the injected ones.
func (r *Rollout) split(affinity *corev1.Affinity) (own, injected corev1.PodAntiAffinity) {
	antiOf := func(a *corev1.Affinity) corev1.PodAntiAffinity {
		return ptr.Deref(ptr.Deref(a, corev1.Affinity{}).PodAntiAffinity, corev1.PodAntiAffinity{})
	}
	own, written := antiOf(affinity), antiOf(r.affinity())
	own.RequiredDuringSchedulingIgnoredDuringExecution, injected.RequiredDuringSchedulingIgnoredDuringExecution = splitTerms(
		own.RequiredDuringSchedulingIgnoredDuringExecution, written.RequiredDuringSchedulingIgnoredDuringExecution, r.looksInjected)
	own.PreferredDuringSchedulingIgnoredDuringExecution, injected.PreferredDuringSchedulingIgnoredDuringExecution = splitTerms(
		own.PreferredDuringSchedulingIgnoredDuringExecution, written.PreferredDuringSchedulingIgnoredDuringExecution,
		func(w corev1.WeightedPodAffinityTerm) bool { return r.looksInjected(w.PodAffinityTerm) })
	return own, injected
}

// splitTerms takes for injected a term that looks so, unless the user wrote it in the same place.
func splitTerms[T any](terms, written []T, looksInjected func(T) bool) (own, injected []T) {
	if !slices.ContainsFunc(terms, looksInjected) {
		return terms, nil
	}
	for i, term := range terms {
		if looksInjected(term) && (i >= len(written) || !equality.Semantic.DeepEqual(term, written[i])) {
			injected = append(injected, term)
		} else {
			own = append(own, term)
		}
	}
	return own, injected
}

func (r *Rollout) injectedTerms(affinity *corev1.Affinity) corev1.PodAntiAffinity {
	_, injected := r.split(affinity)
	return injected
}

// withoutInjectedTerm returns an affinity that shares memory with its argument.
func (r *Rollout) withoutInjectedTerm(affinity *corev1.Affinity) (_ *corev1.Affinity, found bool) {
	own, injected := r.split(affinity)
	if reflect.ValueOf(injected).IsZero() {
		return affinity, false
	}
	rest := *affinity
	rest.PodAntiAffinity = &own
	if equality.Semantic.DeepEqual(own, corev1.PodAntiAffinity{}) {
		rest.PodAntiAffinity = nil
	}
	if rest == (corev1.Affinity{}) {
		return nil, true
	}
	return &rest, true
}

// withEmptiesOf gives affinity, which the caller owns, the structs that model has
// and it lacks, empty. A user's own "affinity: {}" is stored, and so counts.
func withEmptiesOf(model, affinity *corev1.Affinity) *corev1.Affinity {
	if model == nil {
		return affinity
	}
	if affinity == nil {
		affinity = new(corev1.Affinity)
	}
	if model.PodAntiAffinity != nil && affinity.PodAntiAffinity == nil {
		affinity.PodAntiAffinity = new(corev1.PodAntiAffinity)
	}
	return affinity
}
