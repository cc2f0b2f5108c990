package patch

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Maker compares a live object with a desired one. *PatchMaker implements it.
type Maker interface {
	Calculate(current, modified runtime.Object, opts ...CalculateOption) (*PatchResult, error)
}

// DefaultPatchMaker is the Maker behind CalculatePatch.
var DefaultPatchMaker = NewPatchMaker(DefaultAnnotator, &K8sStrategicMergePatcher{}, &BaseJSONMergePatcher{})

// defaultComparer knows the built-in kinds and Go types, and serves whatever has no options.
var defaultComparer = &compare.Comparer{Annotation: annotation.Form{Key: annotation.DefaultKey}, Kinds: new(schema.Resolver)}

// PatchMaker compares objects under one set of options. The zero value behaves as New() does.
type PatchMaker struct {
	comparer *compare.Comparer
	patchers patchers
	err      error // of NewPatchMaker's annotator
}

// New returns a PatchMaker. Make one and keep it, since it remembers what it
// learns from Go types and CRDs.
func New(opts ...Option) (*PatchMaker, error) {
	comparer, err := compare.New(append([]Option{WithAnnotator(DefaultAnnotator)}, opts...)...)
	if err != nil {
		return nil, err
	}
	return &PatchMaker{comparer: comparer}, nil
}

// NewPatchMaker returns a Maker built from the parts that k8s-objectmatcher used.
// Nil or stock patchers select this package's own patches. A caller's own patcher
// is handed the merged object as modified, and what it returns is the result.
//
// Deprecated: Use [New], with [WithAnnotator] for another key. In place of a patcher of your own,
// pass a [CalculateOption] to decide what is compared, or read [PatchResult.Changes] before you write.
func NewPatchMaker(a *Annotator, s StrategicMergePatcher, j JSONMergePatcher) Maker {
	comparer, err := a.comparer()
	forOlderCode := *comparer
	forOlderCode.ForOlderCode = true
	return &PatchMaker{&forOlderCode, choosePatchers(s, j), err}
}

func (p *PatchMaker) core() *compare.Comparer {
	if p.comparer == nil {
		return defaultComparer
	}
	return p.comparer
}

// SetLastAppliedAnnotation records in obj's annotations which fields obj sets, under the
// key that p reads. See [Annotator.SetLastAppliedAnnotation].
func (p *PatchMaker) SetLastAppliedAnnotation(obj runtime.Object) error {
	switch {
	case gotype.IsNil(obj):
		return ErrNilObject
	case p.err != nil:
		return p.err
	default:
		return compare.About(obj, p.core().Annotate(obj, nil))
	}
}
