package patch

import (
	"bytes"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/mergepatch"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

// patchers holds what a caller brought to NewPatchMaker. Stock patchers are nil here.
type patchers struct {
	strategic     StrategicMergePatcher
	json          JSONMergePatcher
	preconditions []mergepatch.PreconditionFunc
}

func choosePatchers(s StrategicMergePatcher, j JSONMergePatcher) (own patchers) {
	if !gotype.IsNil(s) {
		switch stock := s.(type) {
		case K8sStrategicMergePatcher:
			own.preconditions = stock.PreconditionFuncs
		case *K8sStrategicMergePatcher:
			own.preconditions = stock.PreconditionFuncs
		default:
			own.strategic = s
		}
	}
	switch j.(type) {
	case BaseJSONMergePatcher, *BaseJSONMergePatcher:
	default:
		if !gotype.IsNil(j) {
			own.json = j
		}
	}
	return own
}

// strategicSteps gives a StrategicMergePatcher the shape of a JSONMergePatcher.
type strategicSteps struct {
	patcher StrategicMergePatcher
	object  runtime.Object
}

func (s strategicSteps) MergePatch(doc, patch []byte) ([]byte, error) {
	return s.patcher.StrategicMergePatch(doc, patch, s.object)
}

func (s strategicSteps) CreateMergePatch(original, modified []byte) ([]byte, error) {
	return s.patcher.CreateTwoWayMergePatch(original, modified, s.object)
}

func (s strategicSteps) CreateThreeWayJSONMergePatch(original, modified, current []byte) ([]byte, error) {
	return s.patcher.CreateThreeWayMergePatch(original, modified, current, s.object)
}

// patch returns o's patch. The caller's patcher and preconditions have the last word, and may change o.
func (own patchers) patch(o *compare.Outcome, current runtime.Object) (patch []byte, err error) {
	switch {
	case own.json != nil && o.PatchType() == types.MergePatchType:
		patch, err = repatch(o, own.json, types.MergePatchType)
	case own.strategic != nil && o.Typed():
		patch, err = repatch(o, strategicSteps{own.strategic, current}, types.StrategicMergePatchType)
	default:
		patch = o.Patch()
	}
	if err == nil && o.Typed() && len(own.preconditions) > 0 {
		err = own.check(patch)
	}
	if err != nil && o.Root.IsSecret() {
		err = secret.Conceal("the patcher or a precondition failed", err)
	}
	return patch, err
}

// repatch makes the calls that k8s-objectmatcher made: a three-way patch, applied,
// then reduced to what it really changed. The patcher gets copies, which it may keep.
func repatch(o *compare.Outcome, patcher JSONMergePatcher, makes types.PatchType) ([]byte, error) {
	live := o.Live.Raw()
	patch, err := patcher.CreateThreeWayJSONMergePatch(bytes.Clone(o.Original), bytes.Clone(o.Merged.Raw()), bytes.Clone(live))
	if err != nil {
		return nil, fmt.Errorf("making the three-way patch: %w", err)
	}
	o.Merged = o.Live
	if string(patch) == compare.EmptyPatch {
		return patch, nil
	}
	merged, err := patcher.MergePatch(bytes.Clone(live), patch)
	if err != nil {
		return nil, fmt.Errorf("applying the three-way patch: %w", err)
	}
	object, err := compare.ParseObject(new(jsondoc.Doc), bytes.Clone(merged))
	if err != nil {
		return nil, fmt.Errorf("the patcher's result: %w", err)
	}
	patch, err = patcher.CreateMergePatch(bytes.Clone(live), merged)
	if err != nil {
		return nil, fmt.Errorf("making the two-way patch: %w", err)
	}
	if string(patch) == compare.EmptyPatch {
		return patch, nil
	}
	o.Merged = object
	if makes != o.PatchType() { // a custom resource accepts no strategic patch
		patch = o.Patch()
	}
	return patch, nil
}

func (own patchers) check(patch []byte) error {
	var decoded map[string]any
	if err := utiljson.Unmarshal(patch, &decoded); err != nil {
		return fmt.Errorf("reading the patch: %w", err)
	}
	for _, holds := range own.preconditions {
		if holds != nil && !holds(decoded) {
			return mergepatch.NewErrPreconditionFailed(decoded)
		}
	}
	return nil
}
