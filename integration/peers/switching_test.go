package peers

import (
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"

	older "github.com/cisco-open/k8s-objectmatcher/patch"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/patch"
)

var rounds = flag.Int("rounds", 1500, "how many random objects the two libraries are compared on")

type object interface {
	runtime.Object
	metav1.Object
}

func randomKind(source *randobj.Source) object {
	obj := randobj.Pick[object](source, &appsv1.Deployment{}, &appsv1.StatefulSet{}, &batchv1.CronJob{}, &corev1.Service{}, &corev1.ConfigMap{},
		&corev1.Secret{}, &corev1.PersistentVolumeClaim{}, &policyv1.PodDisruptionBudget{}, &networkingv1.NetworkPolicy{}, &networkingv1.Ingress{})
	source.Fill(obj)
	return obj
}

func mutated(source *randobj.Source, obj object, times int) object {
	obj = obj.DeepCopyObject().(object)
	for range times {
		source.Mutate(obj)
	}
	return obj
}

// named gives obj the identity of all objects here, and nothing else that only a server writes.
func named(obj object) object {
	obj.SetName("name")
	obj.SetNamespace("namespace")
	obj.SetUID("")
	obj.SetCreationTimestamp(metav1.Time{})
	obj.SetResourceVersion("")
	obj.SetSelfLink("")
	return obj
}

// stored returns obj as a server would hold it, with the older library's annotation of last.
func stored(t *testing.T, obj, last object) object {
	obj, last = named(obj.DeepCopyObject().(object)), named(last.DeepCopyObject().(object))
	require.NoError(t, older.DefaultAnnotator.SetLastAppliedAnnotation(last))
	annotations := map[string]string{older.LastAppliedConfig: last.GetAnnotations()[older.LastAppliedConfig]}
	maps.Copy(annotations, obj.GetAnnotations())
	obj.SetAnnotations(annotations)
	obj.SetUID("stored")
	obj.SetCreationTimestamp(metav1.Unix(1e9, 0))
	obj.SetResourceVersion("1")
	if secret, ok := obj.(*corev1.Secret); ok {
		secret.StringData = nil
	}
	return obj
}

