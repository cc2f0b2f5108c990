package apply_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

const keep = "objectmatcher/keep"

func annotated[T client.Object](obj T, key, value string) T {
	obj.SetAnnotations(map[string]string{key: value})
	return obj
}

// annotate is an admin's edit. An empty value removes the annotation.
func (h *household) annotate(like client.Object, key, value string) {
	h.edit(like, func(obj client.Object) {
		annotations := map[string]string{key: value}
		for other, text := range obj.GetAnnotations() {
			if other != key {
				annotations[other] = text
			}
		}
		if value == "" {
			delete(annotations, key)
		}
		obj.SetAnnotations(annotations)
	})
}

// isTied reports whether a near child has both the label and the reference, and fails if it has only one.
func (h *household) isTied(like client.Object) bool {
	h.Helper()
	stored := h.stored(like)
	isControlled := metav1.IsControlledBy(stored, h.parent)
	require.Equal(h, isControlled, stored.GetLabels()["example.com/child-of"] != "", "%v", stored)
	return isControlled
}

// one is a pass that names one child, and leaves its result in result.
func (h *household) one(result *apply.Result, desired client.Object, opts ...patch.CalculateOption) naming {
	return func(pass *apply.Pass) (bool, error) {
		*result, _ = pass.Apply(h.Context(), desired, opts...)
		return true, nil
	}
}

func TestAPasswordOutlivesItsOwnerUnlessTheOperatorLetsItGo(t *testing.T) {
	h, once := newHousehold(t), patch.SetOnce("stringData.a")
	var result apply.Result
	h.must("Ready", h.one(&result, plainSecret("password"), once))
	require.False(t, h.isTied(plainSecret("password")))
	h.must("Ready", h.one(&result, plainSecret("password"), once))
	require.Empty(t, h.requests)

	h.must("Ready", h.one(&result, annotated(plainSecret("password"), keep, "false"), once))
	require.True(t, h.isTied(plainSecret("password")))
	h.must("Ready", h.all())
	h.has(false, plainSecret("password"))
}

func TestAKeptChildLosesTheReferenceThatOtherCodeGaveIt(t *testing.T) {
	h, claim := newHousehold(t), &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "data"}}
	older := claim.DeepCopy()
	older.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(h.parent, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
	require.NoError(t, h.Create(t.Context(), older))
	var result apply.Result
	h.must("Ready", h.one(&result, claim))
	require.False(t, h.isTied(claim))
	require.Equal(t, apply.Patched, result.Action)
	require.Equal(t, "metadata.ownerReferences[uid=uid]", result.Changes[len(result.Changes)-1].Path)

	h.must("Ready", h.all(annotated(claim, keep, "false")))
	require.True(t, h.isTied(claim))
	h.must("Ready", h.all())
	h.has(true, claim) // only the garbage collector takes it
}

func TestAKeptChildIsReleasedEvenIfItsWriteFails(t *testing.T) {
	h := newHousehold(t)
	h.must("Ready", h.all(configMap("a", "")))
	h.annotate(configMap("a", ""), keep, "true")
	failing := func(_, _ []byte) (_, _ []byte, err error) { return nil, nil, errors.New("it cannot be compared") }
	_, err := h.pass("Failed", h.one(new(apply.Result), configMap("a", "changed"), failing))
	require.ErrorContains(t, err, "cannot be compared")
	require.False(t, h.isTied(configMap("a", "")))
}

func TestKeepUntiesAChildForAsLongAsItIsThere(t *testing.T) {
	h, named, unnamed := newHousehold(t), configMap("named", ""), configMap("unnamed", "")
	h.must("Ready", h.all(named, unnamed))
	h.annotate(named, keep, "true")
	h.annotate(unnamed, keep, "true")
	report, err := h.reconcile(h.all(named))
	require.NoError(t, err)
	require.Equal(t, []string{"patched ConfigMap named", "patched ConfigMap unnamed"}, summary(report.Results))
	require.False(t, h.isTied(named) || h.isTied(unnamed))
	h.must("Ready", h.all(named))
	require.Empty(t, h.requests)

	h.annotate(named, keep, "")
	h.must("Ready", h.all(named))
	require.True(t, h.isTied(named))

	h.must("Ready", h.all(annotated(configMap("named", ""), keep, "true")))
	require.False(t, h.isTied(named))
	h.must("Ready", h.all(named))
	require.True(t, h.isTied(named), "one pass is enough")
}

func TestAKeptFarChildIsNotListed(t *testing.T) {
	h := newHousehold(t)
	h.must("Ready", h.all(annotated(clusterRole("a"), keep, "true")))
	require.Empty(t, h.stored(h.parent).GetFinalizers())
}

func TestAPasswordIsAdoptedOnlyOnceItsOwnerIsGone(t *testing.T) {
	h, password := newHousehold(t), plainSecret("password")
	h.children.Adopt = func(_, _ client.Object) bool { return true }
	former := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "former"}}
	require.NoError(t, h.Create(t.Context(), annotated(plainSecret("password"), "example.com/child-of", "Deployment.apps/shop/former")))
	h.catchUp()
	h.lagging = true
	require.NoError(t, h.Create(t.Context(), former))
	_, err := h.pass("Failed", h.all(password))
	require.ErrorIs(t, err, apply.ErrOwned)
	require.ErrorContains(t, err, "remove its annotation example.com/child-of")

	require.NoError(t, h.Delete(t.Context(), former))
	h.refuse = map[string]error{"get former": errForbidden}
	_, err = h.pass("Failed", h.all(password))
	require.ErrorIs(t, err, apply.ErrOwned)
	h.refuse = nil
	h.must("Ready", h.all(password))
}

func TestASetOnceInsideAUsersFunctionStillKeepsThePassword(t *testing.T) {
	reencoding := func(inner patch.CalculateOption) patch.CalculateOption {
		return func(current, modified []byte) ([]byte, []byte, error) {
			var objects [2]map[string]any
			require.NoError(t, errors.Join(json.Unmarshal(current, &objects[0]), json.Unmarshal(modified, &objects[1])))
			current, _ = json.Marshal(objects[0])
			current, modified, err := inner(current, modified)
			if err != nil {
				return nil, nil, errors.New("in other words")
			}
			return current, modified, nil
		}
	}
	h := newHousehold(t)
	var result apply.Result
	h.must("Ready", h.one(&result, plainSecret("password"), reencoding(patch.SetOnce("stringData.a"))))
	require.False(t, h.isTied(plainSecret("password")))
	h.must("Ready", h.one(&result, plainSecret("plain"), reencoding(patch.IgnorePaths("stringData.a"))))
	require.True(t, h.isTied(plainSecret("plain")))
}
