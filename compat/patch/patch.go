// Package patch stands in for the patch package of k8s-objectmatcher in a dependency that you
// cannot edit. Do not import it. Name its module in a replace line for the older module's path:
//
//	go mod edit -replace github.com/cisco-open/k8s-objectmatcher=github.com/objectmatcher/objectmatcher/compat@latest
//	go mod tidy
//
// Each name is an alias of the one in [github.com/objectmatcher/objectmatcher/patch], so
// the dependency and your own code can hand each other options, annotators and results.
package patch

import "github.com/objectmatcher/objectmatcher/patch"

// A user's go.mod may hold the library at a version that lacks Calculate's rules for older code, with which
// the switch would restart pods. This method came with those rules, and the compiler's error quotes the type's name.
type upgradeObjectmatcherWithGoGet interface{ RestartsPods() bool }

var _ upgradeObjectmatcherWithGoGet = (*patch.PatchResult)(nil)

// LastAppliedConfig is the default key of the last-applied annotation.
const LastAppliedConfig = patch.LastAppliedConfig

// The types that k8s-objectmatcher exports.
//
//nolint:staticcheck,revive // deprecated or not, each is here for old code, and is documented in the other package
type (
	Annotator                = patch.Annotator
	BaseJSONMergePatcher     = patch.BaseJSONMergePatcher
	CalculateOption          = patch.CalculateOption
	JSONMergePatcher         = patch.JSONMergePatcher
	K8sStrategicMergePatcher = patch.K8sStrategicMergePatcher
	Maker                    = patch.Maker
	PatchMaker               = patch.PatchMaker
	PatchResult              = patch.PatchResult
	StrategicMergePatcher    = patch.StrategicMergePatcher
)

// Its variables and functions. Assigning to one does not change the other package's.
//
//nolint:staticcheck,revive // what is deprecated or oddly named is here for exactly this old code
var (
	DefaultAnnotator  = patch.DefaultAnnotator
	DefaultPatchMaker = patch.DefaultPatchMaker

	DeleteNullInJson                           = patch.DeleteNullInJson
	IgnoreField                                = patch.IgnoreField
	IgnorePDBSelector                          = patch.IgnorePDBSelector
	IgnoreStatusFields                         = patch.IgnoreStatusFields
	IgnoreVolumeClaimTemplateTypeMetaAndStatus = patch.IgnoreVolumeClaimTemplateTypeMetaAndStatus
	NewAnnotator                               = patch.NewAnnotator
	NewPatchMaker                              = patch.NewPatchMaker
)
