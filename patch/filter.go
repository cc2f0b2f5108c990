package patch

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// filter runs the options, and sets Current and Modified. It returns them indexed only
// where it had to check them: what stock options leave is canonical, and seldom read again.
func (c *comparison) filter(opts []CalculateOption) (seen, wanted jsondoc.Node, err error) {
	r := c.result
	if paths, allStock := removedBy(make([]fieldpath.Path, 0, 8), opts); allStock {
		r.Current, r.Modified = without(c.arena, c.live, r.live, paths), without(c.arena, c.desired, r.desired, paths)
		return seen, wanted, nil
	}
	r.Current, r.Modified = bytes.Clone(r.live), bytes.Clone(r.desired) // an option may change them in place
	for i, opt := range opts {
		if opt == nil {
			continue
		}
		if r.Current, r.Modified, err = opt(r.Current, r.Modified); err != nil {
			return seen, wanted, fmt.Errorf("option %d: %w", i+1, err)
		}
	}
	if seen, wanted, err = parseBoth(c.arena, r.Current, r.Modified); err != nil {
		return seen, wanted, fmt.Errorf("after the options: %w", err)
	}
	return seen, wanted, nil
}

func parseBoth(arena *jsondoc.Arena, current, modified []byte) (live, desired jsondoc.Node, err error) {
	if live, err = parseObject(arena.Doc(), current); err != nil {
		return live, desired, fmt.Errorf("current: %w", err)
	}
	if desired, err = parseObject(arena.Doc(), modified); err != nil {
		return live, desired, fmt.Errorf("modified: %w", err)
	}
	return live, desired, nil
}

func parseObject(doc *jsondoc.Doc, text []byte) (jsondoc.Node, error) {
	object, err := doc.Parse(text)
	if err == nil && object.Kind() != jsondoc.Object {
		err = errors.New("not a JSON object")
	}
	return object, err
}

// removal is what a stock option does.
type removal struct{ paths []fieldpath.Path }

func removing(paths ...fieldpath.Path) CalculateOption { return (&removal{paths}).filter }

func (r *removal) filter(current, modified []byte) ([]byte, []byte, error) {
	if current == nil && modified == nil {
		return nil, nil, r
	}
	arena := jsondoc.NewArena()
	defer arena.Release()
	live, desired, err := parseBoth(arena, current, modified)
	if err != nil {
		return nil, nil, err
	}
	return without(arena, live, current, r.paths), without(arena, desired, modified, r.paths), nil
}

// Error makes a removal the error for a call without documents, which is how removedBy gets at it.
func (*removal) Error() string { return "the option was given no documents" }

// removalCode is the code that every stock option shares.
var removalCode = reflect.ValueOf(removing()).Pointer()

// removedBy appends the paths that the stock ones among opts remove. Those
// can run on the documents that are already indexed, without reading their text again.
func removedBy(paths []fieldpath.Path, opts []CalculateOption) (_ []fieldpath.Path, allStock bool) {
	allStock = true
	for _, opt := range opts {
		if reflect.ValueOf(opt).Pointer() != removalCode {
			allStock = false
			continue
		}
		_, _, err := opt(nil, nil)
		paths = append(paths, err.(*removal).paths...) //nolint:errorlint // never wrapped
	}
	return paths, allStock
}

// without returns object's text less the paths, which is text itself if they select nothing.
func without(arena *jsondoc.Arena, object jsondoc.Node, text []byte, paths []fieldpath.Path) []byte {
	w := arena.Writer()
	if fieldpath.Remove(w, object, paths...); len(w.Buf) == len(object.Raw()) {
		return text
	}
	return bytes.Clone(w.Buf)
}
