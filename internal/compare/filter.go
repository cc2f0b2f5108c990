package compare

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

// Filter is a patch.CalculateOption: it takes from the JSON of both objects what is not to be compared.
type Filter = func(current, modified []byte) ([]byte, []byte, error)

// Filters converts options, and leaves out the nil ones.
func Filters[Option ~Filter](opts []Option) (filters []Filter) {
	for _, opt := range opts {
		if opt != nil {
			filters = append(filters, opt)
		}
	}
	return filters
}

// filter runs the filters on two folded objects, and sets Current and Modified.
func (o *Outcome) filter(live, desired node) (filteredLive, filteredDesired node, err error) {
	live, desired = o.forFilters(live, desired)
	current, modified := bytes.Clone(live.Raw()), bytes.Clone(desired.Raw()) // a filter may change them in place
	for i, filter := range o.Call.Filters {
		current, modified, err = o.runOption(filter, current, modified)
		if err != nil {
			return node{}, node{}, fmt.Errorf("option %d: %w", i+1, err)
		}
	}
	filteredLive, err = o.reread(live, current)
	if err != nil {
		return node{}, node{}, fmt.Errorf("after the options: current: %w", err)
	}
	filteredDesired, err = o.reread(desired, modified)
	if err != nil {
		return node{}, node{}, fmt.Errorf("after the options: modified: %w", err)
	}
	if o.Call.Mark != "" {
		filteredLive = withMark(o.Call.Mark, live, filteredLive)
		filteredDesired = withMark(o.Call.Mark, desired, filteredDesired)
	}
	o.Current, o.Modified = current, modified
	if o.Root.IsSecret() {
		filteredLive = secret.Refold(live, filteredLive)
		filteredDesired = secret.Refold(desired, filteredDesired)
		o.Current, o.Modified = filteredLive.Raw(), filteredDesired.Raw()
	}
	return filteredLive, filteredDesired, nil
}

// runOption runs one of the functions of Call.Filters.
func (o *Outcome) runOption(function Filter, current, modified []byte) (_, _ []byte, _ error) {
	ours, newCurrent, newModified, err := callOption(function, current, modified)
	switch {
	case ours == nil: // it is a function of the user's, and has now run
		return newCurrent, newModified, err
	case ours.Filter != nil:
		return ours.Filter(current, modified)
	case ours.Name == ExclusivePaths:
		paths, err := ours.ParsePaths()
		o.exclusive = slices.Concat(o.exclusive, paths)
		return current, modified, err
	case ours.Name == FromLive:
		return nil, nil, errors.New("FromLive works only in package apply, which can read the live object past a cache")
	default: // it is about Recreate
		return current, modified, nil
	}
}

// withMark gives back to a filtered object the label and the annotation that the full one has under a key.
func withMark(key string, full, filtered node) node {
	for _, entries := range []string{"labels", "annotations"} {
		if mark := full.At("metadata", entries, key); mark.Exists() {
			filtered = with(filtered, mark, "metadata", entries, key)
		}
	}
	return filtered
}

// forFilters returns two folded objects as options are to see them. A Secret then shows
// its values under stringData too, so that an option can name a key in either form.
func (o *Outcome) forFilters(live, desired node) (node, node) {
	if !o.Root.IsSecret() {
		return live, desired
	}
	keys := secret.EncodedKeys(o.unfoldedLast, o.unfoldedDesired)
	return secret.Unfold(live, keys), secret.Unfold(desired, keys)
}

// reread indexes what the filters made of an object.
func (o *Outcome) reread(before node, text []byte) (node, error) {
	if bytes.Equal(text, before.Raw()) {
		return before, nil
	}
	after, err := ParseObject(o.arena.Doc(), text)
	if err != nil || before.MayHoldNull() || !after.MayHoldNull() {
		return after, err
	}
	// A filter that goes through a Go type brings in nulls which nobody means.
	return o.arena.Doc().Parse(text)
}

// ParseObject indexes JSON text that must be an object.
func ParseObject(doc *jsondoc.Doc, text []byte) (node, error) {
	object, err := doc.ParseWithNulls(text)
	if err == nil && object.Kind() != jsondoc.Object {
		err = errors.New("not a JSON object")
	}
	return object, err
}
