package patch_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/patch"
)

func annotationOf(t *testing.T, obj interface {
	runtime.Object
	metav1.Object
},
) string {
	t.Helper()
	require.NoError(t, patch.SetLastAppliedAnnotation(obj))
	return obj.GetAnnotations()[patch.LastAppliedConfig]
}

func TestTheAnnotationIsOneByteString(t *testing.T) {
	annotate := func() string {
		d := deployment("web:1", 1)
		for i := range 50 {
			d.Labels[fmt.Sprint("label-", i)] = "x"
		}
		return annotationOf(t, d)
	}
	want := annotate()
	if os.Getenv("PRINT_ANNOTATION") != "" {
		fmt.Println(want)
		return
	}
	for range 1000 {
		require.Equal(t, want, annotate())
	}
	for range 3 {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "PRINT_ANNOTATION=1")
		out, err := child.Output()
		require.NoError(t, err)
		require.Equal(t, want, strings.Split(string(out), "\n")[0])
	}
}

func TestTheAnnotationLeavesOutWhatIsNotTheCallers(t *testing.T) {
	live := deployment("web:1", 1)
	want := annotationOf(t, live)
	require.Equal(t, want, annotationOf(t, live), "annotating twice")
	live.UID, live.ResourceVersion, live.Generation, live.CreationTimestamp = "uid", "7", 3, metav1.Now()
	live.ManagedFields, live.Status.Replicas = []metav1.ManagedFieldsEntry{{Manager: "m"}}, 1
	live.Annotations[corev1.LastAppliedConfigAnnotation] = "{}"
	require.Equal(t, want, annotationOf(t, live.DeepCopy()), "copied from live")

	annotatedFirst := deployment("web:1", 1)
	annotationOf(t, annotatedFirst)
	outdated := live.DeepCopy()
	outdated.ResourceVersion, outdated.Status.Replicas, outdated.Annotations[patch.LastAppliedConfig] = "6", 0, "{}"
	for _, desired := range []*appsv1.Deployment{annotatedFirst, outdated} {
		result := calculate(t, live, desired)
		require.True(t, result.IsEmpty())
		require.False(t, result.AnnotationStale)
		require.NotContains(t, string(result.Current), "managedFields")
	}
	require.True(t, calculate(t, deployment("web:1", 1), annotatedFirst).IsEmpty(), "live has no annotations at all")
}

func TestAnnotatingNeverWritesToASharedMap(t *testing.T) {
	typed := deployment("web:1", 1)
	typed.Annotations = map[string]string{"a": "b"}
	typed.Spec.Template.Annotations = typed.Annotations
	annotationOf(t, typed)
	require.Equal(t, map[string]string{"a": "b"}, typed.Spec.Template.Annotations)

	content := map[string]any{"metadata": map[string]any{"annotations": map[string]string{"a": "b"}}}
	u := &unstructured.Unstructured{Object: content}
	annotationOf(t, u)
	require.Equal(t, "b", u.GetAnnotations()["a"])
	require.JSONEq(t, `{"metadata":{"annotations":{"a":"b"}}}`, toJSON(t, content))
}

func TestLegacyAnnotations(t *testing.T) {
	text, err := os.ReadFile("../testdata/cases/legacy-annotations.json")
	require.NoError(t, err)
	var cases []struct {
		Name, Key     string
		Live, Desired *unstructured.Unstructured
	}
	require.NoError(t, json.Unmarshal(text, &cases))
	require.NotEmpty(t, cases)
	goTypes := map[string]runtime.Object{
		"Deployment": &appsv1.Deployment{}, "Service": &corev1.Service{}, "ConfigMap": &corev1.ConfigMap{}, "Secret": &corev1.Secret{},
	}
	for _, c := range cases {
		maker, err := patch.New(patch.WithAnnotator(patch.NewAnnotator(c.Key)))
		require.NoError(t, err)
		dropped := c.Desired.DeepCopy()
		unstructured.RemoveNestedField(dropped.Object, "metadata", "labels", "tier")
		for _, like := range []runtime.Object{goTypes[c.Live.GetKind()], new(unstructured.Unstructured)} {
			compare := func(desired *unstructured.Unstructured) *patch.PatchResult {
				a, b := like.DeepCopyObject(), like.DeepCopyObject()
				require.NoError(t, json.Unmarshal([]byte(toJSON(t, c.Live)), a))
				require.NoError(t, json.Unmarshal([]byte(toJSON(t, desired)), b))
				result, err := maker.Calculate(a, b)
				require.NoError(t, err)
				return result
			}
			require.Empty(t, paths(compare(c.Desired)), c.Name)
			require.True(t, compare(c.Desired).AnnotationStale, c.Name)
			require.JSONEq(t, `{"metadata":{"labels":{"tier":null}}}`, string(compare(dropped).Patch), c.Name)
		}
		if c.Key != patch.LastAppliedConfig {
			require.True(t, calculate(t, c.Live, dropped).IsEmpty(), "kubectl's annotation is no fallback")
		}
	}
}

