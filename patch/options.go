package patch

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// Option configures a PatchMaker, or an Applier of package apply.
type Option func(*config) error

type config = compare.Comparer

// WithAnnotator selects the key and the size of the last-applied annotation. The default is DefaultAnnotator.
func WithAnnotator(a *Annotator) Option {
	return func(c *config) error {
		if a == nil {
			return errors.New("WithAnnotator: the annotator is nil")
		}
		own, err := a.comparer()
		c.Annotation = own.Annotation
		return err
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
		c.Kinds.Schemes = append(c.Kinds.Schemes, s)
		return nil
	}
}

// WithCRDs teaches the merge the list-map keys, sets, atomic maps, defaults, nullable
// fields and quantities of apiextensions.k8s.io/v1 CustomResourceDefinitions, typed or
// unstructured. Status is compared for a version without a status subresource.
func WithCRDs(crds ...runtime.Object) Option {
	return func(c *config) error {
		for i, crd := range crds {
			if gotype.IsNil(crd) {
				return fmt.Errorf("WithCRDs: argument %d: %w", i, ErrNilObject)
			}
			text, err := encode.Append(nil, crd, encode.Canonical)
			if err == nil {
				err = c.Kinds.AddCRD(jsondoc.MustParse(text))
			}
			if err != nil {
				return fmt.Errorf("WithCRDs: %w", compare.About(crd, err))
			}
		}
		return nil
	}
}

// WithOpenAPI teaches the merge what WithCRDs does, from the JSON documents that a server
// gives at /openapi/v3/apis/GROUP/VERSION. Any service account may read those, where
// reading a CRD takes a right of its own. An Applier from apply.ForManager fetches them itself.
//
// A CRD outranks a document. Built-in kinds, and those of an aggregated server, are passed over.
func WithOpenAPI(documents ...[]byte) Option {
	return func(c *config) error {
		for i, text := range documents {
			document, err := jsondoc.Parse(bytes.Clone(text))
			if err == nil {
				err = c.Kinds.AddOpenAPI(document)
			}
			if err != nil {
				return fmt.Errorf("WithOpenAPI: document %d: %w", i+1, err)
			}
		}
		return nil
	}
}

// WithExclusivePaths makes parts of an object yours alone. Under these paths, which are in
// the syntax of IgnorePaths, whatever desired does not set and the server did not fill in
// is drift, and is removed: a hand-added privileged: true, variable, container or selector
// key. So is a placeholder that someone filled. A workload's replicas never are.
//
// Telling a default from drift takes a schema. For a custom resource without its CRD or
// OpenAPI document, a path that selects anything outside metadata makes the comparison fail.
// What a mutating webhook adds counts as drift, so leave that out of the paths, or use
// package apply, which settles on it.
func WithExclusivePaths(paths ...string) Option {
	parsed, err := parsePaths(paths)
	return func(c *config) error {
		if err != nil {
			return fmt.Errorf("WithExclusivePaths: %w", err)
		}
		c.Exclusive = append(c.Exclusive, parsed...)
		return nil
	}
}

// WithTakeover adopts objects from other tools. For an object without the last-applied
// annotation, what these field managers own counts as last applied, so what desired does
// not set is removed: the old keys of a selector, or a container under its old name.
// Defaults, allocated values, a Secret's data and a pod template's annotations stay, so an
// object that already matches restarts no pod.
//
// The names are those in metadata.managedFields, such as "kubectl-client-side-apply",
// "kubectl" for its server-side apply, and "helm". Without managedFields nothing is removed.
func WithTakeover(managers ...string) Option {
	return func(c *config) error {
		if slices.Contains(managers, "") {
			return errors.New("WithTakeover: a manager's name is empty")
		}
		c.Takeover = append(c.Takeover, managers...)
		return nil
	}
}

// WithImmutablePaths names the fields of a kind that an admission webhook or policy keeps immutable, since its
// refusal is in words of its own. If validation or admission refuses a patch that changes one of these paths,
// which are in the syntax of IgnorePaths, an Applier returns ErrImmutable, and its Recreate may delete the object.
// A patch that is accepted stays a patch. The option has no effect on a PatchMaker.
func WithImmutablePaths(kind schema.GroupKind, paths ...string) Option {
	parsed, err := parsePaths(paths)
	return func(c *config) error {
		if kind.Kind == "" {
			return errors.New("WithImmutablePaths: the kind is empty")
		}
		if err != nil {
			return fmt.Errorf("WithImmutablePaths: %w", err)
		}
		if c.Immutable == nil {
			c.Immutable = map[schema.GroupKind][]fieldpath.Path{}
		}
		c.Immutable[kind] = append(c.Immutable[kind], parsed...)
		return nil
	}
}

func parsePaths(texts []string) (paths []fieldpath.Path, err error) {
	paths = make([]fieldpath.Path, len(texts))
	for i, text := range texts {
		paths[i], err = fieldpath.Parse(text)
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}
