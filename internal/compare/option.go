package compare

import (
	"bytes"
	"errors"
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
//
// A SetOnce inside a user's function cannot hand over anything. So guardsValue runs that function, and the SetOnce,
// which finds guardsValue among its callers, answers with an error.

// OptionName names one of the library's own options, as users write it.
type OptionName string

// The values of OptionName.
const (
	usersOwn        OptionName = ""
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
			return nil, nil, fmt.Errorf("%s %w", o.Name, errWrapped)
		case o.Name == SetOnce && isLookedFor() && o.hidesFrom(current, modified):
			return nil, nil, errors.New("SetOnce guards a value")
		default:
			return o.Filter(current, modified)
		}
	}
}

// hidesFrom reports whether the option's filter takes anything out of the live object.
func (o *Option) hidesFrom(current, modified []byte) bool {
	seen, _, _ := o.Filter(current, modified)
	return !bytes.Equal(seen, current)
}

var errWrapped = errors.New("must be passed to the call itself, and cannot run inside another function")

// ParsePaths parses the option's paths. That is not done when the option is made, since operators
// often make one for each call, and an idle call does not need the paths.
func (o *Option) ParsePaths() (paths []fieldpath.Path, _ error) {
	for _, text := range o.Paths {
		path, err := fieldpath.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.Name, err)
		}
		paths = append(paths, path)
	}
	return paths, nil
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

// isLookedFor reports whether the calling option runs, however deeply wrapped, under guardsValue.
func isLookedFor() bool {
	var callers [64]uintptr
	frames := goruntime.CallersFrames(callers[:goruntime.Callers(2, callers[:])])
	for {
		frame, more := frames.Next()
		if strings.HasSuffix(frame.Function, "/internal/compare.guardsValue") {
			return true
		}
		if !more {
			return false
		}
	}
}

// guardsValue reports whether the filters include a SetOnce that guards a value of live. Such a SetOnce
// fails when it is called from here. Any error counts, since a user's function may reword it.
func guardsValue(filters []Filter, live, desired node) bool {
	for _, filter := range filters {
		_, _, err := filter(bytes.Clone(live.Raw()), bytes.Clone(desired.Raw()))
		if err != nil && !errors.Is(err, errWrapped) { // ExclusivePaths always gives errWrapped here
			return true
		}
	}
	return false
}

// HoldsSetOnce reports whether the live object has a value that patch.SetOnce guards.
func (o *Outcome) HoldsSetOnce() bool {
	live, desired := o.forFilters(o.Live, o.Desired)
	return guardsValue(o.Call.Filters, live, desired) // each has just run without an error
}

// HasSetOnce reports whether there is a SetOnce among the options, or inside a function of the user's.
// The latter is found because it fails on d either way: it guards a value, or its path selects nothing.
func (d *Desired) HasSetOnce(options Options) bool {
	return options.Has(SetOnce) || (options.HasUsersOwn() && guardsValue(options.Filters(), d.Text, d.Text))
}

// Options are the options of one call, in the caller's order.
type Options []*Option

// ReadOptions finds out what the options of a call are. For that a user's function is called once, with d on both
// sides.
func (d *Desired) ReadOptions(functions []Filter) (Options, error) {
	var options Options
	for _, function := range functions {
		// A user's function may change its arguments, so it gets copies.
		option, _, _, err := callOption(function, d.copyOfText(), d.copyOfText())
		// Any other error counts only if it comes up in the comparison too.
		if errors.Is(err, errWrapped) {
			return nil, err
		}
		if option == nil {
			option = &Option{Filter: function}
		}
		options = append(options, option)
	}
	return options, nil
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

// HasUsersOwn reports whether there is a function of the user's, which may do something else on each call.
func (options Options) HasUsersOwn() bool { return options.Has(usersOwn) }

// onlyHide reports whether the options are sure to do nothing to a comparison but hide differences, and not to fail.
func (options Options) onlyHide(desired node) bool {
	for _, option := range options {
		paths, err := option.ParsePaths()
		if err != nil || option.Name == usersOwn || option.Name == ExclusivePaths {
			return false
		}
		selectsNothing := func(path fieldpath.Path) bool { return !path.Exists(desired) }
		if option.Name == SetOnce && slices.ContainsFunc(paths, selectsNothing) {
			return false
		}
	}
	return len(options) > 0
}

// Paths returns the paths of all options of this name.
func (options Options) Paths(name OptionName) (all []fieldpath.Path, _ error) {
	for _, option := range options {
		if option.Name == name {
			paths, err := option.ParsePaths()
			if err != nil {
				return nil, err
			}
			all = append(all, paths...)
		}
	}
	return all, nil
}

// Filters returns the functions that the comparison has to run.
func (options Options) Filters() (filters []Filter) {
	for _, option := range options {
		if option.Name == usersOwn {
			filters = append(filters, option.Filter)
		} else if option.Filter != nil || option.Name == ExclusivePaths {
			filters = append(filters, option.Function())
		}
	}
	return filters
}
