package peers

import (
	"cmp"
	"os"
	"testing"

	older "github.com/cisco-open/k8s-objectmatcher/patch"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
	"github.com/objectmatcher/objectmatcher/patch"
)

// BenchmarkAnnotationSizes adds up the annotations of the objects under the folder $MANIFESTS. `make sizes` runs it.
func BenchmarkAnnotationSizes(b *testing.B) {
	objects, err := manifest.Reader{}.Load(cmp.Or(os.Getenv("MANIFESTS"), "../../examples"))
	require.NoError(b, err)
	for name, annotate := range map[string]func(runtime.Object) error{
		"default":           patch.SetLastAppliedAnnotation,
		"compact":           patch.NewCompactAnnotator(patch.LastAppliedConfig).SetLastAppliedAnnotation,
		"k8s-objectmatcher": older.DefaultAnnotator.SetLastAppliedAnnotation,
	} {
		b.Run(name, func(b *testing.B) {
			totals := map[string]float64{}
			for _, o := range objects {
				u, unit := o.Unstructured(), "KB-others"
				require.NoError(b, annotate(u))
				if o.Kind == "CustomResourceDefinition" {
					unit = "KB-CRDs"
				}
				totals[unit] += float64(len(u.GetAnnotations()[patch.LastAppliedConfig])) / 1000
			}
			for unit, total := range totals {
				b.ReportMetric(total, unit)
			}
		})
	}
}
