package patch_test

import (
	"math"
	"sync"
	"testing"

	jsoniter "github.com/json-iterator/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/objectmatcher/objectmatcher/patch"
)

func errorOf[T any](_ T, err error) error { return err }

func TestNilObjects(t *testing.T) {
	d, a := deployment("web:1", 1), patch.DefaultAnnotator
	for _, missing := range []runtime.Object{nil, (*appsv1.Deployment)(nil), (*unstructured.Unstructured)(nil)} {
		for _, err := range []error{
			errorOf(patch.CalculatePatch(missing, d)), errorOf(patch.CalculatePatch(d, missing)), errorOf(patch.New(patch.WithCRDs(missing))),
			errorOf(a.GetOriginalConfiguration(missing)), errorOf(a.GetModifiedConfiguration(missing, true)),
			a.SetLastAppliedAnnotation(missing), a.SetOriginalConfiguration(missing, nil), calculate(t, d, d).Into(missing),
		} {
			require.ErrorIs(t, err, patch.ErrNilObject)
		}
	}
}

func TestDifferentKinds(t *testing.T) {
	d := deployment("web:1", 1)
	for _, other := range []runtime.Object{&appsv1.StatefulSet{}, object(t, "v1", "Service", "{}"), object(t, "apps/v1beta2", "Deployment", "{}")} {
		require.ErrorIs(t, errorOf(patch.CalculatePatch(d, other)), patch.ErrKindMismatch)
		untouched := other.DeepCopyObject()
		require.ErrorIs(t, calculate(t, d, d).Into(other), patch.ErrKindMismatch)
		require.Equal(t, untouched, other)
	}
}

func TestTypedAndUnstructuredMix(t *testing.T) {
	typed, u := deployment("web:1", 1), new(unstructured.Unstructured)
	require.NoError(t, calculate(t, typed, typed).Into(u))
	require.Equal(t, "apps/v1", u.GetAPIVersion())
	require.True(t, calculate(t, typed, u).IsEmpty())
	require.JSONEq(t, `{"spec":{"replicas":2}}`, string(calculate(t, u, deployment("web:1", 2)).Patch))
}

func TestBadInputIsNamedAndLeftAsItWas(t *testing.T) {
	for want, content := range map[string]map[string]any{
		"spec.ratio: NaN":                       {"spec": map[string]any{"ratio": math.Inf(1)}},
		"metadata is a string, not a map":       {"metadata": "web"},
		"metadata.annotations is a []interface": {"metadata": map[string]any{"annotations": []any{"a"}}},
	} {
		u := &unstructured.Unstructured{Object: content}
		untouched := u.DeepCopy()
		require.ErrorContains(t, patch.SetLastAppliedAnnotation(u), want)
		require.ErrorContains(t, errorOf(patch.CalculatePatch(u, u)), want)
		require.Equal(t, untouched, u)
	}
	d := deployment("web:1", 1)
	wrongType := calculate(t, d, object(t, "apps/v1", "Deployment", "spec: {replicas: many}"))
	require.ErrorContains(t, wrongType.Into(d), "spec.replicas")
	require.ErrorIs(t, patch.DefaultAnnotator.SetOriginalConfiguration(d, []byte("{")), patch.ErrBadAnnotation)
	require.ErrorContains(t, patch.NewAnnotator("no spaces").SetLastAppliedAnnotation(d), `"no spaces" is invalid`)
	require.Equal(t, deployment("web:1", 1), d)
	require.ErrorContains(t, patch.SetLastAppliedAnnotation(&corev1.PodList{}), "item by item")
	require.ErrorContains(t, errorOf(new(patch.PatchResult).Request()), "did not come from Calculate")
}

func TestManyGoroutinesShareOneCacheObject(t *testing.T) {
	desired := deployment("web:1", 1)
	desired.Spec.Template.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse("1.5Gi")}
	desired.Spec.Template.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{
		EmptyDir: &corev1.EmptyDirVolumeSource{SizeLimit: resource.NewQuantity(5, resource.DecimalSI)}, // String would cache its text
	}}}
	cached := applied(t, desired, desired)
	cached.Spec.Template.Spec.Containers[0].Image = "web:0"
	untouched := cached.DeepCopy()
	var group sync.WaitGroup
	for range 16 {
		group.Add(1)
		go func() {
			defer group.Done()
			for range 50 {
				result, err := patch.CalculatePatch(cached, desired, patch.IgnoreStatusFields())
				shallow := *cached
				if assert.NoError(t, err) && assert.NoError(t, result.Into(&shallow)) {
					assert.Equal(t, "web:1", shallow.Spec.Template.Spec.Containers[0].Image)
				}
			}
		}()
	}
	group.Wait()
	require.Equal(t, untouched, cached)
}

func TestJSONIteratorIsLeftAlone(t *testing.T) {
	calculate(t, withAnnotation(`{ "b": 1, "a": 1 }`), deployment("web:1", 1))
	text, err := jsoniter.Marshal([]intstr.IntOrString{intstr.FromInt32(0), intstr.FromString("80")})
	require.NoError(t, err)
	require.Equal(t, `[0,"80"]`, string(text), "k8s-objectmatcher makes this [null,80]")
}
