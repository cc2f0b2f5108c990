// Package linediff compares two texts line by line.
package linediff

import "slices"

// Line is one line of a diff.
type Line struct {
	// Mark is '-', '+', ' ' for context, or '@' for unchanged lines that are left out.
	Mark byte
	Text string
}

const (
	context = 2
	// mostEdits bounds the search. Past it, the texts are shown as replaced whole.
	mostEdits = 1000
)

// Diff returns the lines that turn a into b, with a little context.
func Diff(a, b []string) (shown []Line) {
	all := script(a, b)
	for i, line := range all {
		near := all[max(0, i-context):min(len(all), i+context+1)]
		if slices.ContainsFunc(near, func(l Line) bool { return l.Mark != ' ' }) {
			shown = append(shown, line)
		} else if len(shown) == 0 || shown[len(shown)-1].Mark != '@' {
			shown = append(shown, Line{Mark: '@'})
		}
	}
	return shown
}

// script finds a shortest edit script with Myers' greedy search. reach[d][i] is how
// far into a one gets with d edits, i of them deletions.
func script(a, b []string) (lines []Line) {
	var reach [][]int
	for d := 0; d <= mostEdits; d++ {
		reach = append(reach, make([]int, d+1))
		for i := range reach[d] {
			x, _ := lastEdit(reach, d, i)
			y := x - (2*i - d)
			for x < len(a) && y < len(b) && a[x] == b[y] {
				x, y = x+1, y+1
			}
			if reach[d][i] = x; x >= len(a) && y >= len(b) {
				return trace(reach, a, b, i)
			}
		}
	}
	for _, text := range a {
		lines = append(lines, Line{'-', text})
	}
	for _, text := range b {
		lines = append(lines, Line{'+', text})
	}
	return lines
}

// lastEdit returns the position in a just after the dth edit, and whether that was a deletion.
func lastEdit(reach [][]int, d, i int) (x int, deletion bool) {
	switch {
	case d == 0:
		return 0, false
	case i == 0 || i < d && reach[d-1][i-1] < reach[d-1][i]:
		return reach[d-1][i], false
	default:
		return reach[d-1][i-1] + 1, true
	}
}

func trace(reach [][]int, a, b []string, i int) (lines []Line) {
	for d := len(reach) - 1; d >= 0; d-- {
		start, deletion := lastEdit(reach, d, i)
		for x := reach[d][i]; x > start; x-- {
			lines = append(lines, Line{' ', a[x-1]})
		}
		if deletion {
			lines = append(lines, Line{'-', a[start-1]})
			i--
		} else if d > 0 {
			lines = append(lines, Line{'+', b[start-(2*i-d)-1]})
		}
	}
	slices.Reverse(lines)
	return lines
}
