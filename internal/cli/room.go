package cli

import (
	"bytes"
	"fmt"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// A zipped annotation of a few kilobytes can hold megabytes of JSON, which take many times that to lay out in
// lines. These limits keep a report, and the memory for it, small whatever an object holds.
const (
	maxValueSize  = 4 << 20
	maxObjectSize = 16 << 20
	maxDepth      = 100
	// lineSize is what a line is taken to cost beside its text and indentation.
	lineSize = 64
)

// printedSize estimates the memory that n takes when it is laid out in lines.
// A value that is nested too deep is past every limit.
func printedSize(n jsondoc.Node, depth int) int {
	if depth > maxDepth {
		return maxObjectSize + 1
	}
	line := lineSize + 2*depth
	size := line + len(n.Key())
	if !n.IsContainer() {
		return size + len(n.Raw()) + line*bytes.Count(n.Raw(), []byte(`\n`))
	}
	for child := n.First(); child.Exists() && size <= maxObjectSize; child = child.Next() {
		size += printedSize(child, depth+1)
	}
	return size
}

// shortened returns a value, or a string in its place if it is too large to show.
func shortened(value jsondoc.Node) jsondoc.Node {
	if printedSize(value, 0) <= maxValueSize {
		return value
	}
	return jsondoc.MustParse(fmt.Appendf(nil, `"(%d bytes of JSON, too large to show)"`, len(value.Raw())))
}

// room measures one of the lists in the report on an object.
type room struct{ used int }

func (r *room) isFull() bool { return r.used > maxObjectSize }

func (r *room) take(size int) { r.used += lineSize + size }
