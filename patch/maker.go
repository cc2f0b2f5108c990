package patch

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Maker compares a live object with a desired one.
type Maker interface {
	Calculate(current, modified runtime.Object, opts ...CalculateOption) (*PatchResult, error)
}

// DefaultPatchMaker is the Maker behind CalculatePatch.
var DefaultPatchMaker = NewPatchMaker(DefaultAnnotator, &K8sStrategicMergePatcher{}, &BaseJSONMergePatcher{})

// PatchMaker implements Maker. The zero value behaves as New() does.
type PatchMaker struct {
	annotator *Annotator
	kinds     *schema.Resolver
	patchers  patchers
}

// Option configures New.
type Option func(*config) error

type config PatchMaker

// New returns a PatchMaker. Make one and keep it, since it remembers what it
// learns from Go types and CRDs.
func New(opts ...Option) (*PatchMaker, error) {
	maker := &PatchMaker{annotator: DefaultAnnotator, kinds: new(schema.Resolver)}
	for _, opt := range opts {
		if opt == nil {
			continue
		}
		if err := opt((*config)(maker)); err != nil {
			return nil, err
		}
	}
	return maker, nil
}

// NewPatchMaker returns a Maker built from the parts that k8s-objectmatcher used.
// Nil or stock patchers select this package's own patches. A caller's own patcher
// is handed the merged object as modified, and what it returns is the result.
func NewPatchMaker(a *Annotator, s StrategicMergePatcher, j JSONMergePatcher) Maker {
	return &PatchMaker{annotator: a, patchers: choosePatchers(s, j)}
}

// WithAnnotator selects the annotation key. The default is DefaultAnnotator's.
func WithAnnotator(a *Annotator) Option {
	return func(c *config) error {
		if a == nil {
			return errors.New("WithAnnotator: the annotator is nil")
		}
		c.annotator = a
		return a.err
	}
}

// WithScheme gives unstructured objects the list keys and quantities of the Go
// types in s, and tells the kind of typed custom resources. The built-in kinds need
// no scheme. Nothing may be added to s while the PatchMaker is in use.
func WithScheme(s *runtime.Scheme) Option {
	return func(c *config) error {
		if s == nil {
			return errors.New("WithScheme: the scheme is nil")
		}
		c.kinds.Schemes = append(c.kinds.Schemes, s)
		return nil
	}
}

// WithCRDs teaches the merge the list-map keys, sets, atomic maps, defaults and
// quantities of apiextensions.k8s.io/v1 CustomResourceDefinitions, typed or
// unstructured. Status is compared for a version without a status subresource.
func WithCRDs(crds ...runtime.Object) Option {
	return func(c *config) error {
		for i, crd := range crds {
			if gotype.IsNil(crd) {
				return fmt.Errorf("WithCRDs: argument %d: %w", i, ErrNilObject)
			}
			text, err := encode.Append(nil, crd, encode.Object)
			if err == nil {
				err = c.kinds.AddCRD(jsondoc.MustParse(text))
			}
			if err != nil {
				return fmt.Errorf("WithCRDs: %w", about(crd, err))
			}
		}
		return nil
	}
}

func (p *PatchMaker) resolver() *schema.Resolver {
	if p.kinds == nil {
		return &defaultKinds
	}
	return p.kinds
}

// SetLastAppliedAnnotation annotates obj under the key that p reads.
func (p *PatchMaker) SetLastAppliedAnnotation(obj runtime.Object) error {
	return p.annotator.annotate(p.resolver(), obj, nil)
}
