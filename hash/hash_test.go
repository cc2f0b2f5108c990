package hash_test

import (
	"encoding/json"
	"math"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/objectmatcher/objectmatcher/canonical"
	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
)

func TestLegacyJSONHashes(t *testing.T) {
	text, err := os.ReadFile("../testdata/cases/legacy-hashes.json")
	require.NoError(t, err)
	var cases []struct {
		Name, JSONBeforeOmitzero, JSONAfterOmitzero string
		Template                                    *corev1.PodTemplateSpec
		CollisionCount                              *int32
	}
	require.NoError(t, json.Unmarshal(text, &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		untouched := c.Template.DeepCopy()
		before, after := hash.LegacyJSONHashes(c.Template, c.CollisionCount)
		require.Equal(t, []string{c.JSONBeforeOmitzero, c.JSONAfterOmitzero}, []string{before, after}, c.Name)
		require.Equal(t, untouched, c.Template)
	}
}

func withLimits(cpu, memory string) *corev1.PodTemplateSpec {
	limits := corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse(memory)}
	return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: limits}}}}}
}

func TestSpellingsAndCollisionCounts(t *testing.T) {
	template, zero, one := withLimits("2", "1Gi"), int32(0), int32(1)
	label := hash.ComputePodTemplateHash(template, nil)
	require.Equal(t, label, hash.ComputePodTemplateHash(withLimits("2000m", "1073741824"), &zero))
	require.NotEqual(t, label, hash.ComputePodTemplateHash(withLimits("2", "1G"), nil))
	require.NotEqual(t, label, hash.ComputePodTemplateHash(template, &one))
	require.NotEqual(t, hash.DeploymentHash(template, nil), hash.DeploymentHash(template, &zero))
}

func TestOddInputGetsAnAnswer(t *testing.T) {
	empty := new(corev1.PodTemplateSpec)
	require.Equal(t, hash.ComputePodTemplateHash(empty, nil), hash.ComputePodTemplateHash(nil, nil))
	require.Equal(t, hash.DeploymentHash(empty, nil), hash.DeploymentHash(nil, nil))
	broken := func(cpu string) *corev1.PodTemplateSpec {
		template := withLimits(cpu, "1")
		template.Spec.Containers[0].LivenessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{
			TCPSocket: &corev1.TCPSocketAction{Port: intstr.IntOrString{Type: 7}},
		}}
		return template
	}
	require.NotEqual(t, hash.ComputePodTemplateHash(broken("1"), nil), hash.ComputePodTemplateHash(broken("2"), nil))
	_, err := hash.Sum(map[string]float64{"x": math.Inf(1)})
	require.ErrorContains(t, err, "x: NaN")
}

func TestHashesAreEqualExactlyWhenByValueFormsAre(t *testing.T) {
	source := randobj.New(1)
	forms, labels := map[string]string{}, map[string]string{}
	var template corev1.PodTemplateSpec
	for i := range 5000 {
		if source.Mutate(&template); i%50 == 0 {
			source.Fill(&template)
		}
		form, err := canonical.MarshalByValue(&template)
		require.NoError(t, err)
		label := hash.ComputePodTemplateHash(&template, nil)
		require.Regexp(t, `^[bcdfghjklmnpqrstvwxz][bcdfghjklmnpqrstvwxz2456789]{9}$`, label)
		if _, seen := forms[label]; !seen && labels[string(form)] == "" {
			forms[label], labels[string(form)] = string(form), label
		}
		require.Equal(t, string(form), forms[label])
	}
	require.Greater(t, len(forms), 1000)
	require.Less(t, len(forms), 5000, "some mutations must have left the value alone")
}

// setEach gives v, in turn, every value that has one thing set, and calls visit on each.
func setEach(t *testing.T, v reflect.Value, path string, visit func(path string)) {
	defer v.SetZero()
	leaves := []any{resource.MustParse("1"), intstr.FromInt32(1), metav1.NewTime(time.Unix(1, 0))}
	for _, leaf := range leaves {
		if reflect.TypeOf(leaf) == v.Type() {
			v.Set(reflect.ValueOf(leaf))
			visit(path)
			return
		}
	}
	switch v.Kind() {
	case reflect.Struct:
		if raw, ok := v.Addr().Interface().(json.Unmarshaler); ok {
			require.NoError(t, raw.UnmarshalJSON([]byte(`{"a":1}`)))
			visit(path)
			return
		}
		for _, f := range gotype.SortedFields(v.Type()) {
			setEach(t, v.FieldByIndex(f.Index), path+"."+f.Name, visit)
		}
		return
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		setEach(t, v.Elem(), path+"*", visit)
		if _, isNull := v.Interface().(json.Unmarshaler); isNull {
			return
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		setEach(t, v.Index(0), path+"[0]", visit)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key").Convert(v.Type().Key()), reflect.Zero(v.Type().Elem()))
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(1)
	}
	visit(path)
}

func TestEveryFieldChangesTheHash(t *testing.T) {
	var template corev1.PodTemplateSpec
	seen := map[string]string{hash.ComputePodTemplateHash(&template, nil): "the empty template"}
	setEach(t, reflect.ValueOf(&template).Elem(), "", func(path string) {
		label := hash.ComputePodTemplateHash(&template, nil)
		require.Empty(t, seen[label], "hashes like %s", path)
		seen[label] = path
	})
	require.Greater(t, len(seen), 1000)
}