func inForm(t *testing.T, typed bool, obj object) object {
	if typed {
		return obj
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	require.NoError(t, err)
	u := &unstructured.Unstructured{Object: content}
	kinds, _, err := scheme.Scheme.ObjectKinds(obj)
	require.NoError(t, err)
	u.SetGroupVersionKind(kinds[0])
	return u
}

// olderFinds reports whether the older library's patch has anything in it. On some objects it fails instead.
func olderFinds(current, modified object, opts ...older.CalculateOption) (differs, answered bool) {
	result, err := older.DefaultPatchMaker.Calculate(current, modified, opts...)
	return err == nil && !result.IsEmpty(), err == nil
}

// exceptions maps a pattern for the text of a change to the reason why the libraries disagree on it.
// docs/migration.md lists the same.
type exceptions map[string]string

func (e exceptions) cover(change patch.Change) bool {
	for pattern := range e {
		if regexp.MustCompile(pattern).MatchString(change.String()) {
			return true
		}
	}
	return false
}

var olderIsBlindTo = exceptions{
	`: (80 -> "80"|"80" -> 80)$`: "it takes an IntOrString's digits for a number",
	`^data\W`:                    "it does not know that stringData becomes data",
	`\.ports: `:                  "it takes ports with one number for one port",
	`"(http|requiredDuringSchedulingIgnoredDuringExecution)":\{\}`: "it drops a block that holds nothing but a nil list",
}

func TestWhatTheOlderLibraryFindsQuietCausesNoWrite(t *testing.T) {
	source, quiet, heldBack := randobj.New(1), 0, 0
	for round := range *rounds {
		last, typed := randomKind(source), round%2 == 0
		live := inForm(t, typed, stored(t, mutated(source, last, source.IntN(3)), last))
		desired := inForm(t, typed, named(mutated(source, last, source.IntN(3))))
		if differs, answered := olderFinds(live, desired, older.IgnoreStatusFields()); differs || !answered {
			continue
		}
		quiet++
		ours, err := patch.DefaultPatchMaker.Calculate(live, desired, patch.IgnoreStatusFields())
		require.NoError(t, err)
		// Blanks go along with an exception, so one such change explains the write.
		require.True(t, ours.IsEmpty() || slices.ContainsFunc(ours.Changes(), olderIsBlindTo.cover), "round %d: %v", round, ours.Changes())

		plain, err := patch.CalculatePatch(live, desired)
		require.NoError(t, err)
		if ours.IsEmpty() && !plain.IsEmpty() {
			heldBack++
		}
	}
	t.Logf("of %d objects the older library finds %d quiet, and CalculatePatch alone would write %d of those", *rounds, quiet, heldBack)
	require.NotZero(t, heldBack, "no object had a blank")
}

// These pass unnoticed only where nothing shows that a write took place, since a desired object may differ in the same ways.
var unlessWritten = exceptions{
	`^(metadata\.(generation|deletion\w+)|status): removed|^status\.\w+: removed [[{]`: "desired leaves it out",
	`^status[\w.]*: added (\{\}|\[\{\}|\{"\w+":\{)`:                                    "the status holds no value",
	`^spec\.(sessionAffinityConfig|volumeClaimTemplates)`:                              "the server ignores it, or parts of it",
	`(finalizers|volumeDevices): \[.*\] -> `:                                           "its order means nothing",
	`(added|removed|->) (""|0|\[\]|\{("\w+":"",?)+\})$`:                                "it is a blank",
}

func TestEveryEventThatTheOlderLibraryFiresOnFiresHere(t *testing.T) {
	source, fired := randobj.New(2), 0
	for round := range *rounds {
		last, typed := randomKind(source), round%2 == 0
		earlier := mutated(source, last, source.IntN(2))
		before, after := inForm(t, typed, stored(t, earlier, last)), inForm(t, typed, stored(t, mutated(source, earlier, 1), last))
		fires, _ := olderFinds(before, after)
		if onEveryResync, _ := olderFinds(before, before); !fires || onEveryResync {
			continue
		}
		fired++
		differences, err := patch.Diff(before, after)
		require.NoError(t, err)

		bare, err := patch.DefaultPatchMaker.Calculate(before, after)
		require.NoError(t, err)
		if bare.IsEmpty() && len(differences) > 0 && !slices.ContainsFunc(differences, unlessWritten.cover) {
			t.Errorf("round %d: without managedFields this is dropped: %.400s", round, fmt.Sprint(differences))
		}

		before.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "operator"}})
		after.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "admin"}})
		ours, err := patch.DefaultPatchMaker.Calculate(before, after)
		require.NoError(t, err)
		require.Equal(t, len(differences) == 0, ours.IsEmpty(), "round %d: %v", round, differences)
	}
	t.Logf("the older library fires on %d of %d events", fired, *rounds)
	require.Greater(t, fired, *rounds/10)
}

func TestAnEmptyStringCausesAWriteIfTheOlderAnnotationEqualsOurs(t *testing.T) {
	for form, keys := range map[string]int{"plain": 1, "zipped": 10_000} {
		last := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "name"}, Data: map[string]string{}}
		for i := range keys {
			last.Data[fmt.Sprintf("configuration-key-%05d", i)] = "value"
		}
		live, desired := last.DeepCopy(), last.DeepCopy()
		require.NoError(t, older.DefaultAnnotator.SetLastAppliedAnnotation(live))
		if form == "plain" { // as the older library's early releases stored it
			text, err := older.DefaultAnnotator.GetOriginalConfiguration(live)
			require.NoError(t, err)
			live.Annotations[older.LastAppliedConfig] = string(text)
		}
		desired.Data["empty"] = ""
		differs, answered := olderFinds(live, desired)
		require.True(t, answered && !differs, form)
		ours, err := patch.DefaultPatchMaker.Calculate(live, desired)
		require.NoError(t, err)
		require.Equal(t, `{"data":{"empty":""}}`, string(ours.Patch), form)
	}
}

func TestWithoutASignOfAWriteARemovedFinalizerIsMissed(t *testing.T) {
	withFinalizers := func(names ...string) object {
		config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Finalizers: names}}
		return inForm(t, false, stored(t, config, &corev1.ConfigMap{}))
	}
	before, after := withFinalizers("example.com/a", "example.com/b"), withFinalizers("example.com/a")
	fires, _ := olderFinds(before, after)
	require.True(t, fires)
	ours, err := patch.DefaultPatchMaker.Calculate(before, after)
	require.NoError(t, err)
	require.True(t, ours.IsEmpty())
	changes, err := patch.Diff(before, after)
	require.NoError(t, err)
	require.Len(t, changes, 1)
}
