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
	return anySaysYes(o.Call.Filters, live, desired) // each has just run without an error
}

// HasSetOnce reports whether the filters hold patch.SetOnce, or another option that fails on d.
// SetOnce fails either way: it guards a value of d, or its path selects nothing.
func (d *Desired) HasSetOnce(filters []Filter) bool { return anySaysYes(filters, d.Text, d.Text) }

// anySaysYes puts the question to each filter. Any error is a yes, however a wrapper words it.
func anySaysYes(filters []Filter, live, desired jsondoc.Node) bool {
	for _, filter := range filters {
		question := jsondoc.With(live, []byte(setOnceQuestion), "metadata", "selfLink")
		if _, _, err := filter(question.Raw(), bytes.Clone(desired.Raw())); err != nil {
			return true
		}
	}
	return false
}
