package compare

import (
	"bytes"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
)

// readAnnotation finds out what was last applied, and whether that record is stale.
func (o *Outcome) readAnnotation(live runtime.Object) error {
	form := o.comparer.Annotation
	value, err := form.Get(live)
	if err != nil {
		return err
	}
	o.annotation = value
	record := o.record(o.written)
	if value == string(record) {
		// The usual case: desired has dropped nothing, so the annotation need not be parsed.
		o.Original, o.asLastApplied = record, true
		return nil
	}
	var last node
	if o.Original, last, err = annotation.Decode(o.arena.Doc(), value); err != nil {
		return fmt.Errorf("%w; remove the annotation %s to start afresh", err, form.Key)
	}
	o.setLast(last)
	o.Stale = !last.Exists() || o.hasOlderForm(last, record) || !o.lists(record)
	return nil
}

// excuseHeldBack clears Stale if the annotation differs from desired only by what the filters hold back.
func (o *Outcome) excuseHeldBack() {
	if o.Stale && o.last.Exists() && o.desiredView.Full.Exists() {
		record := o.record(o.sent(false))
		o.Stale = o.hasOlderForm(o.last, record) || !o.lists(record)
	}
}

func (o *Outcome) record(applied node) []byte {
	return o.comparer.Annotation.LastApplied(o.arena, o.Root, applied)
}

func (o *Outcome) setLast(last node) {
	o.last = o.Root.AsSent(o.arena, last)
	o.foldedLast = o.fold(o.last)
}

// LastApplied returns what the annotation holds, as the server reads it, or the zero Node.
func (o *Outcome) LastApplied() node {
	if o.asLastApplied && !o.last.Exists() {
		o.setLast(o.arena.Index(o.Original))
	}
	return o.foldedLast
}

// hasOlderForm recognises what another library wrote: JSON that we would not, such as
// with a Secret's values, or base64 where plain text would do. A record that is merely
// larger or smaller than ours would be is not worth a write.
func (o *Outcome) hasOlderForm(last node, record []byte) bool {
	if !bytes.Equal(o.Original, o.record(last)) {
		return true
	}
	return !annotation.IsPlain(o.annotation) && o.comparer.Annotation.FitsUnzipped(o.Root, record, o.stored)
}

// lists reports whether the annotation lists the same fields as record.
func (o *Outcome) lists(record []byte) bool {
	fields := o.Desired
	if !bytes.Equal(record, o.written.Raw()) {
		fields = o.fold(o.arena.Index(record))
	}
	return o.rules().SameShape(o.LastApplied(), fields)
}

// AnnotationOwners returns who wrote the annotation, or nil if managedFields do not say.
func (o *Outcome) AnnotationOwners() *ownership.FieldSet {
	if o.Owners() == nil {
		return nil
	}
	key := jsondoc.Escape(string(o.comparer.Annotation.Key))
	return o.Owners().Member([]byte("metadata")).Member([]byte("annotations")).Member([]byte(key))
}
