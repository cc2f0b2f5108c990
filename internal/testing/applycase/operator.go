package applycase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/testing/patchcase"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// Client returns the operator's client. It sends no request but the library's, so it needs no discovery.
func (s *Scenario) Client(t *testing.T, config *rest.Config) client.Client {
	config = rest.CopyConfig(config)
	config.ContentType, config.QPS = runtime.ContentTypeJSON, -1
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(s.Subject().GroupVersionKind(), meta.RESTScopeNamespace)
	for kind := range scheme.Scheme.AllKnownTypes() {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	c, err := client.New(config, client.Options{Mapper: mapper})
	require.NoError(t, err)
	if s.StripManagedFields {
		c, err = client.New(config, client.Options{Mapper: mapper, Cache: &client.CacheOptions{Reader: stripping{c}, Unstructured: true}})
		require.NoError(t, err)
	}
	return c
}

// stripping is a cache that is up to date and keeps no managedFields.
type stripping struct{ client.Reader }

func (s stripping) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	err := s.Reader.Get(ctx, key, obj, opts...)
	obj.SetManagedFields(nil)
	return err
}

// Operator is the program that calls the library in a scenario.
type Operator struct {
	Scenario *Scenario
	Client   client.Client
	Form     string

	applier *apply.Applier
	desired *unstructured.Unstructured
}

// Do takes a step if it is the operator's, and checks what the library returns.
func (o *Operator) Do(t *testing.T, step Step) {
	if o.applier == nil || step.Restart {
		o.start(t, cmp.Or(step.Program, "operator"))
	}
	if !step.IsCall() {
		return
	}
	if step.Apply != nil {
		o.desired = step.Apply
	}
	desired, err := patchcase.InForm(scheme.Scheme, o.Form, o.desired)
	require.NoError(t, err)
	var opts []patch.CalculateOption
	if step.Ignore != nil {
		opts = append(opts, patch.IgnorePaths(step.Ignore...))
	}
	if step.SetOnce != nil {
		opts = append(opts, patch.SetOnce(step.SetOnce...))
	}
	call := o.applier.Apply
	if step.Recreate {
		call = o.applier.Recreate
	}
	result, err := call(t.Context(), desired.(client.Object), opts...)
	about := fmt.Sprint(result, err)
	require.Contains(t, strings.Split(step.Want, "|"), outcome(result, err), about)
	require.Contains(t, about, step.Says)
	if step.Overridden != nil {
		require.Equal(t, *step.Overridden, len(result.Overridden) > 0, about)
	}
}

func (o *Operator) start(t *testing.T, program string) {
	var opts []patch.Option
	if o.Scenario.Compact {
		opts = append(opts, patch.WithAnnotator(patch.NewCompactAnnotator(patch.LastAppliedConfig)))
	}
	for _, u := range o.Scenario.Setup {
		if o.Scenario.CRDs && u.GetKind() == "CustomResourceDefinition" {
			opts = append(opts, patch.WithCRDs(u))
		}
	}
	var err error
	o.applier, err = apply.NewWithConfig(o.Client, apply.Config{FieldManager: program}, opts...)
	require.NoError(t, err)
}

func outcome(result apply.Result, err error) string {
	switch {
	case errors.Is(err, apply.ErrImmutable):
		return "immutable"
	case err != nil:
		return "error"
	default:
		return string(result.Action)
	}
}
