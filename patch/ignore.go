package patch

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// CalculateOption filters the JSON of both objects before they are compared.
//
// Options decide only what is compared. What one removes or rewrites keeps its live value in Patch,
// Request and Into, even when another change forces a write. docs/merge.md has the two exceptions.
//
// Both documents have all of a Secret's keys under data. Those that you do not give there
// are under stringData too, and removing a key from either place ignores it.
type CalculateOption func(current, modified []byte) ([]byte, []byte, error)

// IgnorePaths leaves fields out of the comparison. A path looks like
//
//	spec.replicas
//	spec.template.spec.containers[name=app].env[*]
//	metadata.annotations["example.com/x"]
//
// A path that selects nothing has no effect. Bad syntax makes Calculate fail.
func IgnorePaths(paths ...string) CalculateOption {
	option := &compare.Option{Name: compare.IgnorePaths, Paths: slices.Clone(paths)}
	option.Filter = func(current, modified []byte) ([]byte, []byte, error) {
		parsed, err := option.ParsePaths()
		if err != nil {
			return nil, nil, err
		}
		return removing(parsed...)(current, modified)
	}
	return option.Function()
}

// SetOnce writes these paths when the object is created, and later only where the live
// object lacks them. A value that is there is never changed or removed, so desired can
// hold a password that is generated anew on every reconcile:
//
//	applier.Apply(ctx, secret, patch.SetOnce("stringData.password"))
//
// The paths are in the syntax of IgnorePaths. One that selects nothing in either object
// makes the comparison fail, since a typo would let the value be overwritten.
func SetOnce(paths ...string) CalculateOption {
	option := &compare.Option{Name: compare.SetOnce, Paths: slices.Clone(paths)}
	option.Filter = filtering(func(live, desired jsondoc.Node, current, modified *jsondoc.Writer) error {
		parsed, err := option.ParsePaths()
		if err != nil {
			return err
		}
		alreadySet := map[jsondoc.Node]bool{}
		for i, path := range parsed {
			if !path.Mark(alreadySet, []jsondoc.Node{live}, []jsondoc.Node{desired}) && !path.Exists(desired) {
				return fmt.Errorf(`SetOnce: path %s selects nothing in either object; a key with dots is written data["tls.key"]`, option.Paths[i])
			}
		}
		current.Without(live, alreadySet)
		modified.Without(desired, alreadySet)
		return nil
	})
	return option.Function()
}

// ExclusivePaths is [WithExclusivePaths] for one call. Pass it to the call itself: inside a function of yours it is an error.
func ExclusivePaths(paths ...string) CalculateOption {
	return (&compare.Option{Name: compare.ExclusivePaths, Paths: slices.Clone(paths)}).Function()
}

// filtering makes an option of a function that reads both documents and writes what is left of each.
func filtering(filter func(live, desired jsondoc.Node, current, modified *jsondoc.Writer) error) CalculateOption {
	return func(current, modified []byte) ([]byte, []byte, error) {
		arena := jsondoc.NewArena()
		defer arena.Release()
		live, err := compare.ParseObject(arena.Doc(), current)
		if err != nil {
			return nil, nil, fmt.Errorf("current: %w", err)
		}
		desired, err := compare.ParseObject(arena.Doc(), modified)
		if err != nil {
			return nil, nil, fmt.Errorf("modified: %w", err)
		}
		a, b := arena.Writer(), arena.Writer()
		if err := filter(live, desired, a, b); err != nil {
			return nil, nil, err
		}
		return copyIfChanged(current, a.Buf), copyIfChanged(modified, b.Buf), nil
	}
}

func copyIfChanged(before, after []byte) []byte {
	if bytes.Equal(before, after) {
		return before
	}
	return bytes.Clone(after)
}

func removing(paths ...fieldpath.Path) CalculateOption {
	return filtering(func(live, desired jsondoc.Node, current, modified *jsondoc.Writer) error {
		fieldpath.Remove(current, live, paths...)
		fieldpath.Remove(modified, desired, paths...)
		return nil
	})
}

// IgnoreField leaves one top-level field out of the comparison.
//
// Deprecated: Use [IgnorePaths], which takes the same name, or a deeper path.
func IgnoreField(topLevelKey string) CalculateOption {
	return removing(fieldpath.Member(topLevelKey))
}

// IgnoreStatusFields leaves status out of the comparison. Only two cases need it: a watch predicate
// that calls [PatchMaker.Calculate], and a kind whose schema shows that it has no status subresource.
func IgnoreStatusFields() CalculateOption { return ignoreStatus }

// IgnoreVolumeClaimTemplateTypeMetaAndStatus leaves out what the server adds to a
// StatefulSet's claim templates.
//
// Deprecated: Leave it out. The merge is quiet about those fields without it.
func IgnoreVolumeClaimTemplateTypeMetaAndStatus() CalculateOption { return ignoreClaimParts }

var (
	ignoreStatus     = IgnoreField("status")
	ignoreClaimParts = IgnorePaths(
		"spec.volumeClaimTemplates[*].apiVersion",
		"spec.volumeClaimTemplates[*].kind",
		"spec.volumeClaimTemplates[*].status",
	)
)

// IgnorePDBSelector leaves out a PodDisruptionBudget's selector while both objects
// have the same one.
//
// Deprecated: Leave it out. The merge is quiet about an unchanged selector without it.
func IgnorePDBSelector() CalculateOption {
	return filtering(func(live, desired jsondoc.Node, current, modified *jsondoc.Writer) error {
		var paths []fieldpath.Path
		if live.Get("kind").Is(`"PodDisruptionBudget"`) && live.At("spec", "selector").Equal(desired.At("spec", "selector")) {
			paths = append(paths, fieldpath.Member("spec", "selector"))
		}
		fieldpath.Remove(current, live, paths...)
		fieldpath.Remove(modified, desired, paths...)
		return nil
	})
}
