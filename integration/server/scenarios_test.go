package server

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/testing/applycase"
	"github.com/objectmatcher/objectmatcher/internal/testing/patchcase"
	"github.com/objectmatcher/objectmatcher/patch"
)

func TestApplyScenarios(t *testing.T) {
	c := start(t)
	hook := c.startWebhook(t)
	names := applycase.Names(testdata)
	require.NotEmpty(t, names)
	for _, name := range names {
		outline, err := applycase.Load(testdata, name, patchcase.ID)
		require.NoError(t, err)
		for _, form := range outline.Forms() {
			t.Run(name+"/"+form, func(t *testing.T) {
				r := &scenarioRun{cluster: c, hook: hook, id: c.namespace(t), recorder: new(applycase.Recorder)}
				r.begin(t, name, form)
				for i, step := range r.scenario.Steps {
					t.Logf("step %d", i+1)
					r.step(t, step)
				}
				text, err := r.recorder.Text(r.scenario, r.id)
				require.NoError(t, err)
				checkRecording(t, patchcase.RecordingFile(testdata, name, form), text)
			})
		}
	}
}

type scenarioRun struct {
	*cluster
	hook     *webhook
	id       string
	recorder *applycase.Recorder

	scenario *applycase.Scenario
	operator *applycase.Operator
	// own is the operator's client, for what it sends without the library.
	own client.Client
}

func (r *scenarioRun) begin(t *testing.T, name, form string) {
	var err error
	r.scenario, err = applycase.Load(testdata, name, r.id)
	require.NoError(t, err)
	for _, u := range r.scenario.Setup {
		r.setUp(t, u)
	}
	config := rest.CopyConfig(r.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		r.recorder.Next = next
		return r.recorder
	})
	r.operator, r.own = &applycase.Operator{Scenario: r.scenario, Client: r.scenario.Client(t, config), Form: form}, r.Client
	if owner := r.scenario.FieldOwner; owner != "" {
		r.operator.Client, r.own = client.WithFieldOwner(r.operator.Client, owner), client.WithFieldOwner(r.own, owner)
	}
}

func (r *scenarioRun) step(t *testing.T, step applycase.Step) {
	subject := r.scenario.Subject().DeepCopy()
	var before string
	if step.Untouched {
		before = r.read(t, subject).GetResourceVersion()
	}
	switch {
	case step.Hook != nil:
		r.hook.set(r.id, *step.Hook)
	case step.Install != nil:
		r.upgradeCRD(t, step.Install)
	case step.Create != nil:
		obj := inForm(t, r.operator.Form, step.Create)
		require.NoError(t, patch.SetLastAppliedAnnotation(obj))
		require.NoError(t, r.own.Create(ctx, obj))
	case step.Other != nil && step.Other.Self:
		require.NoError(t, r.own.Patch(ctx, subject, client.RawPatch(step.Other.PatchType(), step.Other.Patch)))
	case step.Other != nil:
		r.editAs(t, subject, step.Other.Edit)
	default:
		r.operator.Do(t, step)
	}
	if step.Untouched {
		require.Equal(t, before, r.read(t, subject).GetResourceVersion())
	}
	for pointer, want := range step.After {
		require.Equal(t, want, at(r.read(t, subject), pointer), pointer)
	}
}

// upgradeCRD creates or updates a CRD, and waits until its objects are served by the new schema.
func (c *cluster) upgradeCRD(t *testing.T, crd *unstructured.Unstructured) {
	t.Helper()
	marked, mark := crd.DeepCopy(), fmt.Sprint("revision ", names.Add(1))
	versions, _, _ := unstructured.NestedFieldNoCopy(marked.Object, "spec", "versions")
	first := versions.([]any)[0].(map[string]any)
	require.NoError(t, unstructured.SetNestedField(first, mark, "schema", "openAPIV3Schema", "description"))
	require.NoError(t, c.Apply(ctx, client.ApplyConfigurationFromUnstructured(marked), client.FieldOwner("installer"), client.ForceOwnership))
	c.awaitCRD(t, crd)
	eventually(t, "the published schema", func() bool {
		return strings.Contains(string(c.openAPI(fmt.Sprint(at(crd, "/spec/group"), "/", first["name"]))), mark+`"`)
	})
}

// openAPI returns the document of a group and version, or nil.
func (c *cluster) openAPI(groupVersion string) []byte {
	text, _ := discovery.NewDiscoveryClientForConfigOrDie(c.config).RESTClient().Get().AbsPath("/openapi/v3/apis", groupVersion).DoRaw(ctx)
	return text
}
