package cli

import (
	"fmt"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/manifest"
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

// verdict is one entry of diff's report.
type verdict struct {
	objectName
	Action          string         `json:"action"`
	Changes         []patch.Change `json:"changes"`
	AnnotationStale bool           `json:"annotationStale"`
	RestartsPods    bool           `json:"restartsPods"`
	Error           string         `json:"error,omitempty"`

	title   string
	request []byte
}

// The values of verdict.Action.
const (
	actionCreate = "create"
	actionPatch  = "patch"
	actionNone   = "none"
	actionError  = "error"
)

// judge gives verdicts.
type judge struct {
	comparer *compare.Comparer
	filters  []compare.Filter
	// withRequests asks for the body of each write, which may fail where the verdict does not.
	withRequests bool
}

// verdictOn returns a verdict to show, also with an error.
func (j judge) verdictOn(p pair) (verdict, error) {
	v := verdict{objectName: nameOf(p.desired), Changes: []patch.Change{}, title: p.desired.String(), request: []byte(compare.EmptyPatch)}
	var err error
	if p.live == nil {
		if err = j.create(&v, p); err != nil {
			err = p.desired.Errorf("%w", err)
		}
	} else if err = j.compare(&v, p); err != nil {
		err = fmt.Errorf("%s against %s: %s: %w", p.live.Source, p.desired.Source, p.desired, err)
	}
	if err != nil {
		v.Action, v.Error, v.request = actionError, err.Error(), []byte(compare.EmptyPatch)
	}
	return v, err
}

func (j judge) create(v *verdict, p pair) (err error) {
	if v.Action = actionCreate; !j.withRequests {
		return nil
	}
	desired := p.desiredObject()
	if err = prepareForCreate(j.comparer, desired); err == nil {
		v.request, err = encode.Append(nil, desired, encode.Object)
	}
	return err
}

func (j judge) compare(v *verdict, p pair) error {
	desired, err := j.comparer.Read(p.desiredObject())
	if err != nil {
		return err
	}
	defer desired.Release()
	o, err := desired.Compare(p.live.Unstructured(), compare.Call{Filters: j.filters})
	if err != nil {
		return err
	}
	if v.Action, v.AnnotationStale = actionNone, o.Stale; o.Quiet() {
		return nil
	}
	v.Action, v.Changes, v.RestartsPods = actionPatch, o.Show(o.Changes()), o.RestartsPods()
	if j.withRequests {
		v.request, err = o.Request()
	}
	return err
}
