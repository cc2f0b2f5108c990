// Package tools is a dependency written for k8s-objectmatcher. It uses each name that library exports.
package tools

import (
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/older/patch"
)

var (
	_ *patch.Annotator            = patch.DefaultAnnotator
	_ patch.Maker                 = new(patch.PatchMaker)
	_ patch.StrategicMergePatcher = &patch.K8sStrategicMergePatcher{}
	_ patch.JSONMergePatcher      = &patch.BaseJSONMergePatcher{}

	_ func([]byte) ([]byte, map[string]interface{}, error) = patch.DeleteNullInJson

	_ = patch.NewPatchMaker(patch.NewAnnotator(patch.LastAppliedConfig), &patch.K8sStrategicMergePatcher{}, &patch.BaseJSONMergePatcher{})
)

func Compare(current, desired runtime.Object, opts ...patch.CalculateOption) (*patch.PatchResult, error) {
	if err := patch.DefaultAnnotator.SetLastAppliedAnnotation(current); err != nil {
		return nil, err
	}
	opts = append(opts, patch.IgnoreStatusFields(), patch.IgnoreField("kind"), patch.IgnorePDBSelector(),
		patch.IgnoreVolumeClaimTemplateTypeMetaAndStatus())
	return patch.DefaultPatchMaker.Calculate(current, desired, opts...)
}
