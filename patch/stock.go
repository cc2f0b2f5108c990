package patch

import (
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/mergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// StrategicMergePatcher makes and applies the patches for typed objects.
//
// Deprecated: Only [NewPatchMaker] takes one. Use [New], and a [CalculateOption] to decide what is compared.
type StrategicMergePatcher interface {
	StrategicMergePatch(original, patch []byte, dataStruct any) ([]byte, error)
	CreateTwoWayMergePatch(original, modified []byte, dataStruct any) ([]byte, error)
	CreateThreeWayMergePatch(original, modified, current []byte, dataStruct any) ([]byte, error)
}

// JSONMergePatcher makes and applies the patches for unstructured objects and custom resources.
//
// Deprecated: Only [NewPatchMaker] takes one. Use [New], and a [CalculateOption] to decide what is compared.
type JSONMergePatcher interface {
	MergePatch(doc, patch []byte) ([]byte, error)
	CreateMergePatch(original, modified []byte) ([]byte, error)
	CreateThreeWayJSONMergePatch(original, modified, current []byte) ([]byte, error)
}

// K8sStrategicMergePatcher is the stock StrategicMergePatcher. Passed to
// NewPatchMaker it selects this package's own patches. Its methods, which a
// caller's own patcher can build on, are apimachinery's.
//
// Deprecated: Use [New], which needs no patcher. In place of a precondition, read [PatchResult.Changes].
type K8sStrategicMergePatcher struct {
	// PreconditionFuncs must all accept a patch, or making it fails.
	PreconditionFuncs []mergepatch.PreconditionFunc
}

// StrategicMergePatch applies patch to original.
func (K8sStrategicMergePatcher) StrategicMergePatch(original, patch []byte, dataStruct any) (_ []byte, err error) {
	defer catch(&err)
	return strategicpatch.StrategicMergePatch(original, patch, dataStruct)
}

// CreateTwoWayMergePatch returns the patch that turns original into modified.
func (p K8sStrategicMergePatcher) CreateTwoWayMergePatch(original, modified []byte, dataStruct any) (_ []byte, err error) {
	defer catch(&err)
	return strategicpatch.CreateTwoWayMergePatch(original, modified, dataStruct, p.PreconditionFuncs...)
}

// CreateThreeWayMergePatch returns the patch that gives current the values of
// modified, and removes what only original has.
func (p K8sStrategicMergePatcher) CreateThreeWayMergePatch(original, modified, current []byte, dataStruct any) (_ []byte, err error) {
	defer catch(&err)
	meta, err := strategicpatch.NewPatchMetaFromStruct(dataStruct)
	if err != nil {
		return nil, err
	}
	const overwrite = true // a value that changed in current is no conflict
	return strategicpatch.CreateThreeWayMergePatch(original, modified, current, meta, overwrite, p.PreconditionFuncs...)
}

// BaseJSONMergePatcher is the stock JSONMergePatcher. Passed to NewPatchMaker it
// selects this package's own patches. Its methods follow RFC 7386.
//
// Deprecated: Use [New], which needs no patcher.
type BaseJSONMergePatcher struct{}

// MergePatch applies patch to doc.
func (BaseJSONMergePatcher) MergePatch(doc, patch []byte) (_ []byte, err error) {
	defer catch(&err)
	return jsonpatch.MergePatch(doc, patch)
}

// CreateMergePatch returns the patch that turns original into modified.
func (BaseJSONMergePatcher) CreateMergePatch(original, modified []byte) (_ []byte, err error) {
	defer catch(&err)
	return jsonpatch.CreateMergePatch(original, modified)
}

// CreateThreeWayJSONMergePatch returns the patch that gives current the values of
// modified, and removes what only original has.
func (BaseJSONMergePatcher) CreateThreeWayJSONMergePatch(original, modified, current []byte) (_ []byte, err error) {
	defer catch(&err)
	return jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
}

// catch turns a panic into an error. The libraries above panic on some documents,
// such as a keyed list with a null item.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("malformed document: %v", cause)
	}
}
