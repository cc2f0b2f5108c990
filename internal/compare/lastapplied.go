package compare

import (
	"bytes"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/diff"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// readAnnotation finds out what was last applied, and whether that record is stale.
func (o *Outcome) readAnnotation(live runtime.Object) error {
	form := o.comparer.Annotation
	value, err := form.Get(live)
	if err != nil {
		return err
	}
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
	o.Stale = !last.Exists() || o.hasOlderForm(value, last, record) || !o.lists(record)
	return nil
}

func (o *Outcome) record(applied node) []byte {
	return o.comparer.Annotation.Record(o.arena, o.Root, applied)
}

func (o *Outcome) setLast(last node) {
	o.last = o.Root.AsSent(o.arena, last)
	o.foldedLast = o.fold(o.last)
}

// lastApplied returns what the annotation holds, as the server reads it, or the zero Node.
func (o *Outcome) lastApplied() node {
	if o.asLastApplied && !o.last.Exists() {
		o.setLast(o.arena.Index(o.Original))
	}
	return o.foldedLast
}

// hasOlderForm recognises what another library wrote: JSON that we would not, such as
// with a Secret's values, or base64 where plain text would do. A record that is merely
// larger or smaller than ours would be is not worth a write.
func (o *Outcome) hasOlderForm(value string, last node, record []byte) bool {
	if !bytes.Equal(o.Original, o.record(last)) {
		return true
	}
	return !annotation.IsPlain(value) && o.comparer.Annotation.FitsUnzipped(o.Root, record, o.stored)
}

// lists reports whether the annotation lists the same fields as record.
func (o *Outcome) lists(record []byte) bool {
	fields := o.Desired
	if !bytes.Equal(record, o.written.Raw()) {
		fields = o.fold(o.arena.Index(record))
	}
	return o.rules().SameShape(o.lastApplied(), fields)
}

// NeedsAnnotation is Stale for a caller with a Manager, whose annotation may rightly differ from desired.
func (o *Outcome) NeedsAnnotation() bool {
	if !o.Stale || !o.last.Exists() {
		return o.Stale
	}
	sent := o.sent()
	return sent == o.written || !bytes.Equal(o.Original, o.record(o.last)) || !o.lists(o.record(sent))
}

// sent returns the object to record in the annotation. That is desired, with one exception.
//
// Apply takes a value that its manager owns, and that differs from the annotation, for one
// that the server overrode. So where a filter holds a value back, the annotation must
// have what the manager really sent.
func (o *Outcome) sent() node {
	if o.call.Manager == "" || !o.desiredView.Full.Exists() || o.Desired != o.written || o.Owners() == nil {
		return o.written
	}
	live, instead := schema.NewFinder(o.Live), map[node]node{}
	for _, c := range diff.Changes(o.Root.Type, o.masked(), o.Desired) {
		if !c.Old.Exists() || !c.New.Exists() || c.Field.Type.Keyed() {
			continue // no override is ever inferred for these
		}
		if sentNow := !live.At(c.Path).Equal(c.Old); sentNow || o.Owners().Covering(c.Path).OwnedBy(ownership.Named(o.call.Manager)) {
			instead[c.New] = c.Old
		}
	}
	if len(instead) == 0 {
		return o.written
	}
	var w jsondoc.Writer
	w.Substitute(o.Desired, instead)
	return o.arena.Index(w.Buf)
}
