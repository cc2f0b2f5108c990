package oracle

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	appsdefaults "k8s.io/kubernetes/pkg/apis/apps/v1"
	"k8s.io/kubernetes/pkg/controller"

	"github.com/objectmatcher/objectmatcher/canonical"
	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/matcher"
	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

// eachTemplate visits seeded templates, from sparse to nearly full, so that any
// field that gains a default is met both set and unset.
func eachTemplate(n int, visit func(*randobj.Source, *corev1.PodTemplateSpec)) {
	source := randobj.New(1)
	for range n {
		template := new(corev1.PodTemplateSpec)
		source.Density = randobj.Pick(source, 0.2, 0.5, 0.8)
		source.Fill(template)
		visit(source, template)
	}
}

func defaulted(t *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	set := &appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Template: *t.DeepCopy()}}
	appsdefaults.SetObjectDefaults_ReplicaSet(set)
	return &set.Spec.Template
}

func TestDeploymentHashIsTheControllers(t *testing.T) {
	eachTemplate(2000, func(source *randobj.Source, template *corev1.PodTemplateSpec) {
		count := randobj.Pick(source, nil, new(int32(0)), new(source.Int32()-1<<30))
		want := controller.ComputeHash(template, count)
		require.Equal(t, want, hash.DeploymentHash(template, count))
	})
}

func TestATemplateEqualsItsDefaultedForm(t *testing.T) {
	eachTemplate(5000, func(_ *randobj.Source, template *corev1.PodTemplateSpec) {
		stored := defaulted(template)
		require.Empty(t, matcher.PodTemplateChanges(template, stored), "add the default to internal/schema/defaults.go")
		set := &appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Template: *stored}}
		require.True(t, rollout.ReplicaSetTemplateMatchesRollout(&rollout.Rollout{Template: template}, set))
	})
}

func TestEqualityAgreesWithRealDefaulting(t *testing.T) {
	verdicts := map[bool]int{}
	eachTemplate(8000, func(source *randobj.Source, a *corev1.PodTemplateSpec) {
		a = randobj.Pick(source, a, defaulted(a))
		b := a.DeepCopy()
		source.Mutate(b)
		want := equality.Semantic.DeepEqual(defaulted(a), defaulted(b))
		require.Equal(t, want, matcher.PodTemplateEqualIgnoreHash(a, b), "%v", matcher.PodTemplateChanges(a, b))
		set := &appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Template: *a}}
		require.Equal(t, want, rollout.ReplicaSetTemplateMatchesRollout(&rollout.Rollout{Template: b}, set))
		verdicts[want]++
	})
	require.Greater(t, min(verdicts[true], verdicts[false]), 1000)
}

// The command line hashes templates with fields that its own Go types lack this way.
func TestTheByValueFormOfJSONIsThatOfTheNewestTypes(t *testing.T) {
	eachTemplate(2000, func(_ *randobj.Source, template *corev1.PodTemplateSpec) {
		want, err := canonical.MarshalByValue(template)
		require.NoError(t, err)
		text, err := json.Marshal(spelledOut(template))
		require.NoError(t, err)
		parsed, err := jsondoc.Parse(text)
		require.NoError(t, err)
		require.Equal(t, string(want), string(podtemplate.ByValue(parsed)))
	})
}
