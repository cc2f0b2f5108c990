package compare

import (
	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// k8s-objectmatcher took a blank for a missing value, and so never sent one. A blank is a null, an empty string, or an
// IntOrString of 0. If we sent those, merely switching libraries would write, and restart pods.

// HoldBackBlanks makes o quiet if the live object has k8s-objectmatcher's annotation, and needs a write only for
// blanks. They are then sent with the next real change.
//
// For code that was written for that library, the same holds of an object without an annotation. Any other caller may
// be taking the object over, and then the blanks must be sent.
func (o *Outcome) HoldBackBlanks() error {
	if o.Quiet() {
		return nil
	}
	unannotated := o.Original == nil
	mayWait := (unannotated && o.comparer.ForOlderCode) || o.hasOlderLibrarysAnnotation()
	if !mayWait {
		return nil
	}
	live, desired, err := o.views()
	if err != nil {
		return err
	}
	bareLive, bareDesired := o.withoutBlanks(live.Filtered), o.withoutBlanks(desired.Filtered)
	if o.mergeInto(o.LastApplied(), bareDesired, bareLive) == bareLive {
		// Once we had rewritten the older annotation, the next comparison would send the blanks. So it is not stale.
		o.Merged, o.Stale = o.Live, unannotated
	}
	return nil
}

func (o *Outcome) hasOlderLibrarysAnnotation() bool {
	if !o.Stale || o.Original == nil {
		return false
	}
	byKubectl := o.comparer.Annotation.Key == annotation.KubectlKey && annotation.IsPlain(o.annotation)
	if byKubectl {
		return false
	}
	last, err := annotation.ParseObject(o.arena.Doc(), o.Original)
	return err == nil && o.hasOlderForm(last, o.asAnnotation(o.unfoldedDesired))
}

func (o *Outcome) withoutBlanks(object node) node {
	w := o.arena.Writer()
	blankRemover{w, o.Typed()}.value(o.Root.Type, object)
	return o.arena.Index(w.Buf)
}

// blankRemover copies a document as k8s-objectmatcher saw it.
type blankRemover struct {
	w *jsondoc.Writer
	// typed is true for an object with a Go type. Only there did that library drop an IntOrString of 0.
	typed bool
}

// value writes a value, and reports whether that library kept it. It dropped a blank, and an
// object that held only blanks, but kept an object that was empty to begin with.
func (r blankRemover) value(t *schema.Type, n node) bool {
	switch n.Kind() {
	case jsondoc.Object:
		r.w.Open('{')
		for m := range n.Children {
			mark := r.w.Mark()
			r.w.Key(m.Key())
			if !r.value(t.Member(m.Key()).Type, m) {
				r.w.Rewind(mark)
			}
		}
		return r.w.Close('}') || n.IsEmpty()
	case jsondoc.List:
		r.w.Open('[')
		for item := range n.Children {
			r.value(t.Item(), item) // a blank item keeps its position
		}
		r.w.Close(']')
		return true
	default:
		r.w.Value(n)
		isZeroIntOrString := r.typed && t.Kind == schema.IntOrString && n.Text() == "0"
		return n.Kind() != jsondoc.Null && !n.Is(`""`) && !isZeroIntOrString
	}
}
