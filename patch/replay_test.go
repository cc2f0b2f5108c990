package patch_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/objectmatcher/objectmatcher/internal/testing/patchcase"
	"github.com/objectmatcher/objectmatcher/patch"
)

// The recordings hold what a real server stored at each step. As long as the library sends
// what it sent then, they are that server's answers. `make recordings` makes them anew.
func TestPatchCasesAgainstTheirRecordings(t *testing.T) {
	const testdata, rerecord = "../testdata", "the library sends something else now; if that is right, run `make recordings`"
	scheme, groups := runtime.NewScheme(), runtime.NewSchemeBuilder(admissionv1.AddToScheme, appsv1.AddToScheme, autoscalingv2.AddToScheme,
		batchv1.AddToScheme, corev1.AddToScheme, networkingv1.AddToScheme, policyv1.AddToScheme, rbacv1.AddToScheme)
	require.NoError(t, groups.AddToScheme(scheme))
	names := patchcase.Names(testdata)
	require.NotEmpty(t, names)
	for _, name := range names {
		c, err := patchcase.Load(testdata, name, patchcase.ID)
		require.NoError(t, err)
		for _, form := range patchcase.Forms {
			ruledOut := c.Only != "" && c.Only != form
			lacksGoType := form == "typed" && !scheme.Recognizes(c.Create.GroupVersionKind())
			if ruledOut || lacksGoType {
				continue
			}
			t.Run(name+"/"+form, func(t *testing.T) {
				read := func(u *unstructured.Unstructured) runtime.Object {
					obj, err := patchcase.InForm(scheme, form, u)
					require.NoError(t, err)
					return obj
				}
				live := func(step patchcase.Step) runtime.Object {
					obj := read(step.Stored)
					if form == "typed" { // as typed clients leave it
						obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
					}
					return obj
				}
				steps, err := c.Replay(patchcase.RecordingFile(testdata, name, form))
				require.NoError(t, err)
				created := read(c.Create)
				require.NoError(t, patch.SetLastAppliedAnnotation(created))
				require.Equal(t, steps[0].Sent, created.(metav1.Object).GetAnnotations()[patch.LastAppliedConfig], rerecord)

				result := calculate(t, live(steps[len(c.Others)]), read(c.Desired))
				require.Equal(t, c.Want == "quiet", result.IsEmpty(), "%s\n%v", c.About, result.Changes())
				if result.IsEmpty() {
					return
				}
				request, err := result.Request()
				require.NoError(t, err)
				write := steps[len(c.Others)+1]
				require.JSONEq(t, write.Sent, string(request), "%s\n%s", c.About, rerecord)
				for pointer, want := range c.After {
					require.Equal(t, want, patchcase.At(write.Stored, pointer), "%s: %s", c.About, pointer)
				}
				next := calculate(t, live(write), read(c.Desired))
				require.True(t, next.IsEmpty() && !next.AnnotationStale, "one write must settle: %v", next.Changes())
			})
		}
	}
}
