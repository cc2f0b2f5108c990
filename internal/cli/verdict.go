package cli

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/patch"
)

// objectName starts each entry of a JSON report.
type objectName struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func nameOf(o manifest.Object) objectName {
	return objectName{o.APIVersion, o.Kind, o.Namespace, o.Name}
}

// verdict is one entry of the report of diff or drift.
type verdict struct {
	objectName
	Action          string         `json:"action"`
	Changes         []patch.Change `json:"changes"`
	AnnotationStale bool           `json:"annotationStale"`
	RestartsPods    bool           `json:"restartsPods"`
	Error           string         `json:"error,omitempty"`
	// Omitted counts the entries for which Changes, NotRecorded and SetByOthers had no room.
	Omitted int `json:"omitted,omitempty"`
	// NotRecorded and Reason are drift's: the paths whose values the annotation lacks, and why an object was skipped.
	NotRecorded []string `json:"notRecorded,omitempty"`
	Reason      string   `json:"reason,omitempty"`
	// SetByOthers is drift's too. It does not call for a write.
	SetByOthers []otherValue `json:"setByOthers,omitempty"`

	title   string
	request []byte
}

// The values of verdict.Action.
const (
	actionCreate = "create"
	actionPatch  = "patch"
	actionNone   = "none"
	actionSkip   = "skip"
	actionError  = "error"
)

func newVerdict(o manifest.Object) verdict {
	return verdict{
		objectName: nameOf(o), Changes: []patch.Change{}, title: o.String(), request: []byte(compare.EmptyPatch),
	}
}

// listChanges adds as many changes as there is room for.
func (v *verdict) listChanges(o *compare.Outcome, changes []compare.Change) {
	var space room
	for i, c := range changes {
		if space.isFull() {
			v.Omitted += len(changes) - i
			return
		}
		c.Old, c.New = shortened(c.Old), shortened(c.New)
		shown := o.Show([]compare.Change{c})[0]
		v.Changes = append(v.Changes, shown)
		space.take(len(shown.Path) + printedSize(c.Old, 0) + printedSize(c.New, 0))
	}
}

// settle records in v the error of judging it, if any, and raises the exit status as v asks.
func (a *app) settle(v *verdict, err error) {
	if err != nil {
		v.Action, v.Error, v.request = actionError, err.Error(), []byte(compare.EmptyPatch)
		a.complain(exitTrouble, err)
	}
	if v.Action == actionCreate || v.Action == actionPatch {
		a.status = max(a.status, exitDifferent)
	}
}

// judge gives verdicts.
type judge struct {
	comparer *compare.Comparer
	filters  []compare.Filter
	// key is that of the annotation, and ignored holds the valid paths that filters hide.
	key     string
	ignored []string
	// withRequests asks for the body of each write, which may fail where the verdict does not.
	withRequests bool
	// fromAnnotation says that desired is read from an annotation, which lacks its blanks if the older library wrote
	// it.
	fromAnnotation bool
}

func (j judge) diff(v *verdict, p pair) error {
	if p.live == nil {
		if err := j.create(v, p); err != nil {
			return p.desired.Errorf("%w", err)
		}
	} else if err := j.compare(v, p.live.Unstructured(), p.desiredObject()); err != nil {
		return fmt.Errorf("%s against %s: %s: %w", p.live.Source, p.desired.Source, p.desired, err)
	}
	return nil
}

func (j judge) create(v *verdict, p pair) (err error) {
	v.Action = actionCreate
	if !j.withRequests {
		return nil
	}
	desired := p.desiredObject()
	if err = prepareForCreate(j.comparer, desired); err == nil {
		v.request, err = encode.Append(nil, desired, encode.Object)
	}
	return err
}

func (j judge) compare(v *verdict, live, wanted *unstructured.Unstructured) error {
	desired, err := j.comparer.Read(wanted)
	if err != nil {
		return err
	}
	defer desired.Release()
	o, err := desired.Compare(live, compare.Call{Filters: j.filters})
	if err == nil && j.fromAnnotation {
		err = o.HoldBackBlanks()
	}
	if err != nil {
		return err
	}
	v.Action, v.AnnotationStale = actionNone, o.Stale
	changes := o.Changes()
	if j.fromAnnotation {
		j.listOthers(v, o, changes)
	}
	if o.Quiet() {
		return nil
	}
	v.Action, v.RestartsPods = actionPatch, o.RestartsPods()
	v.listChanges(o, changes)
	if j.withRequests {
		v.request, err = o.Request()
	}
	return err
}
