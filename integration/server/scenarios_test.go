package server

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/patchcase"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// scenario is a file of testdata/cases/apply. The README there explains the fields.
type scenario struct {
	Setup              []*unstructured.Unstructured `json:"setup"`
	CRDs               bool                         `json:"crds"`
	FieldOwner         string                       `json:"fieldOwner"`
	StripManagedFields bool                         `json:"stripManagedFields"`
	Steps              []scenarioStep               `json:"steps"`
}

type scenarioStep struct {
	Apply   *unstructured.Unstructured `json:"apply"`
	Again   bool                       `json:"again"`
	Create  *unstructured.Unstructured `json:"create"`
	Install *unstructured.Unstructured `json:"install"`
	Restart bool                       `json:"restart"`
	Hook    *string                    `json:"hook"`
	Other   *struct {
		patchcase.Edit
		Self bool `json:"self"`
	} `json:"other"`

	Ignore     []string       `json:"ignore"`
	Want       string         `json:"want"`
	Overridden *bool          `json:"overridden"`
	Untouched  bool           `json:"untouched"`
	After      map[string]any `json:"after"`
}

// stripping is a cache that is up to date and keeps no managedFields.
type stripping struct{ client.Reader }

func (s stripping) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	err := s.Reader.Get(ctx, key, obj, opts...)
	obj.SetManagedFields(nil)
	return err
}

func TestApplyScenarios(t *testing.T) {
	c := start(t)
	hook := c.startWebhook(t)
	files, err := filepath.Glob(testdata + "/cases/apply/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		var outline scenario
		require.NoError(t, patchcase.ReadYAML(file, &outline))
		first := outline.Steps[slices.IndexFunc(outline.Steps, func(s scenarioStep) bool { return s.Apply != nil })]
		for _, form := range forms {
			if inForm(t, form, first.Apply) == nil {
				continue
			}
			t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml")+"/"+form, func(t *testing.T) {
				r := &scenarioRun{cluster: c, hook: hook, form: form, id: c.namespace(t)}
				require.NoError(t, patchcase.ReadYAML(file, &r.scenario, patchcase.ID, r.id, "hook-url", hook.url))
				r.begin(t)
				for i, step := range r.Steps {
					t.Logf("step %d", i+1)
					r.step(t, step)
				}
			})
		}
	}
}

type scenarioRun struct {
	*cluster
	scenario
	hook     *webhook
	form, id string

	operator client.Client
	opts     []patch.Option
	applier  *apply.Applier
	last     *unstructured.Unstructured
}

func (r *scenarioRun) begin(t *testing.T) {
	for _, u := range r.Setup {
		u.SetNamespace(r.id)
		if r.setUp(t, u); r.CRDs && u.GetKind() == "CustomResourceDefinition" {
			r.opts = append(r.opts, patch.WithCRDs(u))
		}
	}
	options := client.Options{Scheme: r.Scheme()}
	if r.StripManagedFields {
		options.Cache = &client.CacheOptions{Reader: stripping{r.Client}, Unstructured: true}
	}
	var err error
	r.operator, err = client.New(r.config, options)
	require.NoError(t, err)
	if r.FieldOwner != "" {
		r.operator = client.WithFieldOwner(r.operator, r.FieldOwner)
	}
	r.step(t, scenarioStep{Restart: true})
}

func (r *scenarioRun) step(t *testing.T, step scenarioStep) {
	var err error
	switch {
	case step.Restart:
		r.applier, err = apply.New(r.operator, r.opts...)
	case step.Hook != nil:
		r.hook.set(r.id, *step.Hook)
	case step.Install != nil:
		r.upgradeCRD(t, step.Install)
	case step.Create != nil:
		step.Create.SetNamespace(r.id)
		obj := inForm(t, r.form, step.Create)
		require.NoError(t, patch.SetLastAppliedAnnotation(obj))
		r.last, err = step.Create, r.operator.Create(ctx, obj)
	case step.Other != nil && step.Other.Self:
		err = r.operator.Patch(ctx, r.last.DeepCopy(), client.RawPatch(step.Other.PatchType(), step.Other.Patch))
	case step.Other != nil:
		r.editAs(t, r.last, step.Other.Edit)
	default:
		r.apply(t, step)
	}
	require.NoError(t, err)
}

func (r *scenarioRun) apply(t *testing.T, step scenarioStep) {
	if !step.Again {
		r.last = step.Apply
		r.last.SetNamespace(r.id)
	}
	var before string
	if step.Untouched {
		before = r.read(t, r.last).GetResourceVersion()
	}
	var opts []patch.CalculateOption
	if step.Ignore != nil {
		opts = append(opts, patch.IgnorePaths(step.Ignore...))
	}
	result, err := r.applier.Apply(ctx, inForm(t, r.form, r.last), opts...)
	got := string(result.Action)
	if errors.Is(err, apply.ErrImmutable) {
		got = "immutable"
	} else if err != nil {
		got = "error"
	}
	about := fmt.Sprint(result, err)
	require.Contains(t, strings.Split(step.Want, "|"), got, about)
	if step.Overridden != nil {
		require.Equal(t, *step.Overridden, len(result.Overridden) > 0, about)
	}
	stored := r.read(t, r.last)
	if step.Untouched {
		require.Equal(t, before, stored.GetResourceVersion(), about)
	}
	for pointer, want := range step.After {
		require.Equal(t, want, at(stored, pointer), "%s after %s", pointer, about)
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
