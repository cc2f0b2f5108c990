package patch

import (
	"fmt"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// CalculateOption filters the JSON of both objects before they are compared.
//
// Options decide only what is compared. What one removes or rewrites keeps its live
// value in Patch, Request and Into, even when another change forces a write. There
// are two exceptions. A list item that is new is sent whole. And where an option
// rewrites the live value and the two still differ, the desired value is sent as
// the caller wrote it.
type CalculateOption func(current, modified []byte) ([]byte, []byte, error)

// IgnorePaths leaves fields out of the comparison. A path looks like
//
//	spec.replicas
//	spec.template.spec.containers[name=app].env[*]
//	metadata.annotations["example.com/x"]
//
// A path that selects nothing has no effect. Bad syntax makes Calculate fail.
func IgnorePaths(paths ...string) CalculateOption {
	parsed := make([]fieldpath.Path, len(paths))
	for i, text := range paths {
		var err error
		if parsed[i], err = fieldpath.Parse(text); err != nil {
			return func(_, _ []byte) ([]byte, []byte, error) { return nil, nil, fmt.Errorf("IgnorePaths: %w", err) }
		}
	}
	return removing(parsed...)
}

// IgnoreField leaves one top-level field out of the comparison.
func IgnoreField(topLevelKey string) CalculateOption {
	return removing(fieldpath.Member(topLevelKey))
}

// IgnoreStatusFields leaves status out of the comparison. Only a kind that
// WithCRDs shows to have no status subresource needs it.
func IgnoreStatusFields() CalculateOption { return ignoreStatus }

// IgnoreVolumeClaimTemplateTypeMetaAndStatus leaves out what the server adds to a
// StatefulSet's claim templates. The merge is quiet about those without it.
func IgnoreVolumeClaimTemplateTypeMetaAndStatus() CalculateOption { return ignoreClaimParts }

var (
	ignoreStatus     = IgnoreField("status")
	ignoreSelector   = IgnorePaths("spec.selector")
	ignoreClaimParts = IgnorePaths(
		"spec.volumeClaimTemplates[*].apiVersion",
		"spec.volumeClaimTemplates[*].kind",
		"spec.volumeClaimTemplates[*].status",
	)
)

// IgnorePDBSelector leaves out a PodDisruptionBudget's selector while both objects
// have the same one. The merge is quiet about that without it.
func IgnorePDBSelector() CalculateOption {
	return func(current, modified []byte) ([]byte, []byte, error) {
		arena := jsondoc.NewArena()
		defer arena.Release()
		live, desired, err := parseBoth(arena, current, modified)
		if err != nil {
			return nil, nil, err
		}
		if live.Get("kind").Is(`"PodDisruptionBudget"`) && live.Get("spec").Get("selector").Equal(desired.Get("spec").Get("selector")) {
			return ignoreSelector(current, modified)
		}
		return current, modified, nil
	}
}
