package compare

import (
	"bytes"
	"errors"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// An option is a bare function, which a caller may have wrapped in another. So to find out whether
// patch.SetOnce guards a value, the question travels to it inside the live object, and the answer
// comes back as its error. The question stands in selfLink, which no server sets and every Go type keeps.
const setOnceQuestion = `"objectmatcher: does SetOnce guard a value here?"`

// ErrGuardsValue is patch.SetOnce's yes to that question.
var ErrGuardsValue = errors.New("SetOnce guards a value")

// AsksSetOnce reports whether the live object that an option was given holds the question.
func AsksSetOnce(live jsondoc.Node) bool { return live.At("metadata", "selfLink").Is(setOnceQuestion) }

// HoldsSetOnce reports whether the live object has a value that patch.SetOnce guards.
func (o *Outcome) HoldsSetOnce() bool {
	live, desired := o.forFilters(o.Live, o.Desired)
	for _, filter := range o.Call.Filters {
		question := jsondoc.With(live, []byte(setOnceQuestion), "metadata", "selfLink")
		// Each has just run without an error. So any error is the answer, however a wrapper words it.
		if _, _, err := filter(question.Raw(), bytes.Clone(desired.Raw())); err != nil {
			return true
		}
	}
	return false
}