func TestAnnotationStaleFollowsShapeNotValues(t *testing.T) {
	live := applied(t, deployment("web:1", 1), deployment("web:1", 1))
	require.False(t, calculate(t, live, deployment("web:2", 0)).AnnotationStale)
	require.True(t, calculate(t, deployment("web:1", 1), deployment("web:1", 1)).AnnotationStale)

	live.Spec.Paused = true
	adopting := deployment("web:1", 1)
	adopting.Spec.Paused = true
	result := calculate(t, live, adopting)
	require.True(t, result.IsEmpty() && result.AnnotationStale, "a field that live already has is now the caller's")
}

func zipped(t testing.TB, entries ...string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i, content := range entries {
		entry, err := w.Create(fmt.Sprint(i))
		require.NoError(t, err)
		_, err = entry.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return base64.StdEncoding.EncodeToString(archive.Bytes())
}

func withAnnotation(value string) *appsv1.Deployment {
	d := deployment("web:1", 1)
	d.Annotations = map[string]string{patch.LastAppliedConfig: value}
	return d
}

func TestBadAnnotations(t *testing.T) {
	for value, want := range map[string]error{
		`{"spec":{"repl`:      patch.ErrBadAnnotation,
		`null`:                patch.ErrBadAnnotation,
		`[]`:                  patch.ErrBadAnnotation,
		`{"a":1,"a":2}`:       patch.ErrBadAnnotation,
		zipped(t):             patch.ErrBadAnnotation,
		zipped(t, "{}", "{}"): patch.ErrBadAnnotation,
		zipped(t, "{}")[:60]:  patch.ErrBadAnnotation,
		zipped(t, strings.Repeat(" ", 16<<20)+"{}"): patch.ErrTooLarge,
	} {
		_, err := patch.CalculatePatch(withAnnotation(value), deployment("web:1", 1))
		require.ErrorIs(t, err, want)
		require.ErrorContains(t, err, "Deployment shop/web")
		_, err = patch.DefaultAnnotator.GetOriginalConfiguration(withAnnotation(value))
		require.ErrorIs(t, err, want)
	}
	for _, harmless := range []string{"", `{"spec":{"template":{"spec":{"containers":[null]}}}}`, `{"spec":7}`} {
		require.True(t, calculate(t, withAnnotation(harmless), deployment("web:1", 1)).IsEmpty())
	}
	original, err := patch.DefaultAnnotator.GetOriginalConfiguration(withAnnotation(""))
	require.NoError(t, err)
	require.Nil(t, original)
}

func FuzzAnnotation(f *testing.F) {
	for _, seed := range []string{"", "{}", "e30=", `{"spec":{"template":{"spec":{"containers":[null,{"name":"x"}]}}}}`, zipped(f), zipped(f, `{"a":1}`)} {
		f.Add([]byte(seed), false)
		decoded, _ := base64.StdEncoding.DecodeString(seed)
		f.Add(decoded, true)
	}
	f.Fuzz(func(t *testing.T, value []byte, encode bool) {
		if encode {
			value = base64.StdEncoding.AppendEncode(nil, value)
		}
		live := withAnnotation(string(value))
		original, err := patch.DefaultAnnotator.GetOriginalConfiguration(live)
		result, calculateErr := patch.CalculatePatch(live, deployment("web:1", 1))
		require.Equal(t, err == nil, calculateErr == nil)
		if err == nil {
			require.True(t, original == nil || json.Valid(original))
			require.Empty(t, paths(result), "live holds nothing that desired does not set")
		}
	})
}

// noise returns text that does not compress.
func noise(seed, size int) string {
	var text []byte
	for len(text) < size {
		sum := sha256.Sum256(fmt.Append(nil, seed, len(text)))
		text = base64.RawURLEncoding.AppendEncode(text, sum[:])
	}
	return string(text[:size])
}

func configMap(keys int, key, value func(int) string) *corev1.ConfigMap {
	c := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: noise(0, 100)}, Data: map[string]string{"short": "kept"}}
	for i := range keys {
		c.Data[key(i)] = value(i)
	}
	return c
}

