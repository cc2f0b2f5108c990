package patch

import (
	"bytes"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/mergepatch"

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

// consult lets the caller's patcher and preconditions have the last word on r.
func (own patchers) consult(r *PatchResult, current runtime.Object) (err error) {
	typed := r.identity.Typed()
	switch {
	case own.json != nil && r.Type == types.MergePatchType:
		err = repatch(r, own.json, types.MergePatchType)
	case own.strategic != nil && typed:
		err = repatch(r, strategicSteps{own.strategic, current}, types.StrategicMergePatchType)
	}
	if err == nil && typed && len(own.preconditions) > 0 {
		err = own.check(r.Patch)
	}
	if err != nil && r.rules.IsSecret() {
		return secret.Conceal("the patcher or a precondition failed", err)
	}
	return err
}

// repatch makes the calls that k8s-objectmatcher made: a three-way patch, applied,
// then reduced to what it really changed.
func repatch(r *PatchResult, patcher JSONMergePatcher, makes types.PatchType) error {
	merged := r.merged
	if merged == nil {
		merged = r.live
	}
	patch, err := patcher.CreateThreeWayJSONMergePatch(bytes.Clone(r.Original), bytes.Clone(merged), bytes.Clone(r.live))
	if err != nil {
		return fmt.Errorf("making the three-way patch: %w", err)
	}
	r.Patch, r.merged = []byte(emptyPatch), nil
	if string(patch) == emptyPatch {
		return nil
	}
	if merged, err = patcher.MergePatch(bytes.Clone(r.live), patch); err != nil {
		return fmt.Errorf("applying the three-way patch: %w", err)
	}
	object, err := parseObject(new(jsondoc.Doc), bytes.Clone(merged))
	if err != nil {
		return fmt.Errorf("the patcher's result: %w", err)
	}
	if patch, err = patcher.CreateMergePatch(bytes.Clone(r.live), merged); err != nil {
		return fmt.Errorf("making the two-way patch: %w", err)
	}
	if string(patch) != emptyPatch {
		r.Patch, r.merged = patch, object.Raw()
		if makes != r.Type { // a custom resource accepts no strategic patch
			r.Patch = r.diff(jsondoc.MustParse(r.live), object)
		}
	}
	return nil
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
