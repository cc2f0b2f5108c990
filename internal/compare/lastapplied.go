package compare

import (
	"bytes"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
)

// readAnnotation finds out what was last applied, and whether the annotation is stale.
func (o *Outcome) readAnnotation(live runtime.Object) error {
	form := o.comparer.Annotation
	value, err := form.Get(live)
	if err != nil {
		return err
	}
	o.annotation = value
	fresh := o.asAnnotation(o.unfoldedDesired)
	if value == string(fresh) {
		// The usual case: desired has dropped nothing, so the annotation need not be parsed.
		o.Original, o.desiredIsLastApplied = fresh, true
		return nil
	}
	original, last, err := annotation.Decode(o.arena.Doc(), value)
	if err != nil {
		return fmt.Errorf("%w; remove the annotation %s to start afresh", err, form.Key)
	}
	o.Original = original
	o.setLast(last)
	o.Stale = !last.Exists() || o.hasOlderForm(last, fresh) || !o.listsSameFields(fresh)
	return nil
}

// excuseHeldBack clears Stale if the annotation differs from desired only by what the filters hold back.
func (o *Outcome) excuseHeldBack() {
	if o.Stale && o.unfoldedLast.Exists() && o.hidesDifferences() {
		fresh := o.asAnnotation(o.sent(byPatch))
		o.Stale = o.hasOlderForm(o.unfoldedLast, fresh) || !o.listsSameFields(fresh)
	}
}

// asAnnotation returns the JSON that the annotation would hold for an object, before it is made to fit.
func (o *Outcome) asAnnotation(applied node) []byte {
	return o.comparer.Annotation.LastApplied(o.arena, o.Root, applied)
}

func (o *Outcome) setLast(last node) {
	o.unfoldedLast = o.Root.AsSent(o.arena, last)
	o.last = o.fold(o.unfoldedLast)
}

// LastApplied returns what the annotation holds, as the server reads it, or the zero Node.
func (o *Outcome) LastApplied() node {
	if o.desiredIsLastApplied && !o.unfoldedLast.Exists() {
		o.setLast(o.arena.Index(o.Original))
	}
	return o.last
}

// hasOlderForm reports whether another library wrote the annotation. That shows in JSON that we would not write, such
// as a Secret's values, or in base64 where the fresh annotation would be plain text. An annotation that only has more
// or fewer strings left out than ours would have is not worth a write.
func (o *Outcome) hasOlderForm(last node, fresh []byte) bool {
	if !bytes.Equal(o.Original, o.asAnnotation(last)) {
		return true
	}
	return !annotation.IsPlain(o.annotation) && o.comparer.Annotation.FitsUnzipped(o.Root, fresh, o.unfoldedLive)
}

// listsSameFields reports whether the stored annotation lists the same fields as a fresh one.
func (o *Outcome) listsSameFields(fresh []byte) bool {
	fields := o.Desired
	if !bytes.Equal(fresh, o.unfoldedDesired.Raw()) {
		fields = o.fold(o.arena.Index(fresh))
	}
	return o.rules().SameShape(withoutCoOwners(o.LastApplied(), fields), fields)
}

// AnnotationKey returns the key of the last-applied annotation.
func (o *Outcome) AnnotationKey() annotation.Key { return o.comparer.Annotation.Key }

// AnnotationOwners returns who wrote the annotation, or nil if managedFields do not say.
func (o *Outcome) AnnotationOwners() *ownership.FieldSet {
	if o.Owners() == nil {
		return nil
	}
	key := jsondoc.Escape(string(o.comparer.Annotation.Key))
	return o.Owners().Member([]byte("metadata")).Member([]byte("annotations")).Member([]byte(key))
}
