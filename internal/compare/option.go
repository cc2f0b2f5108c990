package compare

import (
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
)

// A patch.CalculateOption is a bare function, as k8s-objectmatcher's users need it to be. Yet most of the library's own
// options have more to say than a function of two documents can. Go cannot compare functions, and does not promise that
// their code pointers differ. It does promise to tell a function who called it. So one of our options that is called by
// callOption does no work, and hands over its description. When a user's function calls it, it is only a filter.

// OptionName names one of the library's own options, as users write it.
type OptionName string

// The values of OptionName.
const (
	IgnorePaths     OptionName = "IgnorePaths"
	SetOnce         OptionName = "SetOnce"
	ExclusivePaths  OptionName = "ExclusivePaths"
	FromLive        OptionName = "FromLive"
	RecreateOnlyFor OptionName = "RecreateOnlyFor"
	ReplacePods     OptionName = "ReplacePods"
)

// Option describes an option of one call.
type Option struct {
	// Name is empty for a function of the user's.
	Name  OptionName
	Paths []string
	// Filter is nil for an option that hides nothing from the comparison.
	Filter Filter
	// Fill is the function of FromLive.
	Fill func(live, desired runtime.Object) error
}

// Function returns the option as users pass it.
func (o *Option) Function() Filter {
	return func(current, modified []byte) ([]byte, []byte, error) {
		switch {
		case isCalledByCallOption():
			return nil, nil, description{o}
		case o.Filter == nil:
			return nil, nil, fmt.Errorf("%s must be passed to the call itself, and cannot run inside another function", o.Name)
		default:
			return o.Filter(current, modified)
		}
	}
}

// description is how an option hands itself to callOption. Nobody else ever sees one.
type description struct{ option *Option }

func (d description) Error() string { return string(d.option.Name) }

// callOption calls an option. It returns the description of one of ours, or else what the user's function returned.
func callOption(function Filter, current, modified []byte) (ours *Option, _, _ []byte, _ error) {
	current, modified, err := function(current, modified)
	if d, isOurs := err.(description); isOurs { //nolint:errorlint // it is never wrapped
		return d.option, nil, nil, nil
	}
	return nil, current, modified, err
}

// isCalledByCallOption looks at the caller of its caller.
func isCalledByCallOption() bool {
	var caller [1]uintptr
	goruntime.Callers(3, caller[:])
	frame, _ := goruntime.CallersFrames(caller[:]).Next()
	return strings.HasSuffix(frame.Function, "/internal/compare.callOption")
}

// Options are the options of one call, in the caller's order.
type Options []*Option

// ReadOptions finds out what the options of a call are. For that a user's function is called once, with d on both sides.
func (d *Desired) ReadOptions(functions []Filter) Options {
	var options Options
	for _, function := range functions {
		// A user's function may change what it is given. Its errors come up again in the comparison.
		option, _, _, _ := callOption(function, d.copyOfText(), d.copyOfText())
		if option == nil {
			option = &Option{Filter: function}
		}
		options = append(options, option)
	}
	return options
}

func (d *Desired) copyOfText() []byte {
	w := d.arena.Writer()
	w.Value(d.Text)
	return w.Buf
}

// Has reports whether there is an option of this name.
func (options Options) Has(name OptionName) bool {
	return slices.ContainsFunc(options, func(o *Option) bool { return o.Name == name })
}

// Paths returns the paths of all options of this name.
func (options Options) Paths(name OptionName) (paths []fieldpath.Path, _ error) {
	for _, option := range options {
		if option.Name != name {
			continue
		}
		for _, text := range option.Paths {
			path, err := fieldpath.Parse(text)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// Filters returns the filters of the options that have one.
func (options Options) Filters() (filters []Filter) {
	for _, option := range options {
		if option.Filter != nil {
			filters = append(filters, option.Filter)
		}
	}
	return filters
}