func TestLargeObjectsFitTheServersLimit(t *testing.T) {
	numbered := func(i int) string { return fmt.Sprintf("configuration-key-%05d", i) }
	crowded := configMap(1, numbered, func(int) string { return noise(1, 100_000) })
	crowded.Annotations = map[string]string{"note": noise(2, 200_000)}
	for form, c := range map[string]*corev1.ConfigMap{
		`{"data":{"configuration-key-00000":"redacted","short":"kept"}`: configMap(1, numbered, func(int) string { return noise(1, 1<<20) }),
		`{"data":{"configuration-key-00000":"redacted"`:                 crowded,
		"UEsDB": configMap(10_000, numbered, func(i int) string { return noise(i, 60) }),
	} {
		desired := c.DeepCopy()
		require.True(t, strings.HasPrefix(annotationOf(t, c), form))
		require.LessOrEqual(t, len(patch.LastAppliedConfig+c.Annotations[patch.LastAppliedConfig]+"note"+c.Annotations["note"]), 256<<10)
		result := calculate(t, c, desired)
		require.True(t, result.IsEmpty())
		require.False(t, result.AnnotationStale)
		require.Contains(t, string(result.Original), c.Name)
		delete(desired.Data, numbered(0))
		require.Equal(t, []string{"data.configuration-key-00000"}, paths(calculate(t, c, desired)))
	}

	hopeless := configMap(5000, func(i int) string { return noise(i, 100) }, numbered)
	require.ErrorIs(t, patch.SetLastAppliedAnnotation(hopeless), patch.ErrTooLarge)
	require.Nil(t, hopeless.Annotations)
	_, err := calculate(t, configMap(0, nil, nil), hopeless).Request()
	require.ErrorIs(t, err, patch.ErrTooLarge)
}

func TestLongListKeysAreNeverElided(t *testing.T) {
	last, name := deployment("web:1", 1), noise(1, 200)
	last.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: name, Value: noise(2, 300_000)}}
	require.Equal(t, []string{"spec.template.spec.containers[name=web].env[name=" + name + "]"},
		paths(calculate(t, applied(t, last, last), deployment("web:1", 1))))
}

func TestSecretValuesAreNeverStoredOrShown(t *testing.T) {
	secret := func(password string) *corev1.Secret {
		return &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: "login", Annotations: map[string]string{"tool/copy": `{"password":"` + password + `"}`}},
			Data:       map[string][]byte{"a": []byte(password)}, StringData: map[string]string{"b": password},
		}
	}
	require.Equal(t, annotationOf(t, secret("hunter-one")), annotationOf(t, secret("other")))

	live := secret("hunter-one")
	live.StringData = nil
	live.Annotations[patch.LastAppliedConfig] = toJSON(t, secret("hunter-old"))
	live.Annotations[corev1.LastAppliedConfigAnnotation] = toJSON(t, secret("hunter-old"))
	result := calculate(t, live, secret("hunter-two"))
	require.True(t, result.AnnotationStale)
	require.Equal(t, []string{"data.a", "data.b", `metadata.annotations["tool/copy"]`}, paths(result))
	require.Contains(t, string(result.Patch), base64.StdEncoding.EncodeToString([]byte("hunter-two")))

	refusing := patch.NewPatchMaker(nil, patch.K8sStrategicMergePatcher{PreconditionFuncs: refuseAll}, nil)
	_, err := refusing.Calculate(live, secret("hunter-two"))
	require.Error(t, err)
	shown := fmt.Sprint(result, result.Changes(), toJSON(t, result.Changes()), err)
	require.NotContains(t, shown, "hunter")
	require.NotContains(t, shown, base64.StdEncoding.EncodeToString([]byte("hunter")))
}

func TestAMakerAnnotatesUnderTheKeyThatItReads(t *testing.T) {
	maker, err := patch.New(patch.WithAnnotator(patch.NewAnnotator("example.com/applied")))
	require.NoError(t, err)
	for key, maker := range map[string]*patch.PatchMaker{"example.com/applied": maker, patch.LastAppliedConfig: new(patch.PatchMaker)} {
		obj := &corev1.ConfigMap{Data: map[string]string{"a": "b"}}
		require.NoError(t, maker.SetLastAppliedAnnotation(obj))
		require.Equal(t, map[string]string{key: `{"data":{"a":"b"}}`}, obj.Annotations)
		require.ErrorIs(t, maker.SetLastAppliedAnnotation(nil), patch.ErrNilObject)
	}
}
