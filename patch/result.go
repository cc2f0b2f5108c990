package patch

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
)

// PatchResult says whether an object needs a write, and gives that write.
//
// Its byte slices hold a Secret's real values. They are read-only: they share memory
// with each other and with what the methods read. Printing or logging the result itself
// masks a Secret's values.
type PatchResult struct {
	// Patch turns the live object into the merged one. It leaves the last-applied
	// annotation alone; Request includes it.
	Patch []byte
	// Current and Modified are the two objects as they were compared, after any
	// options, without metadata.managedFields.
	Current, Modified []byte
	// Original is the JSON in the live object's last-applied annotation, or nil.
	Original []byte

	// Type is the type of Patch and of Request: strategic merge when the live object
	// is a typed built-in one, and JSON merge otherwise.
	Type types.PatchType
	// AnnotationStale is true when the annotation is missing, lists other fields
	// than a write would record, or has an older form. A write refreshes it. IsEmpty ignores it.
	// Where an option holds a change back, a write records the earlier entry, so the change ships later.
	AnnotationStale bool

	saved compare.Saved
	// event is what Patch and Changes tell of, where that is more than a write would do.
	event *compare.Saved
}

// IsEmpty reports whether the object needs no write: Patch is "{}".
func (p *PatchResult) IsEmpty() bool { return p != nil && string(p.Patch) == compare.EmptyPatch }

// use calls f with the outcome behind p.
func (p *PatchResult) use(f func(*compare.Outcome) error) error {
	if p == nil {
		p = new(PatchResult)
	}
	return p.saved.Use(f)
}

func (p *PatchResult) body(write func(*compare.Outcome) ([]byte, error)) (body []byte, err error) {
	err = p.use(func(o *compare.Outcome) error {
		body, err = write(o)
		return err
	})
	return body, err
}

// Request returns a patch of type Type that is ready to send: Patch, a fresh
// last-applied annotation, and the live resourceVersion, so that the server answers
// Conflict if the object has changed since. The error may be ErrTooLarge.
//
// A merge patch cannot store a null: it removes the field instead. The next comparison
// is empty all the same. Use JSONPatch or Into where a custom resource needs its nulls.
func (p *PatchResult) Request() ([]byte, error) { return p.body((*compare.Outcome).Request) }

// JSONPatch is Request as an RFC 6902 patch, to be sent as types.JSONPatchType. It can
// store a null. If the object has changed since it was read, the server answers Conflict,
// or Invalid if a path of the patch is gone.
func (p *PatchResult) JSONPatch() ([]byte, error) { return p.body((*compare.Outcome).JSONPatch) }

// Into replaces obj with the merged, annotated object, ready for Update. It has
// the live resourceVersion, and no managedFields, which the server then keeps.
//
// Obj may be typed or unstructured, empty or one of the objects compared. Maps and
// slices that it held are not written to. After an error it is as it was.
func (p *PatchResult) Into(obj runtime.Object) error {
	if gotype.IsNil(obj) {
		return ErrNilObject
	}
	return compare.About(obj, p.use(func(o *compare.Outcome) error { return o.Into(obj) }))
}

// Changes lists what the patch does, and is empty exactly when the patch is. An
// unkeyed list is one change, and so is a keyed list that is reordered. It is safe to log.
func (p *PatchResult) Changes() (changes []Change) {
	use := p.use
	if p != nil && p.event != nil {
		use = p.event.Use
	}
	_ = use(func(o *compare.Outcome) error { // a result that did not come from Calculate has none
		changes = o.Show(o.Changes())
		return nil
	})
	return changes
}

// RestartsPods reports whether the write makes a Deployment, StatefulSet, DaemonSet or Argo
// Rollout replace running pods, because it changes the pod template as the server stores it.
// It is false for any other kind, and for a workload that is paused, OnDelete or scaled to 0.
func (p *PatchResult) RestartsPods() (restarts bool) {
	_ = p.use(func(o *compare.Outcome) error { // a result that did not come from Calculate restarts nothing
		restarts = o.RestartsPods()
		return nil
	})
	return restarts
}
