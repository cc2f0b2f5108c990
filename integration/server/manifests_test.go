package server

import (
	"cmp"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
)

// TestManifestsAreQuiet checks every object under the folder $MANIFESTS that the
// server accepts. `make quiet MANIFESTS=folder` runs it.
func TestManifestsAreQuiet(t *testing.T) {
	objects, err := manifest.Reader{}.Load(cmp.Or(os.Getenv("MANIFESTS"), "../../examples"))
	require.NoError(t, err)
	c := start(t)
	c.prepareFor(t, objects)
	quiet, refused := map[string]int{}, 0
	for _, o := range objects {
		u := o.Unstructured()
		u.SetNamespace(cmp.Or(o.Namespace, "default"))
		u.SetResourceVersion("")
		if o.Kind == "Namespace" || o.Kind == "ServiceAccount" { // prepareFor may have taken the name
			u.SetName(o.Name + "-copy")
		}
		for _, form := range slices.Backward(forms) {
			desired := inForm(t, form, u)
			if desired == nil {
				continue
			}
			live, err := c.createAnnotated(t, desired, client.DryRunAll)
			if err != nil {
				refused++
				t.Logf("refused: %s: %s: %.200s", o.Source, o, err)
				break
			}
			if t.Run(o.String()+"/"+form, func(t *testing.T) {
				if requireQuiet(t, live, desired); form == "typed" { // which only a built-in kind has
					requireNothingForeign(t, live, desired)
				}
			}) {
				quiet[form]++
			}
		}
		if o.Kind == "CustomResourceDefinition" {
			c.install(t, o)
		}
	}
	t.Logf("%d objects: %d refused by the server, %d quiet unstructured, %d quiet typed",
		len(objects), refused, quiet["unstructured"], quiet["typed"])
	require.NotZero(t, quiet["unstructured"], "the server accepted nothing")
}

// prepareFor puts CRDs first, and makes the namespaces and service accounts that objects need.
func (c *cluster) prepareFor(t *testing.T, objects []manifest.Object) {
	rank := func(o manifest.Object) int { return slices.Index([]string{"CustomResourceDefinition"}, o.Kind) }
	slices.SortStableFunc(objects, func(a, b manifest.Object) int { return rank(b) - rank(a) })
	for _, o := range objects {
		namespace := cmp.Or(o.Namespace, "default")
		account := cmp.Or(o.JSON.Get("spec").Get("serviceAccountName").Text(), "default")
		for _, needed := range []client.Object{
			&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}},
			&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account}},
		} {
			if err := client.IgnoreAlreadyExists(c.Create(ctx, needed)); err != nil {
				t.Logf("%s: %v", o.Source, err)
			}
		}
	}
}

// install stores a CRD without its conversion webhook, which the server would dial.
func (c *cluster) install(t *testing.T, crd manifest.Object) {
	u := crd.Unstructured()
	u.SetResourceVersion("")
	if spec, ok := u.Object["spec"].(map[string]any); ok {
		delete(spec, "conversion")
	}
	if c.Create(ctx, u.DeepCopy()) == nil {
		c.awaitCRD(t, u)
	}
}
