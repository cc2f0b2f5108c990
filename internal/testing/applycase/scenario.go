// Package applycase runs the operator's side of the scenarios in testdata/cases/apply, for the
// test that has a real server and for the one that replays that server's answers.
package applycase

import (
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/objectmatcher/objectmatcher/internal/testing/patchcase"
)

// Scenario is one file. testdata/cases/apply/README.md explains the fields.
type Scenario struct {
	Setup              []*unstructured.Unstructured `json:"setup"`
	CRDs               bool                         `json:"crds"`
	Compact            bool                         `json:"compact"`
	FieldOwner         string                       `json:"fieldOwner"`
	StripManagedFields bool                         `json:"stripManagedFields"`
	Steps              []Step                       `json:"steps"`
}

// Step is one thing that the operator, another writer or the server does.
type Step struct {
	Apply   *unstructured.Unstructured `json:"apply"`
	Again   bool                       `json:"again"`
	Restart bool                       `json:"restart"`
	Program string                     `json:"program"`
	Create  *unstructured.Unstructured `json:"create"`
	Install *unstructured.Unstructured `json:"install"`
	Hook    *string                    `json:"hook"`
	Other   *struct {
		patchcase.Edit
		Self bool `json:"self"`
	} `json:"other"`

	Recreate   bool           `json:"recreate"`
	Ignore     []string       `json:"ignore"`
	SetOnce    []string       `json:"setOnce"`
	Says       string         `json:"says"`
	Want       string         `json:"want"`
	Overridden *bool          `json:"overridden"`
	Untouched  bool           `json:"untouched"`
	After      map[string]any `json:"after"`
}

// IsCall reports whether the step is a call of the library.
func (s Step) IsCall() bool { return s.Apply != nil || s.Again }

// Names lists the scenarios in a testdata folder, as in "apply/some-scenario".
func Names(testdata string) (names []string) {
	files, _ := filepath.Glob(filepath.Join(testdata, "cases", "apply", "*.yaml")) // the pattern is well-formed
	for _, file := range files {
		names = append(names, "apply/"+strings.TrimSuffix(filepath.Base(file), ".yaml"))
	}
	return names
}

// Load reads a scenario, and puts its objects in the namespace id.
func Load(testdata, name, id string) (*Scenario, error) {
	s := new(Scenario)
	if err := patchcase.ReadYAML(filepath.Join(testdata, "cases", name+".yaml"), s, patchcase.ID, id); err != nil {
		return nil, err
	}
	objects := slices.Clone(s.Setup)
	for _, step := range s.Steps {
		objects = append(objects, step.Apply, step.Create)
	}
	for _, u := range objects {
		if u != nil {
			u.SetNamespace(id)
		}
	}
	return s, nil
}

// Subject returns the object whose story the scenario tells, as it is first applied.
func (s *Scenario) Subject() *unstructured.Unstructured {
	return s.Steps[slices.IndexFunc(s.Steps, Step.IsCall)].Apply
}

// Forms returns the forms that the subject has. A custom kind has no Go type here.
func (s *Scenario) Forms() []string {
	if scheme.Scheme.Recognizes(s.Subject().GroupVersionKind()) {
		return patchcase.Forms
	}
	return []string{"unstructured"}
}
